"""Reads ids from whatever holds them: a list, an array, a tensor, any iterable."""

from operator import index
from typing import Any

import cython
from cython import Py_ssize_t, address, cast
from cython.cimports.cpython.buffer import (
    PyBUF_RECORDS_RO,
    PyBuffer_Release,
    PyObject_CheckBuffer,
    PyObject_GetBuffer,
)
from cython.cimports.cpython.sequence import PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cython.cimports.libc.string import strchr
from cython.cimports.tokenloom.kernels.base import BufferRef, Text, U32s, reserve, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load16, load32, load64, rarely
from cython.cimports.tokenloom.kernels.interpreter import FREE_THREADED

from tokenloom.errors import ArgumentTypeError


@cython.cfunc
def read_ids(ids: object, limit: u32, out: BufferRef) -> object:
    if FREE_THREADED and type(ids) is list:
        ids = tuple(ids)  # another thread may change the list while its items are read
    if type(ids) is list or type(ids) is tuple:
        if _read_ints(ids, limit, out):
            return ids
    elif isinstance(ids, (str, bytes)):
        raise ArgumentTypeError(f"ids must be a sequence of integers, not {type(ids).__name__}")
    elif PyObject_CheckBuffer(ids) and _read_array(ids, limit, out):
        return ids
    listed = _list_ints(ids)
    if not _read_ints(listed, limit, out):
        _read_ints([max(-1, min(token, limit)) for token in listed], limit, out)
    return listed


@cython.cfunc
@cython.inline
def _make_room(out: BufferRef, count: Py_ssize_t) -> U32s:
    out.size = 0
    if not reserve(out, 4 * count):
        raise MemoryError
    out.size = 4 * count
    return cast(U32s, out.data)


@cython.cfunc
def _read_ints(ids: object, limit: u32, out: BufferRef) -> cython.bint:
    """False unless all are plain ints of machine size. No Python code runs, to change `ids`."""
    count: Py_ssize_t = PySequence_Fast_GET_SIZE(ids)
    items = PySequence_Fast_ITEMS(ids)
    tokens: U32s = _make_room(out, count)
    i: Py_ssize_t
    try:
        for i in range(count):
            if rarely(type(cast(object, items[i])) is not int):
                return False
            token: u64 = cast(cython.long, cast(object, items[i]))
            tokens[i] = min(token, limit)
    except OverflowError:
        return False
    return True


@cython.cfunc
def _read_array(ids: object, limit: u32, out: BufferRef) -> cython.bint:
    """False unless this is one row of native integers."""
    view = cython.declare(cython.Py_buffer)
    try:
        PyObject_GetBuffer(ids, address(view), PyBUF_RECORDS_RO)
    except (ValueError, BufferError):
        return False
    try:
        code: cython.char = view.format[0]
        if view.ndim != 1 or not code or not strchr("hHiIlLqQ", code):
            return False
        tokens: U32s = _make_room(out, view.shape[0])
        sign: u64 = cast(u64, code >= ord("a")) << (8 * view.itemsize - 1)
        i: Py_ssize_t
        for i in range(view.shape[0]):
            at: Text = cast(Text, view.buf) + i * view.strides[0]
            token: u64 = (
                load16(at)
                if view.itemsize == 2
                else load32(at)
                if view.itemsize == 4
                else load64(at)
            )
            tokens[i] = limit if token & sign else min(token, limit)
        return True
    finally:
        PyBuffer_Release(address(view))


def _list_ints(ids: Any) -> list[int]:
    # `tolist` also fetches a tensor from its device.
    items = ids.tolist() if hasattr(ids, "tolist") else ids
    try:
        items = iter(items)
    except TypeError:
        found = type(items).__name__
        raise ArgumentTypeError(f"ids must be a sequence of integers, not {found}") from None
    listed: list[int] = []
    for item in items:
        try:
            listed.append(index(item).real)  # `real` makes a plain int of a bool
        except TypeError:
            advice = "; decode_batch takes rows" if isinstance(item, (list, tuple)) else ""
            found = f"{type(item).__name__} at position {len(listed)}"
            raise ArgumentTypeError(f"ids must be integers, but found {found}{advice}") from None
    return listed
