"""A filter that makes arrays of records compress well, and its inverse.

The last uint32 of each record becomes its difference from the one before. Then come the first
bytes of all records, the second bytes, and so on.
"""

import cython
from cython import cast, size_t
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.tokenloom.kernels.base import Text, U8s, u32
from cython.cimports.tokenloom.kernels.cpu import load32, store32


@cython.cfunc
@cython.exceptval(-1, check=False)
def _count_records(size: size_t, width: size_t) -> cython.Py_ssize_t:
    if width < 4 or width % 4 or size % width:
        raise ValueError(f"{size} bytes are not records of {width} bytes")
    return size // width


def to_planes(data: bytes, width: size_t) -> bytes:
    count: size_t = _count_records(len(data), width)
    planes: bytes = PyBytes_FromStringAndSize(cython.NULL, len(data))
    column: size_t
    record: size_t
    for column in range(width // 4 if count else 0):
        source: Text = cast(Text, data) + 4 * column
        at: U8s = cast(U8s, cast(Text, planes)) + 4 * column * count
        kept: u32 = ~cast(u32, 0) if 4 * column + 4 == width else 0
        previous: u32 = 0
        for record in range(count):
            value: u32 = load32(source + record * width)
            value, previous = value - previous, value & kept
            at[record], at[count + record] = value, value >> 8
            at[2 * count + record], at[3 * count + record] = value >> 16, value >> 24
    return planes


def from_planes(planes: bytes, width: size_t) -> bytes:
    count: size_t = _count_records(len(planes), width)
    data: bytes = PyBytes_FromStringAndSize(cython.NULL, len(planes))
    out: U8s = cast(U8s, cast(Text, data))
    column: size_t
    record: size_t
    for column in range(width // 4 if count else 0):
        at: Text = cast(Text, planes) + 4 * column * count
        kept: u32 = ~cast(u32, 0) if 4 * column + 4 == width else 0
        value: u32 = 0
        for record in range(count):
            low: u32 = at[record] | at[count + record] << 8 | at[2 * count + record] << 16
            value = (value & kept) + (low | cast(u32, at[3 * count + record]) << 24)
            store32(out + record * width + 4 * column, value)
    return data
