"""Takes the chunks that the cache lacks through the pipeline and the model.

A chunk that is one fragment goes *direct* to the model, since looking the fragment up would only
find what the chunk's own entry will hold. The fragments of other chunks are looked up first.
"""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    BufferRef,
    Piece,
    Pieces,
    Span,
    Spans,
    Status,
    Text,
    U32s,
    append,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.encoding.cache import (
    CHUNK_TAG,
    FRAGMENT_TAG,
    WINDOW,
    WindowRef,
    emit,
    remember,
    size_of,
    text_of,
)
from cython.cimports.tokenloom.kernels.encoding.lookup import look_up
from cython.cimports.tokenloom.kernels.encoding.misses import (
    SHORTEST_TO_CUT,
    SHORTEST_TO_CUT_BEYOND_ASCII,
    append_ids,
)
from cython.cimports.tokenloom.kernels.encoding.plain import PlainChunks, is_plain, lower_ascii
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.models.fragments import Fragmenter
from cython.cimports.tokenloom.kernels.models.model import FEW, WHOLE_PIECE, Model
from cython.cimports.tokenloom.kernels.models.runs import SHORTEST_RUN
from cython.cimports.tokenloom.kernels.signals import note_progress
from cython.cimports.tokenloom.kernels.splitting.pipeline import Pipeline
from cython.cimports.tokenloom.kernels.tokens import expect_token


