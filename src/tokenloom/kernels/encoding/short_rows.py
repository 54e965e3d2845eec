"""Encodes a run of short texts through shared windows.

A short text has too few chunks to hide the latency of the cache, or to interleave merges. So the
texts are joined by NUL, which the scanner takes for the edge of a text, and their chunks are looked
up together.
"""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NO_MEMORY,
    NO_TOKEN,
    OK,
    RAISED,
    SEGMENT_END,
    BufferRef,
    Piece,
    Pieces,
    Span,
    Status,
    Text,
    U32s,
    append,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.encoding.cache import (
    CHUNK_TAG,
    WINDOW,
    WindowRef,
)
from cython.cimports.tokenloom.kernels.encoding.encoder import WITH_TEMPLATE, Encoder
from cython.cimports.tokenloom.kernels.encoding.misses import append_ids
from cython.cimports.tokenloom.kernels.encoding.rows import Jobs, close_row
from cython.cimports.tokenloom.kernels.encoding.scan import find_cuts
from cython.cimports.tokenloom.kernels.encoding.short_rows import (
    LONGEST_SHORT,
    MOST_JOINED,
    CutCursor,
    CutCursorSlot,
    StatusSlot,
)
from cython.cimports.tokenloom.kernels.encoding.source import (
    UCS4,
    UNCHECKED_UTF8,
    Source,
    read_utf8,
)
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.texts.id_lines import copy_padded


