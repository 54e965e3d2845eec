"""The columns of a shard's index. Importing numpy for them would take longer than a small job."""

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.tokenloom.kernels.base import U8s, U32s, U64s, u64


def lengths_between(starts: memoryview) -> bytearray:
    """int32, from the int64 `starts` of a batch. OverflowError if one is too long for an index."""
    given: U64s = cython.cast(U64s, PyMemoryView_GET_BUFFER(starts).buf)
    room: bytearray = bytearray(4 * (len(starts) - 1))
    out: U32s = cython.cast(U32s, cython.cast(U8s, room))
    longest: u64 = 0
    i: Py_ssize_t
    for i in range(len(room) // 4):
        out[i] = given[i + 1] - given[i]
        longest = max(longest, given[i + 1] - given[i])
    if longest >= 0x7FFFFFFF:
        raise OverflowError
    return room


def running_sums(lengths: bytes, first: u64, scale: u64) -> memoryview:
    """int64: `first`, and then the place after each of the int32 `lengths`, times `scale`."""
    given: U32s = cython.cast(U32s, cython.cast(U8s, lengths))
    room: bytearray = bytearray(8 * (len(lengths) // 4 + 1))
    out: U64s = cython.cast(U64s, cython.cast(U8s, room))
    out[0] = first
    i: Py_ssize_t
    for i in range(len(lengths) // 4):
        out[i + 1] = out[i] + scale * given[i]
    return memoryview(room).cast("q")
