"""The tokens of many texts, end to end, before they are laid out as rows."""

from __future__ import annotations

from typing import Any

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.cpython.buffer import PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.tokenloom.kernels.base import Text, append, release
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligned, Aligner
from cython.cimports.tokenloom.kernels.inputs.columns import I64s, i64, length_of
from cython.cimports.tokenloom.kernels.inputs.walker import Token

from tokenloom.errors import ArgumentTypeError, TextError


@cython.cclass
class Column(Aligned):
    """Its items are bare ids of two or four bytes, or whole `Token`s."""

    def __init__(self, ids: memoryview, starts: memoryview) -> None:
        """Read a batch's buffers where they lie."""
        self.held, self.item_size, self.count = (ids, starts), ids.itemsize, len(starts) - 1
        self.starts = cast(I64s, _address_of(starts, 8 * self.count + 8))
        self.data = cast(Text, _address_of(ids, self.starts[self.count] * self.item_size))

    def __dealloc__(self) -> None:
        release(address(self.bounds))

    def any_both_reach(self, other: Column, limit: size_t) -> bool:
        """Whether some text and its pair both have `limit` tokens or more."""
        i: size_t
        for i in range(min(self.count, other.count)):
            if min(length_of(self, i), length_of(other, i)) >= limit:
                return True
        return False


@cython.ccall
def encode_column(
    encoder: Encoder,
    aligner: Aligner | None,
    texts: list[Any],
    limit: size_t,
    from_end: cython.bint,
) -> Column:
    column: Column = _open(encoder, aligner)
    for text in texts:
        PyErr_CheckSignals()
        try:
            if aligner is None:
                _add_ids(column, encoder, text, limit)
            else:
                aligner.align(encoder, text, False, limit, from_end, column)
        except (ArgumentTypeError, TextError) as error:
            raise type(error)(f"text {column.count}: {error}") from None
        _add_bound(column)
    return column


@cython.cfunc
def encode_words(encoder: Encoder, aligner: Aligner | None, texts: list) -> Column:  # type: ignore[type-arg]
    column: Column = _open(encoder, aligner)
    for words in texts:
        PyErr_CheckSignals()
        if aligner is None:
            for word in words:
                _add_ids(column, encoder, word, NO_LIMIT)
        else:
            aligner.align_words(encoder, words, False, column)
        _add_bound(column)
    return column


@cython.cfunc
def _open(encoder: Encoder, aligner: Aligner | None) -> Column:
    column: Column = Column.__new__(Column)
    column.item_size = encoder.program.width if aligner is None else sizeof(Token)
    _add_bound(column)
    return column


@cython.cfunc
def _add_ids(column: Column, encoder: Encoder, text: object, limit: size_t) -> cython.int:
    work: Workspace = encoder.program.acquire()
    try:
        encoder.encode_text(text, 0, limit, work)
        if not append(address(column.tokens), work.ids.data, work.ids.size):
            raise MemoryError
    finally:
        encoder.program.release(work)
    return 0


@cython.cfunc
def _add_bound(column: Column) -> cython.int:
    bound: i64 = column.tokens.size // column.item_size
    if not append(address(column.bounds), address(bound), sizeof(i64)):
        raise MemoryError
    column.count = column.bounds.size // sizeof(i64) - 1
    column.data, column.starts = column.tokens.data, cast(I64s, column.bounds.data)
    return 0


@cython.cfunc
@cython.exceptval(check=True)
def _address_of(exporter: object, least_size: size_t) -> cython.p_void:
    """Valid for as long as the exporter lives and keeps its size."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(exporter, address(view), 0)
    data, size = view.buf, cast(size_t, view.len)
    PyBuffer_Release(address(view))
    if size < least_size:
        raise ValueError(f"a buffer has {size} bytes, and needs {least_size}")
    return data
