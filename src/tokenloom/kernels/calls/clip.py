"""CLIP's captions straight into the rows of a padded array, with no Python frame between."""

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.buffer import PyBUF_CONTIG, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.tokenloom.kernels.base import ALL_EDGES, OK, Status, U16s, U32s, u32
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder, raise_for
from cython.cimports.tokenloom.kernels.encoding.rows import Job, Jobs, View
from cython.cimports.tokenloom.kernels.encoding.short_rows import ShortRows
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace


@cython.cclass
class PaddedEncoder:
    """For 16-bit ids, and one marker on each side."""

    _encoder: Encoder
    _spare: ShortRows  # kept, since making one takes longer than a small batch

    def _bind(self, encoder: Encoder) -> None:
        if (encoder.program.width, encoder.opening_count, encoder.closing_count) != (2, 1, 1):
            raise ValueError("expected 16-bit ids and one marker on each side")
        self._encoder = encoder

    def encode(self, text: object) -> list[int]:
        """The ids of `text`, without the start and end markers."""
        return self._bound().to_list(text, False)

    def start_of_text(self) -> int:
        """The id of the marker that opens a row."""
        return self._bound().opening[0]

    def end_of_text(self) -> int:
        """The id of the marker that ends a row."""
        return self._bound().closing[0]

    def _fill(self, texts: list[Any], array: object, may_cut: cython.bint) -> int:
        """Write into `array`, which is zeros of 2 or 4 bytes in a row for each text.

        A row that is cut still ends in the marker. Unless `may_cut`, stop at such a row and
        return its index. Otherwise return -1.
        """
        encoder: Encoder = self._bound()
        with cython.critical_section(self):
            short: ShortRows = self._spare
            self._spare = None
        short = ShortRows(encoder, NO_LIMIT) if short is None else short
        out = cython.declare(cython.Py_buffer)
        PyObject_GetBuffer(array, address(out), PyBUF_CONTIG)
        work: Workspace = encoder.program.acquire()
        try:
            return _fill_rows(short, texts, address(out), may_cut, work)
        finally:
            encoder.program.release(work)
            PyBuffer_Release(address(out))
            with cython.critical_section(self):
                self._spare = short

    @cython.cfunc
    def _bound(self) -> Encoder:
        if self._encoder is None:
            raise TypeError("the tokenizer has not been initialised")
        return self._encoder


@cython.cfunc
def _fill_rows(
    short: ShortRows, texts: list[Any], out: View, may_cut: cython.bint, work: Workspace
) -> cython.Py_ssize_t:
    encoder: Encoder = short.encoder
    jobs = cython.declare(Job[128])
    length: size_t = out.shape[1]
    row: size_t = 0
    i: size_t
    while held := texts[row : min(row + 128, cast(size_t, out.shape[0]))]:
        PyErr_CheckSignals()
        left: size_t = len(held)
        for i in range(left):
            held[i] = encoder.view(held[i], address(jobs[i].source))
            jobs[i].flags = ALL_EDGES
        job: Jobs = jobs
        while left:
            done: size_t = _encode_some(short, job, left, length, work)
            ids: U16s = cast(U16s, work.ids.data)
            for _ in range(done):
                if job.id_count + 2 > length and not may_cut:
                    return row
                _write(out, row, encoder.opening[0], ids, job.id_count, encoder.closing[0])
                ids, job, left, row = ids + job.id_count, job + 1, left - 1, row + 1
    return -1


@cython.cfunc
def _encode_some(
    short: ShortRows, jobs: Jobs, count: size_t, limit: size_t, work: Workspace
) -> size_t:
    """Put the ids of at least one job in `work.ids`, and return how many jobs those are."""
    status: Status = OK
    work.ids.size = 0
    with cython.nogil:
        done: size_t = short.encode(jobs, count, work, address(work.ids), address(status))
        if not done:
            status = short.encoder.encode(
                address(jobs.source), ALL_EDGES, limit, work, address(work.ids)
            )
            jobs.id_count = work.ids.size // 2
    if status:
        raise_for(status, work, address(jobs.source), "")
    return done or 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write(
    rows: View,
    row: size_t,
    first: u32,
    ids: U16s,
    count: size_t,
    last: u32,
) -> cython.void:
    length: size_t = rows.shape[1]
    end: size_t = min(count + 1, length - 1)
    i: size_t
    if rows.itemsize == 2:
        narrow: U16s = cast(U16s, rows.buf) + row * length
        for i in range(1, end):
            narrow[i] = ids[i - 1]
        narrow[0], narrow[end] = first, last
    else:
        wide: U32s = cast(U32s, rows.buf) + row * length
        for i in range(1, end):
            wide[i] = ids[i - 1]
        wide[0], wide[end] = first, last
