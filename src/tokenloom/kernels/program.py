"""Encodes a segment: cut it, look the chunks up, and run the pipeline and the model on the new ones."""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    SEGMENT_END,
    SEGMENT_START,
    BufferRef,
    Piece,
    Pieces,
    Span,
    Status,
    Text,
    U32s,
    append,
    push32,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.cache import (
    CHUNK_TAG,
    FRAGMENT_TAG,
    WINDOW,
    WindowRef,
    emit,
    look_up,
    remember,
    size_of,
    text_of,
)
from cython.cimports.tokenloom.kernels.fragments import Fragmenter
from cython.cimports.tokenloom.kernels.model import WHOLE_PIECE, Model
from cython.cimports.tokenloom.kernels.pipeline import Pipeline
from cython.cimports.tokenloom.kernels.plain import PlainChunks, is_plain
from cython.cimports.tokenloom.kernels.program import (
    SHORTEST_TO_CUT,
    SHORTEST_TO_CUT_BEYOND_ASCII,
    append_ids,
)
from cython.cimports.tokenloom.kernels.running_score import accept_chunks
from cython.cimports.tokenloom.kernels.scan import Cuts, find_cuts
from cython.cimports.tokenloom.kernels.unigram import TRAILER, UnigramModel
from cython.cimports.tokenloom.kernels.workspace import Workspace

_KEPT_SCRATCH = cython.declare(size_t, 1 << 20)