@cython.final
@cython.cclass
class ShortRows:
    """One thread's. Each row keeps at most `limit` ids."""

    def __init__(self, encoder: Encoder, limit: size_t) -> None:
        self.encoder, self.program, self.limit = encoder, encoder.program, limit

    def __dealloc__(self) -> None:
        release(address(self.joined))
        release(address(self.checked))
        release(address(self.cut_kinds))
        release(address(self.cuts))
        release(address(self.spans))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(
        self, jobs: Jobs, count: size_t, work: Workspace, out: BufferRef, status: StatusSlot
    ) -> size_t:
        if self.declined:
            self.declined -= 1
            return 0
        count = self.join(jobs, min(count, MOST_JOINED), work)
        if not count:
            return 0
        cut: CutCursor = cast(U32s, self.cuts.data)
        first: size_t = out.size
        failure: Status = OK
        row: size_t = 0
        while not failure and row < count:
            stop: size_t = self.fill(row, count, address(cut), work)
            if stop > row:
                failure = self.finish(jobs, row, stop, work, out)
            else:
                before: size_t = out.size
                job: Jobs = jobs + row
                failure = self.encoder.encode(address(job.source), job.flags, self.limit, work, out)
                close_row(job, before, self.limit, self.program.width, out)
                stop += 1
            row = stop
        if failure and failure != RAISED:
            # One by one, the same failure comes again, and names its row.
            out.size, self.declined = first, count
            return 0
        status[0] = failure
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def join(self, jobs: Jobs, count: size_t, work: Workspace) -> size_t:
        """Join, check and scan the leading short rows, and return how many they are."""
        joined: BufferRef = address(self.joined)
        joined.size = 0
        forms: u32 = 0
        row: size_t = 0
        while row < count:
            source: Source = jobs[row].source
            if source.length > LONGEST_SHORT or jobs[row].flags & ALL_EDGES != ALL_EDGES:
                break
            forms |= source.form
            if source.form <= UCS4:
                if read_utf8(address(source), address(work.text)):
                    break
                source.data, source.length = work.text.data, work.text.size
            self.starts[row] = joined.size
            if not append(joined, source.data, source.length):
                break
            joined.data[joined.size] = 0
            joined.size += 1
            row += 1
        self.starts[row] = joined.size
        if row < 2:
            return 0
        whole: Source = Source(joined.data, joined.size, UNCHECKED_UTF8)
        unchecked: cython.bint = forms & UNCHECKED_UTF8 == UNCHECKED_UTF8
        if (
            (unchecked and read_utf8(address(whole), address(self.checked)))
            or not reserve(address(self.spans), WINDOW * cython.sizeof(Span))
            or find_cuts(
                address(self.program.cuts.table),
                joined.data,
                joined.size,
                address(self.cut_kinds),
                address(self.cuts),
            )
        ):
            self.declined = row
            return 0
        return row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill(self, row: size_t, count: size_t, cursor: CutCursorSlot, work: Workspace) -> size_t:
        """Put whole rows' chunks in the window, up to a row with an added token. Return its end."""
        window: WindowRef = address(work.chunks)
        text: Text = self.joined.data
        spans: U32s = cast(U32s, self.spans.data)
        edges: u32 = self.program.edges_used & ALL_EDGES
        cut: CutCursor = cursor[0]
        chunks: size_t = 0
        while row < count:
            start: u32 = self.starts[row]
            end: u32 = self.starts[row + 1] - 1
            if chunks + end - start > WINDOW:
                break
            if start < end:
                if self.encoder.added is not None and _has_token(
                    self.encoder, text + start, end - start, work
                ):
                    break
                # The last cut is the size of the whole, which is past every row.
                cut += cut[0] < start
                while cut[0] <= start:
                    cut += 1
                window.edges[chunks] = edges & ~SEGMENT_END
                spans[2 * chunks] = start
                while cut[0] < end:
                    spans[2 * chunks + 1] = spans[2 * chunks + 2] = cut[0]
                    chunks += 1
                    cut += 1
                spans[2 * chunks + 1] = end
                window.edges[chunks] |= (
                    edges & SEGMENT_END if self.program.end_matters[text[end - 1]] else 0
                )
                chunks += 1
            self.chunk_ends[row] = chunks
            row += 1
        cursor[0] = cut
        window.text, window.starts, window.stride, window.count = text, spans, 2, chunks
        return row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(
        self, jobs: Jobs, row: size_t, stop: size_t, work: Workspace, out: BufferRef
    ) -> Status:
        """Encode the window, and append its rows."""
        window: WindowRef = address(work.chunks)
        chunks: size_t = window.count
        width: size_t = self.program.width
        window.tag, window.all_have_edges = CHUNK_TAG, self.program.edges_used != 0
        status: Status = self.program.stage_window(work) if chunks else OK
        chunk: size_t = 0
        while not status and row < stop:
            before: size_t = out.size
            templated: cython.bint = jobs[row].flags & WITH_TEMPLATE != 0
            if templated and self.encoder.opening_count:
                status = append_ids(out, self.encoder.opening, self.encoder.opening_count, width)
            status = status or self.take(chunk, self.chunk_ends[row], work, out)
            if not status and templated and self.encoder.closing_count:
                status = append_ids(out, self.encoder.closing, self.encoder.closing_count, width)
            close_row(jobs + row, before, self.limit, width, out)
            chunk = self.chunk_ends[row]
            row += 1
        memset(window.edges, 0, chunks)
        window.all_have_edges = False
        return status

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def take(self, chunk: size_t, end: size_t, work: Workspace, out: BufferRef) -> Status:
        """Append the staged ids of one row's chunks."""
        if chunk == end:
            return OK
        if self.program.scored:
            work.score = 0
            return self.program.settle(chunk, end, work, out)
        start: size_t = work.ends[chunk - 1] if chunk else 0
        size: size_t = work.ends[end - 1] - start
        if not reserve(out, size):
            return NO_MEMORY
        copy_padded(out.data + out.size, work.staged.data + start, size)
        out.size += size
        return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_token(encoder: Encoder, text: Text, size: size_t, work: Workspace) -> cython.bint:
    work.segments.size = 0
    if encoder.added.split(text, size, address(work.segments)):
        return True
    first: Pieces = cast(Pieces, work.segments.data)
    return work.segments.size != cython.sizeof(Piece) or first.token != NO_TOKEN
