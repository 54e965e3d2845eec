"""Encodes a segment: cut it, look the chunks up, and have the new ones encoded."""

import cython
from cython import address, cast, size_t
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
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.encoding.cache import (
    CHUNK_TAG,
    WINDOW,
    WindowRef,
    emit,
    remember,
    size_of,
    text_of,
)
from cython.cimports.tokenloom.kernels.encoding.lookup import look_up
from cython.cimports.tokenloom.kernels.encoding.misses import Misses, append_ids
from cython.cimports.tokenloom.kernels.encoding.plain import PlainChunks
from cython.cimports.tokenloom.kernels.encoding.running_score import accept_chunks
from cython.cimports.tokenloom.kernels.encoding.scan import Cuts, find_cuts
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.models.fragments import Fragmenter
from cython.cimports.tokenloom.kernels.models.margins import CachingUnigram
from cython.cimports.tokenloom.kernels.models.model import Model
from cython.cimports.tokenloom.kernels.models.unigram import TRAILER, UnigramModel
from cython.cimports.tokenloom.kernels.splitting.pipeline import Pipeline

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
        self.pipeline, self.model, self.cuts = pipeline, model, cuts
        self.scored, self.carries_score = isinstance(model, CachingUnigram), carries_score
        self.width = width
        self.misses = Misses(pipeline, model, fragmenter, plain, 4 if self.scored else width)
        self.edges_used = pipeline.edges_used
        self.end_matters = list(end_matters)

    @cython.cfunc
    def acquire(self) -> Workspace:
        """Workspaces belong to the program and not to threads, so a thread that ends leaks none."""
        with cython.critical_section(self):
            work: Workspace = self.idle
            if work is not None:
                self.idle = work.next_idle
        return Workspace() if work is None else work

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def release(self, work: Workspace) -> cython.int:
        if work.text.capacity + work.ids.capacity + work.pipeline.out.text.capacity > _KEPT_SCRATCH:
            work.shrink()
        with cython.critical_section(self):
            work.next_idle, self.idle = self.idle, work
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
            if self.scored:
                status = self.stage_window(work) or self.settle(0, window.count, work, out)
            else:
                status = self.fill_window(work) or emit(
                    address(work.cache), window, out, cython.NULL
                )
            window.edges[window.count - 1] = 0
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_window(self, work: Workspace) -> Status:
        window: WindowRef = address(work.chunks)
        status: Status = look_up(address(work.cache), window, True)
        if status or not window.miss_count:
            return status
        status = self.misses.encode(work)
        k: size_t
        for k in range(work.token_chunk_count):
            start: size_t = work.results.size
            miss: size_t = work.token_chunks[k]
            if self.scored:
                # A limit of 0: `settle` always encodes this chunk itself.
                never: u32 = TRAILER
                status = status or append_ids(address(work.results), address(never), 1, 4)
            else:
                status = status or self.encode_uncached(
                    window.misses[miss], work, address(work.results)
                )
            window.results[miss] = Span(start, work.results.size)
        return status or remember(address(work.cache), window, work.results.data, self.misses.width)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def stage_window(self, work: Workspace) -> Status:
        status: Status = self.fill_window(work)
        work.staged.size = 0
        return status or emit(
            address(work.cache), address(work.chunks), address(work.staged), work.ends
        )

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
    def settle(self, chunk: size_t, end: size_t, work: Workspace, out: BufferRef) -> Status:
        status: Status = OK
        while not status and chunk < end:
            size: size_t = work.ends[end - 1] - (work.ends[chunk - 1] if chunk else 0)
            work.model.scratch[0].size = 0
            if not reserve(out, size) or not reserve(work.model.scratch, 2 * size + 8):
                return NO_MEMORY
            chunk = accept_chunks(
                cast(UnigramModel, self.model),
                self.carries_score,
                work,
                chunk,
                end,
                self.width,
                out,
            )
            if chunk < end:
                status = self.encode_uncached(chunk, work, out)
                chunk += 1
        return status
