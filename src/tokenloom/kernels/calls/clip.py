"""CLIP's captions straight into the rows of a padded array, with no Python frame between."""

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.buffer import PyBUF_CONTIG, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.tokenloom.kernels.base import U16s, U32s, u16, u32
from cython.cimports.tokenloom.kernels.calls.clip import Rows
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace

# Captions are encoded in groups, as one text, so that their new words are merged side by side.
GROUP = cython.declare(size_t, 128)
LONGEST_IN_GROUP = cython.declare(size_t, 400)


@cython.cclass
class PaddedEncoder:
    """For 16-bit ids, one marker on each side, and words that do not reach across a space."""

    _encoder: Encoder
    _cleaned: Encoder
    _separator: str

    def _bind(self, encoder: Encoder, end_marker: str) -> None:
        """`encoder` must find `end_marker` in text."""
        if (encoder.program.width, encoder.opening_count, encoder.closing_count) != (2, 1, 1):
            raise ValueError("expected 16-bit ids and one marker on each side")
        self._cleaned = Encoder(encoder.program, encoder.added, encoder.part_cuts, None, (), ())
        self._encoder, self._separator = encoder, f" {end_marker} "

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
        rows = cython.declare(cython.Py_buffer)
        PyObject_GetBuffer(array, address(rows), PyBUF_CONTIG)
        work: Workspace = encoder.program.acquire()
        try:
            length: size_t = rows.shape[1]
            row: size_t = 0
            while group := texts[row : min(row + GROUP, cast(size_t, rows.shape[0]))]:
                together: cython.bint = self._encode_together(group, work)
                ids: U16s = cast(U16s, work.ids.data)
                for text in group:
                    count: size_t = 0
                    if together:
                        while ids[count] != encoder.closing[0]:
                            count += 1
                    else:
                        encoder.encode_text(text, 0, length, work)
                        ids, count = cast(U16s, work.ids.data), work.ids.size // 2
                    if count + 2 > length and not may_cut:
                        return row
                    _write(address(rows), row, encoder.opening[0], ids, count, encoder.closing[0])
                    ids += count + 1
                    row += 1
            return -1
        finally:
            encoder.program.release(work)
            PyBuffer_Release(address(rows))

    @cython.cfunc
    def _encode_together(self, texts: list[Any], work: Workspace) -> cython.bint:
        """True if `work.ids` now has each text's ids, and the end marker only after each."""
        cleaned: list[str] = []
        for text in texts:
            if type(text) is not str or cast(size_t, len(text)) > LONGEST_IN_GROUP:
                return False
            cleaned.append(
                self._encoder.cleanup.clean(text) if self._encoder.cleanup is not None else text
            )
        cleaned.append("")
        self._cleaned.encode_text(self._separator.join(cleaned), 0, NO_LIMIT, work)
        marker: u16 = self._encoder.closing[0]
        markers: u32 = 0
        i: size_t
        for i in range(work.ids.size // 2):
            markers += cast(U16s, work.ids.data)[i] == marker
        return markers == len(texts)

    @cython.cfunc
    def _bound(self) -> Encoder:
        if self._encoder is None:
            raise TypeError("the tokenizer has not been initialised")
        return self._encoder


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _write(
    rows: Rows,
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