@cython.final
@cython.cclass
class Program:
    def __init__(
        self,
        pipeline: Pipeline,
        model: Model,
        cuts: Cuts,
        fragmenter: Fragmenter | None,
        plain: PlainChunks | None,
        *,
        width: int,
        carries_score: bool,
        end_matters: bytes,
    ) -> None:
        self.pipeline, self.model, self.cuts, self.fragmenter = pipeline, model, cuts, fragmenter
        self.scored, self.carries_score = isinstance(model, UnigramModel), carries_score
        self.width, self.cached_width = width, 4 if self.scored else width
        self.plain = plain
        self.edges_used = pipeline.edges_used
        self.end_matters = list(end_matters)
        self.idle = []

    @cython.cfunc
    def acquire(self) -> Workspace:
        """Workspaces belong to the program and not to threads, so a thread that ends leaks none."""
        return self.idle.pop() if self.idle else Workspace()

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def release(self, work: Workspace) -> cython.int:
        if work.text.capacity + work.ids.capacity + work.pipeline.out.text.capacity > _KEPT_SCRATCH:
            work.shrink()
        self.idle.append(work)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_segment(
        self, text: Text, size: size_t, edges: u32, work: Workspace, out: BufferRef
    ) -> Status:
        if edges & SEGMENT_START:
            work.score = 0
        edges &= self.edges_used & ~(0 if self.end_matters[text[size - 1]] else SEGMENT_END)
        status: Status = find_cuts(
            address(self.cuts.table), text, size, address(work.kinds), address(work.cuts)
        )
        window: WindowRef = address(work.chunks)
        window.text, window.stride, window.tag = text, 1, CHUNK_TAG
        count: size_t = work.cuts.size // 4 - 1
        done: size_t = 0
        while not status and done < count:
            window.starts = cast(U32s, work.cuts.data) + done
            window.count = min(count - done, WINDOW)
            window.edges[0] = 0 if done else edges & ~SEGMENT_END
            done += window.count
            window.edges[window.count - 1] |= edges & SEGMENT_END if done == count else 0
            status = look_up(address(work.cache), window, True)
            if not status and window.miss_count:
                status = self.encode_misses(work) or remember(
                    address(work.cache), window, work.results.data, self.cached_width
                )
            if self.scored:
                status = status or self.settle(work, out)
            else:
                status = status or emit(address(work.cache), window, out, cython.NULL)
            window.edges[window.count - 1] = 0
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_misses(self, work: Workspace) -> Status:
        """Put the ids of the chunks that missed into `work.results`.

        A chunk that is one fragment goes straight to the model. Looking the fragment up as well
        would only find what the chunk's own entry will hold.
        """
        window: WindowRef = address(work.chunks)
        fragments: BufferRef = address(work.fragment_list)
        work.pipeline.out.text.size = fragments.size = work.results.size = 0
        direct: size_t = 0
        with_tokens: size_t = 0
        status: Status = OK
        k: size_t
        i: size_t
        for k in range(0 if self.plain is None else window.miss_count):
            key: Text = cast(Text, window.keys + window.misses[k])
            work.is_plain[k] = is_plain(self.plain.moves, key) & (key[15] == CHUNK_TAG)
        for k in range(window.miss_count):
            i = window.misses[k]
            if work.is_plain[k]:
                raw: BufferRef = address(work.pipeline.out.text)
                if not reserve(raw, 16):
                    return NO_MEMORY
                memcpy(raw.data + raw.size, text_of(window, i), 16)
                work.direct[direct] = Piece(raw.size, raw.size + size_of(window, i), WHOLE_PIECE)
                work.direct_misses[direct] = k
                window.results[k] = Span(0, 0)
                raw.size += 16
                direct += 1
                continue
            work.pipeline.pieces.size = 0
            status = self.pipeline.prepare(
                text_of(window, i), size_of(window, i), window.edges[i], address(work.pipeline)
            )
            pieces: Pieces = cast(Pieces, work.pipeline.pieces.data)
            first: size_t = fragments.size // cython.sizeof(Piece)
            has_token: cython.bint = False
            while (
                not status
                and cast(Text, pieces) < work.pipeline.pieces.data + work.pipeline.pieces.size
            ):
                has_token |= pieces.token != NO_TOKEN
                status = _add_fragments(
                    self.fragmenter, work.pipeline.out.text.data, pieces[0], fragments
                )
                pieces += 1
            if status:
                return status
            last: size_t = fragments.size // cython.sizeof(Piece)
            if has_token:
                with_tokens += 1
                work.direct_misses[WINDOW - with_tokens], last = k, first
            elif last == first + 1:
                work.direct[direct] = cast(Pieces, fragments.data)[first]
                work.direct_misses[direct], last = k, first
                direct += 1
            fragments.size = last * cython.sizeof(Piece)
            window.results[k] = Span(first, last)
        if not reserve(address(work.results), 0):
            return NO_MEMORY
        if fragments.size:
            status = self.encode_fragments(work)
        start: size_t = work.results.size
        work.model.ids.size = 0
        status = status or self.model.encode_many(
            work.pipeline.out.text.data, work.direct, direct, work.ends, address(work.model)
        )
        status = status or append_ids(
            address(work.results),
            cast(U32s, work.model.ids.data),
            work.model.ids.size // 4,
            self.cached_width,
        )
        end: size_t = start
        for k in range(direct):
            window.results[work.direct_misses[k]] = Span(
                end, start + self.cached_width * work.ends[k]
            )
            end = start + self.cached_width * work.ends[k]
        for k in range(WINDOW - with_tokens, WINDOW):
            start = work.results.size
            if self.scored:
                # A limit of 0: `settle` always encodes this chunk itself.
                never: u32 = TRAILER
                status = status or append_ids(address(work.results), address(never), 1, 4)
            else:
                status = status or self.encode_uncached(
                    window.misses[work.direct_misses[k]], work, address(work.results)
                )
            window.results[work.direct_misses[k]] = Span(start, work.results.size)
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_fragments(self, work: Workspace) -> Status:
        """Turn each missed chunk's range of fragments into its range of `work.results`."""
        count: size_t = work.fragment_list.size // cython.sizeof(Piece)
        work.fragment_ends.size = 0
        if not reserve(address(work.fragment_ends), 4 * count + 4):
            return NO_MEMORY
        push32(address(work.fragment_ends), 0)
        ends: U32s = cast(U32s, work.fragment_ends.data)
        window: WindowRef = address(work.fragments)
        window.text, window.stride = work.pipeline.out.text.data, cython.sizeof(Piece) // 4
        ends_used: u32 = self.model.ends_used
        window.tag, window.all_have_edges = FRAGMENT_TAG, ends_used != 0
        status: Status = OK
        done: size_t = 0
        k: size_t
        while not status and done < count:
            fragments: Pieces = cast(Pieces, work.fragment_list.data) + done
            window.starts, window.count = address(fragments.start), min(count - done, WINDOW)
            for k in range(window.count if ends_used else 0):
                window.edges[k] = fragments[k].token & ends_used
            status = look_up(address(work.cache), window, False)
            if not status and window.miss_count:
                for k in range(window.miss_count):
                    work.missed[k] = fragments[window.misses[k]]
                work.model.ids.size = work.staged.size = 0
                status = self.model.encode_many(
                    window.text, work.missed, window.miss_count, work.ends, address(work.model)
                ) or append_ids(
                    address(work.staged),
                    cast(U32s, work.model.ids.data),
                    work.model.ids.size // 4,
                    self.cached_width,
                )
                for k in range(window.miss_count):
                    window.results[k].start = window.results[k - 1].end if k else 0
                    window.results[k].end = self.cached_width * work.ends[k]
                status = status or remember(
                    address(work.cache), window, work.staged.data, self.cached_width
                )
            status = status or emit(
                address(work.cache), window, address(work.results), ends + done + 1
            )
            done += window.count
        for k in range(0 if status else work.chunks.miss_count):
            work.chunks.results[k] = Span(
                ends[work.chunks.results[k].start], ends[work.chunks.results[k].end]
            )
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_uncached(self, chunk: size_t, work: Workspace, out: BufferRef) -> Status:
        """Append the ids of one chunk of the window, piece by piece, from the running score."""
        window: WindowRef = address(work.chunks)
        work.pipeline.out.text.size = work.pipeline.pieces.size = work.model.ids.size = 0
        status: Status = self.pipeline.prepare(
            text_of(window, chunk),
            size_of(window, chunk),
            window.edges[chunk],
            address(work.pipeline),
        )
        pieces: Pieces = cast(Pieces, work.pipeline.pieces.data)
        i: size_t
        for i in range(work.pipeline.pieces.size // cython.sizeof(Piece)):
            work.model.score = (
                work.score if self.carries_score and pieces[i].token == NO_TOKEN else 0
            )
            if pieces[i].token == NO_TOKEN:
                status = status or self.model.encode(
                    work.pipeline.out.text.data, pieces[i].start, pieces[i].end, address(work.model)
                )
            else:
                status = status or append_ids(
                    address(work.model.ids), address(pieces[i].token), 1, 4
                )
            work.score = work.model.score
        return status or append_ids(
            out, cast(U32s, work.model.ids.data), work.model.ids.size // 4, self.width
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def settle(self, work: Workspace, out: BufferRef) -> Status:
        """Emit Unigram's cached ids where they hold for the running score, and encode the rest anew."""
        work.staged.size = 0
        status: Status = emit(
            address(work.cache), address(work.chunks), address(work.staged), work.ends
        )
        chunk: size_t = 0
        while not status and chunk < work.chunks.count:
            if not reserve(out, work.staged.size):
                return NO_MEMORY
            chunk = accept_chunks(
                cast(UnigramModel, self.model), self.carries_score, work, chunk, self.width, out
            )
            if chunk < work.chunks.count:
                status = self.encode_uncached(chunk, work, out)
                chunk += 1
        return status


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_fragments(
    fragmenter: Fragmenter | None, text: Text, piece: Piece, out: BufferRef
) -> Status:
    shortest: u32 = SHORTEST_TO_CUT_BEYOND_ASCII if text[piece.end - 1] >> 7 else SHORTEST_TO_CUT
    if piece.end - piece.start >= shortest and fragmenter is not None:
        return fragmenter.cut(text, piece, out)
    piece.token = WHOLE_PIECE
    return OK if append(out, address(piece), cython.sizeof(Piece)) else NO_MEMORY
