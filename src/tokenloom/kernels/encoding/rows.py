"""The texts of a batch as jobs that threads can take, and the flat array that their ids go to."""

from __future__ import annotations

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.buffer import PyBuffer_FillInfo
from cython.cimports.cpython.bytearray import PyByteArray_FromStringAndSize
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.stdlib import realloc
from cython.cimports.tokenloom.kernels.base import (
    OK,
    PADDING,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    BufferRef,
    Status,
    Text,
    U8s,
    U64s,
    append,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.encoding.encoder import (
    LONGEST_WITH_GIL,
    NO_LIMIT,
    WITH_TEMPLATE,
    Encoder,
    raise_for,
)
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.encoding.parts import end_of_part
from cython.cimports.tokenloom.kernels.encoding.rows import (
    SHARE,
    Job,
    Jobs,
    Offsets,
    View,
    close_row,
)
from cython.cimports.tokenloom.kernels.encoding.short_rows import (
    FEWEST_SHARED,
    ShortRows,
    StatusSlot,
)
from cython.cimports.tokenloom.kernels.encoding.source import UNCHECKED_UTF8, Source
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace

from tokenloom.errors import ArgumentError, ArgumentTypeError, TextError


@cython.final
@cython.freelist(8)
@cython.cclass
class Ids:
    """A growing array of ids. Once it is read as a buffer it must not change."""

    def __init__(self, width: size_t) -> None:
        self.width = width
        if not reserve(address(self.buffer), 0):
            raise MemoryError

    def __dealloc__(self) -> None:
        release(address(self.buffer))

    def __getbuffer__(self, view: View, flags: cython.int) -> None:
        PyBuffer_FillInfo(view, self, self.buffer.data, self.buffer.size, False, flags)

    def drain(self, other: Ids) -> None:
        """Move the other's ids to the end of these."""
        with cython.nogil:
            moved: cython.bint = append(address(self.buffer), other.buffer.data, other.buffer.size)
        other.buffer.size = 0
        if not moved:
            raise MemoryError

    @cython.ccall
    def trim(self) -> None:
        if self.buffer.capacity - self.buffer.size < 512:
            return
        data: U8s = cast(U8s, realloc(self.buffer.data, self.buffer.size + PADDING))
        if data:
            self.buffer.data, self.buffer.capacity = data, self.buffer.size


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.cclass
class Rows:
    """With `divides`, a long text becomes several jobs. Each row keeps at most `limit` ids."""

    def __init__(
        self, encoder: Encoder, with_template: bool, limit: int | None, divides: bool
    ) -> None:
        self.open(encoder, with_template, NO_LIMIT if limit is None else limit, divides)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def open(
        self, encoder: Encoder, with_template: cython.bint, limit: size_t, divides: cython.bint
    ) -> cython.int:
        self.encoder, self.held = encoder, []
        self.flags, self.limit = WITH_TEMPLATE * with_template, limit
        self.divides = divides and limit == NO_LIMIT and not encoder.program.carries_score
        return 0

    def __dealloc__(self) -> None:
        release(address(self.jobs))

    @cython.ccall
    def add_texts(self, texts: Any) -> None:
        source = cython.declare(Source)
        if type(texts) is list:
            reserve(address(self.jobs), len(cast(list, texts)) * cython.sizeof(Job))
        for text in texts:
            try:
                self.held.append(self.encoder.view(text, address(source)))
            except (ArgumentTypeError, TextError) as error:
                raise type(error)(f"text {self.count}: {error}") from None
            self.add(source)
            # A clean-up reads the whole text, where the others are only pointed at.
            if self.encoder.cleanup is not None or not self.count % 4096:
                PyErr_CheckSignals()

    def add_packed(self, data: memoryview, starts: memoryview, ends: memoryview) -> None:
        """The views are of bytes. `starts` and `ends` hold int64 offsets into `data`."""
        self.held.append(data)
        text: Text = cast(Text, PyMemoryView_GET_BUFFER(data).buf)
        size: size_t = len(data)
        first: Offsets = cast(Offsets, PyMemoryView_GET_BUFFER(starts).buf)
        last: Offsets = cast(Offsets, PyMemoryView_GET_BUFFER(ends).buf)
        i: size_t
        for i in range(min(len(starts), len(ends)) // 8):
            if not cast(size_t, first[i]) <= cast(size_t, last[i]) <= size:
                raise ArgumentError(f"text {self.count} does not lie inside the data")
            if self.encoder.cleanup is None:
                self.add(Source(text + first[i], last[i] - first[i], UNCHECKED_UTF8))
            else:
                self.add_texts([text[first[i] : last[i]]])

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def add(self, source: Source) -> cython.int:
        self.count += 1
        self.size += source.length * (2 if 1 < source.form < 8 else 1)
        flags: u32 = self.flags | SEGMENT_START | TEXT_START
        start: size_t = 0
        while not flags & SEGMENT_END:
            end: size_t = source.length
            if self.divides and end - start > SHARE:
                end = end_of_part(
                    address(self.encoder.part_cuts.table), address(source), start, start + SHARE
                )
            flags |= SEGMENT_END if end == source.length else 0
            if not reserve(address(self.jobs), cython.sizeof(Job)):
                raise MemoryError
            job: Jobs = cast(Jobs, self.jobs.data + self.jobs.size)
            job.source.data = source.data + start * (source.form & 7)
            job.source.length, job.source.form = end - start, source.form
            job.id_count, job.flags = 0, flags
            self.jobs.size += cython.sizeof(Job)
            flags, start = flags & ~(SEGMENT_START | TEXT_START), end
        return 0

    @property
    def useful_threads(self) -> int:
        """A thread repays its start with half a share."""
        return max(2 * _work_of(self) // SHARE, 1)

    @cython.ccall
    def room(self) -> Ids:
        """An array that the ids are unlikely to outgrow."""
        ids: Ids = Ids.__new__(Ids)
        ids.width = self.encoder.program.width
        expected: size_t = self.size + 4 * self.count if self.limit == NO_LIMIT else 0
        # Room that stays untouched takes no memory, and growing later would split huge pages.
        reserve(address(ids.buffer), expected * ids.width)
        if not reserve(address(ids.buffer), 0):
            raise MemoryError
        return ids

    @cython.ccall
    def encode_all(self) -> Ids:
        ids: Ids = self.room()
        if _work_of(self) < SHARE:
            self.encode_jobs(0, self.jobs.size // cython.sizeof(Job), ids)
        else:
            for share in self.shares():
                self.encode(share, ids)
                PyErr_CheckSignals()
        ids.trim()
        return ids

    def shares(self, fewest: size_t = 1) -> list[tuple[int, int]]:
        """Ranges of jobs to hand to threads: about `fewest` or more, if there are so many jobs."""
        enough: size_t = min(SHARE, _work_of(self) // max(fewest, 1))
        jobs: Jobs = cast(Jobs, self.jobs.data)
        count: size_t = self.jobs.size // cython.sizeof(Job)
        shares = []
        first: size_t = 0
        size: size_t = 0
        i: size_t
        for i in range(count):
            size += jobs[i].source.length + 16
            if size >= enough or i + 1 == count:
                shares.append((first, i + 1))
                first, size = i + 1, 0
        return shares

    def encode(self, share: tuple[int, int], out: Ids) -> None:
        """Append the ids of a share of the jobs."""
        self.encode_jobs(share[0], min(share[1], self.jobs.size // cython.sizeof(Job)), out)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def encode_jobs(self, at: size_t, last: size_t, out: Ids) -> cython.int:
        status: Status = OK
        short: ShortRows = (
            ShortRows(self.encoder, self.limit) if last >= at + FEWEST_SHARED else None
        )
        work: Workspace = self.encoder.program.acquire()
        try:
            if _work_of(self) <= LONGEST_WITH_GIL:
                at = _run_jobs(self, at, last, short, work, out, address(status))
            else:
                with cython.nogil:
                    at = _run_jobs(self, at, last, short, work, out, address(status))
            if status:
                self.fail(at - 1, status, work)
        finally:
            work.chunks.upcoming = cython.NULL
            self.encoder.program.release(work)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def fail(self, job: size_t, status: cython.int, work: object) -> cython.int:
        jobs: Jobs = cast(Jobs, self.jobs.data)
        row: size_t = 0
        source = cython.declare(Source)
        i: size_t
        for i in range(job + 1):
            if jobs[i].flags & TEXT_START:
                row, source = row + 1, jobs[i].source
            else:
                source.length += jobs[i].source.length
        return raise_for(cast(Status, status), work, address(source), f"text {row - 1}: ")

    @cython.ccall
    def starts(self) -> bytearray:
        """int64: where each row starts, and last where they end. For when all jobs are done."""
        jobs: Jobs = cast(Jobs, self.jobs.data)
        room: bytearray = PyByteArray_FromStringAndSize(cython.NULL, 8 * self.count + 8)
        start: U64s = cast(U64s, cast(U8s, room))
        total: size_t = 0
        start[0] = 0
        i: size_t
        for i in range(self.jobs.size // cython.sizeof(Job)):
            total += jobs[i].id_count
            start += jobs[i].flags & TEXT_START != 0
            start[0] = total
        return room


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _run_jobs(
    rows: Rows,
    at: size_t,
    last: size_t,
    short: ShortRows | None,
    work: Workspace,
    ids: Ids,
    status: StatusSlot,
) -> size_t:
    """Return the place after the last job that was run, which may have failed."""
    jobs: Jobs = cast(Jobs, rows.jobs.data)
    out: BufferRef = address(ids.buffer)
    while not status[0] and at < last:
        if short is not None:
            done: size_t = short.encode(jobs + at, last - at, work, out, status)
            at += done
            if done:
                continue
        job: Jobs = jobs + at
        before: size_t = out.size
        work.chunks.upcoming = jobs[min(at + 1, last - 1)].source.data
        status[0] = rows.encoder.encode(address(job.source), job.flags, rows.limit, work, out)
        close_row(job, before, rows.limit, ids.width, out)
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _work_of(rows: Rows) -> size_t:
    """A row costs as much as 16 bytes of text."""
    return rows.size + 16 * rows.count


def to_lists(ids: memoryview, starts: memoryview, width: size_t) -> list[list[int]]:
    """The rows of a batch, given views of its bytes."""
    data: Text = cast(Text, PyMemoryView_GET_BUFFER(ids).buf)
    start: Offsets = cast(Offsets, PyMemoryView_GET_BUFFER(starts).buf)
    rows = []
    i: size_t
    for i in range(len(starts) // 8 - 1):
        if not 0 <= start[i] <= start[i + 1] <= len(ids) // width:
            raise ArgumentError(f"row {i} does not lie inside the batch's ids")
        rows.append(list_of_ids(data + width * start[i], start[i + 1] - start[i], width))
        if start[i] >> 20 != start[i + 1] >> 20 or i % 4096 == 4095:
            PyErr_CheckSignals()
    return rows
