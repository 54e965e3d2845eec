"""The token counts of a text's slices, for about the price of encoding the text once."""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NO_TOKEN,
    OK,
    RAISED,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    Piece,
    Pieces,
    Status,
    Text,
    U32s,
    append,
    release,
    u32,
)
from cython.cimports.tokenloom.kernels.chunking.budget import (
    EASY_TRIES,
    FAR,
    MARGIN,
    UNSCANNED,
    Post,
    Posts,
    PostSlots,
    SizeSlot,
)
from cython.cimports.tokenloom.kernels.chunking.places import last_break
from cython.cimports.tokenloom.kernels.encoding.cache import CHUNK_TAG, WINDOW, WindowRef
from cython.cimports.tokenloom.kernels.encoding.encoder import (
    NO_LIMIT,
    ONLY_COUNT,
    Encoder,
    raise_for,
)
from cython.cimports.tokenloom.kernels.encoding.parts import next_cut
from cython.cimports.tokenloom.kernels.encoding.program import Program
from cython.cimports.tokenloom.kernels.encoding.scan import find_cuts
from cython.cimports.tokenloom.kernels.encoding.source import (
    Source,
    read_utf8,
    slice_of,
    source_of_str,
)
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace


@cython.final
@cython.cclass
class Meter:
    """Counts add up at safe cuts. So it keeps a running total at some of them, the posts, and
    encodes only a slice's two ends. No count includes the template's tokens.
    Posts are made for `stride` characters at once.
    """

    def __init__(self, encoder: Encoder, text: str, budget: size_t, stride: size_t) -> None:
        self.encoder, self.text, self.stride = encoder, text, stride
        self.tokens_a_post = min(max(budget // 8, 8), 128)
        self.source = source_of_str(text)
        self.start = NO_LIMIT
        self.units_a_token = 4
        self.adds_up = encoder.cleanup is None and not encoder.program.carries_score

    def __dealloc__(self) -> None:
        release(address(self.posts))
        release(address(self.joined))

    @cython.ccall
    @cython.exceptval(0, check=True)
    def count(self, start: size_t, end: size_t) -> size_t:
        """The number of ids of `text[start:end]`, encoded on its own."""
        if not self.adds_up:
            return self.encoder.count(self.text[start:end], False)
        end = min(end, self.source.length)
        self.move_to(min(start, end))
        return self.count_to(end)

    def easy_end(self, start: size_t, done: size_t, budget: size_t) -> tuple[int, int] | None:
        """The best break after `done` at which the text from `start` fits, and its count.

        It is mostly one of the last few before a rough limit. If not, this gives None.
        """
        limit: size_t = self.reach(start, budget, True)
        for _ in range(EASY_TRIES):
            whole: cython.bint = limit == self.source.length
            end: size_t = limit if whole else last_break(self.text, done, limit, False)
            if not end:
                break
            count: size_t = self.count(start, end)
            if count <= budget:
                return end, count
            limit = end - 1
        return None

    @cython.ccall
    @cython.exceptval(0, check=True)
    def reach(self, start: size_t, budget: size_t, roughly: cython.bint) -> size_t:
        """The end of a stretch from `start` that has just `budget` ids or, `roughly`, a few more.

        Only an estimate: a word can have fewer ids than its beginning.
        """
        length: size_t = self.source.length
        self.move_to(min(start, length))
        fits: Post = Post(self.start, 0)
        over: Post = Post(length + 1, 0)
        i: size_t = self.first
        while i < self.post_count() or self.add_post(self.scanned + FAR):
            if i == self.post_count():
                continue  # Every place that was tried lay inside a chunk.
            post: Post = self.post(i)
            if post.total > budget:
                over = post
                self.units_a_token = (post.at - self.start + 4.0) / (post.total + 1)
                break
            fits, i = post, i + 1
        if over.at > length or not roughly:
            return self.search(fits, over, budget, roughly)
        return over.at

    @cython.cfunc
    @cython.exceptval(0, check=True)
    def search(self, fits: Post, over: Post, budget: size_t, roughly: cython.bint) -> size_t:
        length: size_t = self.source.length
        self.overruns = self.adds_up and over.at <= length
        turn: size_t = 0
        while over.at - fits.at > 1:
            span: size_t = over.at - fits.at
            missing: cython.double = budget - fits.total + 0.5
            step: cython.double
            if over.at > length:
                step = max(1.05 * missing * self.units_a_token, (fits.at - self.start) * (turn > 1))
            elif roughly or (fits.total == budget and self.is_far_from_posts(fits.at)):
                break  # With no cut nearby, each further try would encode it all again.
            else:
                step = span / 2 if turn % 3 == 2 else span * missing / (over.total - fits.total)
            at: size_t = fits.at + max(cast(size_t, min(step, span - 1)), 1)
            tried: Post = Post(at, self.count_to(at))
            self.units_a_token = (at - self.start + 4.0) / (tried.total + 1)
            if tried.total > budget:
                over = tried
            else:
                fits = tried
            turn += 1
        may_all_fit: cython.bint = length < over.at + FAR and not self.overruns
        if may_all_fit and fits.at < length and self.count(self.start, length) <= budget:
            return length
        return min(over.at, length) if roughly else fits.at

    @cython.cfunc
    @cython.exceptval(0, check=True)
    def count_to(self, end: size_t) -> size_t:
        while self.add_post(end):
            pass
        last: size_t = self.posts_before(end + 1 - MARGIN) if end >= MARGIN else 0
        if last <= self.first:
            return self.encode(self.start, end, ALL_EDGES)
        post: Post = self.post(last - 1)
        return post.total + self.encode(post.at, end, SEGMENT_END)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def move_to(self, start: size_t) -> cython.int:
        if start != self.start:
            self.start, self.head = start, NO_LIMIT
            self.first = self.posts_before(start + MARGIN)
            if self.first == self.post_count():
                self.posts.size = self.first = 0
                self.scanned = start + MARGIN
        return 0

    @cython.cfunc
    @cython.exceptval(check=True)
    def post(self, index: size_t) -> Post:
        """A post from `first` on, with the number of ids between `start` and it."""
        posts: Posts = cast(Posts, self.posts.data)
        if self.head == NO_LIMIT:
            self.head = self.encode(self.start, posts[self.first].at, SEGMENT_START | TEXT_START)
        return Post(posts[index].at, self.head + posts[index].total - posts[self.first].total)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add_post(self, end: size_t) -> cython.bint:
        """False if the next one would be no cut of a slice that ends at `end`."""
        near: Source = slice_of(address(self.source), 0, min(end, self.source.length))
        if self.scanned + UNSCANNED >= near.length:
            return False
        at: size_t = next_cut(address(self.encoder.part_cuts.table), address(near), self.scanned)
        if at + MARGIN > near.length:
            self.scanned = near.length - UNSCANNED
            return False
        if self.posts.size and self.add_many_posts(at):
            return True
        post: Post = Post(at, 0)
        if self.posts.size:
            last: Post = cast(Posts, self.posts.data)[self.post_count() - 1]
            post.total = last.total + self.encode(last.at, at, 0)
        self.scanned = at + self.spacing()
        return self.keep(post)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add_many_posts(self, at: size_t) -> cython.bint:
        """Posts from the cut `at` on, for a stride. False if they must be added one by one."""
        first: size_t = self.post_count()
        start: size_t = cast(Posts, self.posts.data)[first - 1].at
        if at < self.singly_until or at - start > self.stride:
            return False
        near: Source = slice_of(address(self.source), 0, min(at + self.stride, self.source.length))
        self.joined.size = 0
        work: Workspace = self.encoder.program.acquire()
        try:
            while at < near.length:
                stretch: Source = slice_of(address(near), start, at)
                if read_utf8(address(stretch), address(work.text)) or not append(
                    address(self.joined), work.text.data, work.text.size
                ):
                    raise MemoryError
                self.keep(Post(at, self.joined.size))
                start = at
                at = next_cut(
                    address(self.encoder.part_cuts.table), address(near), at + self.spacing() // 2
                )
            if not self.count_posts(first, work):
                self.posts.size, self.singly_until = first * sizeof(Post), start + 1
                return False
        finally:
            self.encoder.program.release(work)
        self.scanned = start + self.spacing() // 2
        return True

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def count_posts(self, first: size_t, work: Workspace) -> cython.bint:
        """The posts from `first` on hold their places in `joined`. Give them their totals.

        Their stretches share the cache's windows, since each alone is too short to hide a wait
        for memory. False if there is an added token or a failure.
        """
        program: Program = self.encoder.program
        text: Text = self.joined.data
        size: size_t = self.joined.size
        if self.encoder.added is not None:
            work.segments.size = 0
            if self.encoder.added.split(text, size, address(work.segments)):
                return False
            whole: Piece = cast(Pieces, work.segments.data)[0]
            if whole.token != NO_TOKEN or whole.end - whole.start != size:
                return False
        status: Status = find_cuts(
            address(program.cuts.table), text, size, address(work.kinds), address(work.cuts)
        )
        posts: PostSlots = cast(PostSlots, self.posts.data)
        total: size_t = posts[first - 1].total
        kept: size_t = first
        waiting: PostSlots = posts + first
        window: WindowRef = address(work.chunks)
        window.text, window.stride, window.tag = text, 1, CHUNK_TAG
        window.edges[0] = 0  # a segment leaves its start's here
        cuts: U32s = cast(U32s, work.cuts.data)
        left: size_t = work.cuts.size // 4 - 1
        while not status and left:
            window.starts, window.count = cuts, min(left, WINDOW)
            status = program.stage_window(work)
            chunk: size_t = 0
            while not status and chunk < window.count:
                end: size_t = chunk
                while end < window.count and cuts[end] < waiting.total:
                    end += 1
                status = _add_count(program, chunk, end, work, address(total))
                if cuts[end] >= waiting.total:
                    # One that is inside a chunk is left out.
                    is_cut: cython.bint = cuts[end] == waiting.total
                    posts[kept] = Post(waiting.at, total)
                    kept, waiting = kept + is_cut, waiting + 1
                chunk = end
            cuts, left = cuts + window.count, left - window.count
        if status == RAISED:
            raise work.errors.pop()
        self.posts.size = kept * sizeof(Post)
        return not status

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def keep(self, post: Post) -> cython.bint:
        if not append(address(self.posts), address(post), sizeof(Post)):
            raise MemoryError
        return True

    @cython.cfunc
    @cython.exceptval(check=False)
    def spacing(self) -> size_t:
        return cast(size_t, self.tokens_a_post * min(self.units_a_token, 4.0)) + 2 * MARGIN

    @cython.cfunc
    @cython.exceptval(check=False)
    def post_count(self) -> size_t:
        return self.posts.size // sizeof(Post)

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_far_from_posts(self, at: size_t) -> cython.bint:
        return at > self.start + FAR and self.posts_before(at) == self.posts_before(at - FAR)

    @cython.cfunc
    @cython.exceptval(check=False)
    def posts_before(self, at: size_t) -> size_t:
        low: size_t = 0
        high: size_t = self.post_count()
        while low < high:
            middle: size_t = (low + high) // 2
            if cast(Posts, self.posts.data)[middle].at < at:
                low = middle + 1
            else:
                high = middle
        return low

    @cython.cfunc
    @cython.exceptval(0, check=True)
    def encode(self, start: size_t, end: size_t, edges: u32) -> size_t:
        work: Workspace = self.encoder.program.acquire()
        try:
            self.run(start, end, edges | ONLY_COUNT, work)
            return work.counted + work.ids.size // self.encoder.program.width
        finally:
            self.encoder.program.release(work)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def run(self, start: size_t, end: size_t, flags: u32, work: Workspace) -> cython.int:
        stretch: Source = slice_of(address(self.source), start, end)
        work.ids.size = 0
        work.score = 0
        status: Status = self.encoder.encode(
            address(stretch), flags, NO_LIMIT, work, address(work.ids)
        )
        return raise_for(status, work, address(stretch), "") if status else 0


@cython.cfunc
@cython.exceptval(check=False)
def _add_count(
    program: Program, chunk: size_t, end: size_t, work: Workspace, total: SizeSlot
) -> Status:
    """Add the number of ids of some of a staged window's chunks."""
    status: Status = OK
    size: size_t = 0
    if program.scored:
        work.ids.size = 0
        work.score = 0
        status = program.settle(chunk, end, work, address(work.ids))
        size = work.ids.size
    elif end > chunk:
        size = work.ends[end - 1] - (work.ends[chunk - 1] if chunk else 0)
    total[0] += size >> program.width // 2
    return status
