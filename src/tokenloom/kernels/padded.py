"""Short texts straight into the rows of a padded array, with no Python frame between."""

from collections.abc import Iterable

import cython
from cython import cast, size_t
from cython.cimports.cpython.buffer import PyBUF_CONTIG, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import U8s, U16s, U32s, u32
from cython.cimports.tokenloom.kernels.encoder import WITH_TEMPLATE, Encoder
from cython.cimports.tokenloom.kernels.workspace import Workspace


@cython.cclass
class PaddedEncoder:
    """For 16-bit ids, and a template that ends in one token."""

    _encoder: Encoder

    def _bind(self, encoder: Encoder) -> None:
        if encoder.program.width != 2 or encoder.closing_count != 1:
            raise ValueError("expected 16-bit ids and one closing token")
        self._encoder = encoder

    def encode(self, text: object) -> list[int]:
        """The ids of `text`, without the start and end markers."""
        return self._bound().to_list(text, False)

    def _fill(self, texts: Iterable[object], rows: object, may_cut: cython.bint) -> int:
        """Write into `rows`, an array of zeros that is 2 or 4 bytes wide and has a row a text.

        A row that is cut still ends in the closing token. Unless `may_cut`, stop at such a row
        and return its index. Otherwise return -1.
        """
        encoder: Encoder = self._bound()
        view = cython.declare(cython.Py_buffer)
        PyObject_GetBuffer(rows, cython.address(view), PyBUF_CONTIG)
        work: Workspace = encoder.program.acquire()
        try:
            length: size_t = view.shape[1]
            row: cython.Py_ssize_t
            for row, text in enumerate(texts):
                if row == view.shape[0]:
                    break
                encoder.encode_text(text, WITH_TEMPLATE, length, work)
                ids: U16s = cast(U16s, work.ids.data)
                count: size_t = work.ids.size // 2
                if count > length:
                    if not may_cut:
                        return row
                    count = length
                    ids[count - 1] = encoder.closing[0]
                _copy(ids, count, cast(U8s, view.buf) + row * length * view.itemsize, view.itemsize)
            return -1
        finally:
            encoder.program.release(work)
            PyBuffer_Release(cython.address(view))

    @cython.cfunc
    @cython.final
    def _bound(self) -> Encoder:
        if self._encoder is None:
            raise TypeError("the tokenizer has not been initialised")
        return self._encoder


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _copy(ids: U16s, count: size_t, out: U8s, width: size_t) -> cython.void:
    i: size_t
    if width == 2:
        memcpy(out, ids, 2 * count)
    else:
        for i in range(count):
            cast(U32s, out)[i] = cast(u32, ids[i])