@cython.final
@cython.cclass
class Misses:
    def __init__(
        self,
        pipeline: Pipeline,
        model: Model,
        fragmenter: Fragmenter | None,
        plain: PlainChunks | None,
        width: int,
    ) -> None:
        self.pipeline, self.model, self.fragmenter = pipeline, model, fragmenter
        self.plain, self.width = plain, width

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, work: Workspace) -> Status:
        window: WindowRef = address(work.chunks)
        text: BufferRef = address(work.pipeline.out.text)
        text.size = work.fragment_list.size = work.fragment_ends.size = work.results.size = 0
        work.direct_count = work.token_chunk_count = 0
        if not reserve(text, 16 * window.miss_count):
            return NO_MEMORY
        direct: size_t = 0
        drops_space: size_t = self.plain is not None and self.plain.drops_space
        expects: cython.bint = window.miss_count < FEW and self.model.looks_up_few
        k: size_t
        for k in range(window.miss_count):
            i: size_t = window.misses[k]
            if expects:
                expect_token(
                    address(self.model.tokens.table), text_of(window, i), size_of(window, i)
                )
            key: Text = cast(Text, window.keys + i)
            plain: size_t = self.plain is not None and is_plain(self.plain.moves, key) & (
                key[15] == CHUNK_TAG
            )
            memcpy(text.data + 16 * direct, text_of(window, i), 16)
            dropped: size_t = drops_space & (text_of(window, i)[0] == 0x20)
            work.queue[WINDOW + direct] = Piece(
                16 * direct + dropped, 16 * direct + size_of(window, i), WHOLE_PIECE
            )
            work.direct_misses[direct] = work.divided[k - direct] = k
            direct += plain
        text.size, work.direct_count = 16 * direct, direct
        if direct and self.plain.lowers:
            lower_ascii(text.data, text.size)
        divided: size_t = window.miss_count - direct
        status: Status = OK
        for k in range(divided):
            status = status or self.divide(work.divided[k], work)

        count: size_t = work.fragment_list.size // sizeof(Piece)
        if not reserve(address(work.fragment_ends), 4 * count + 4) or not reserve(
            address(work.results), 0
        ):
            return NO_MEMORY
        ends: U32s = cast(U32s, work.fragment_ends.data)
        ends[0] = 0
        done: size_t = 0
        while not status and count - done > WINDOW:
            fragments: Pieces = cast(Pieces, work.fragment_list.data) + done
            status = self.run_window(done, WINDOW, 0, work) or note_progress(
                address(work.model.watch), fragments[WINDOW].start - fragments[0].start
            )
            done += WINDOW
        status = status or self.run_window(done, count - done, work.direct_count, work)
        if status:
            return status
        for k in range(divided):
            result: Spans = window.results + work.divided[k]
            result[0] = Span(ends[result.start], ends[result.end])
        # The direct chunks' ids are the last that the model gave.
        last: U32s = work.ends + work.fragments.miss_count
        first_id: u32 = (last - 1)[0] if work.fragments.miss_count else 0
        start: u32 = work.results.size
        for k in range(work.direct_count):
            end: u32 = work.results.size + self.width * (last[k] - first_id)
            window.results[work.direct_misses[k]] = Span(start, end)
            start = end
        ids: U32s = cast(U32s, work.model.ids.data) + first_id
        return append_ids(
            address(work.results), ids, work.model.ids.size // 4 - first_id, self.width
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def divide(self, miss: size_t, work: Workspace) -> Status:
        """Run the pipeline, and note the chunk's range of fragments as its result."""
        window: WindowRef = address(work.chunks)
        fragments: BufferRef = address(work.fragment_list)
        i: size_t = window.misses[miss]
        work.pipeline.pieces.size = 0
        status: Status = self.pipeline.prepare(
            text_of(window, i), size_of(window, i), window.edges[i], address(work.pipeline)
        )
        first: size_t = fragments.size // sizeof(Piece)
        has_token: cython.bint = False
        for i in range(work.pipeline.pieces.size // sizeof(Piece)):
            piece: Piece = cast(Pieces, work.pipeline.pieces.data)[i]
            has_token |= piece.token != NO_TOKEN
            status = status or self.add_fragments(work.pipeline.out.text.data, piece, fragments)
        last: size_t = fragments.size // sizeof(Piece)
        if has_token:
            work.token_chunks[work.token_chunk_count], last = miss, first
            work.token_chunk_count += 1
        elif last == first + 1 and cast(Pieces, fragments.data)[first].token == WHOLE_PIECE:
            work.queue[WINDOW + work.direct_count] = cast(Pieces, fragments.data)[first]
            work.direct_misses[work.direct_count], last = miss, first
            work.direct_count += 1
        fragments.size = last * sizeof(Piece)
        window.results[miss] = Span(first, last)
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_fragments(self, text: Text, piece: Piece, out: BufferRef) -> Status:
        shortest: u32 = (
            SHORTEST_TO_CUT_BEYOND_ASCII if text[piece.end - 1] >> 7 else SHORTEST_TO_CUT
        )
        size: u32 = piece.end - piece.start
        is_run: cython.bint = size > SHORTEST_RUN and self.model.takes_run(text, piece)
        if size >= shortest and self.fragmenter is not None and not is_run:
            return self.fragmenter.cut(text, piece, out)
        piece.token = WHOLE_PIECE
        return OK if append(out, address(piece), sizeof(Piece)) else NO_MEMORY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def run_window(self, first: size_t, count: size_t, direct: size_t, work: Workspace) -> Status:
        """Append some fragments' ids to `work.results`. The model takes `direct` chunks as well."""
        window: WindowRef = address(work.fragments)
        fragments: Pieces = cast(Pieces, work.fragment_list.data) + first
        ends_used: u32 = self.model.ends_used
        window.text, window.miss_count = work.pipeline.out.text.data, 0
        status: Status = OK
        k: size_t
        if count:
            window.starts, window.stride, window.count = (
                address(fragments.start),
                sizeof(Piece) // 4,
                count,
            )
            window.tag, window.all_have_edges = FRAGMENT_TAG, ends_used != 0
            for k in range(count if ends_used else 0):
                window.edges[k] = fragments[k].token & ends_used
            status = look_up(address(work.cache), window, False)
        queue: Pieces = work.queue + WINDOW - window.miss_count
        for k in range(window.miss_count):
            queue[k] = fragments[window.misses[k]]
        work.model.ids.size = work.staged.size = 0
        if window.miss_count + direct:
            status = status or self.model.encode_many(
                window.text, queue, window.miss_count + direct, work.ends, address(work.model)
            )
        if status or not count:
            return status
        if window.miss_count:
            for k in range(window.miss_count):
                window.results[k] = Span(
                    self.width * work.ends[k - 1] if k else 0, self.width * work.ends[k]
                )
            status = append_ids(
                address(work.staged),
                cast(U32s, work.model.ids.data),
                work.ends[window.miss_count - 1],
                self.width,
            ) or remember(address(work.cache), window, work.staged.data, self.width)
        ends: U32s = cast(U32s, work.fragment_ends.data) + first + 1
        return status or emit(address(work.cache), window, address(work.results), ends)
