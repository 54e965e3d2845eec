"""Finds lines, and reads and writes lines of decimal ids, with no Python object for each."""

from typing import NamedTuple

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.tokenloom.kernels.base import (
    Buffer,
    BufferRef,
    Text,
    U8s,
    U16s,
    U32s,
    append,
    release,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import lowest_bit, store64
from cython.cimports.tokenloom.kernels.lines import Offsets

from tokenloom.errors import ArgumentError


class IdRows(NamedTuple):
    """Rows of uint32 ids, end to end, and where each starts."""

    ids: memoryview
    starts: memoryview


def find_lines(data: bytes) -> tuple[memoryview, memoryview]:
    """int64: where each line starts, and where it ends before its LF or CRLF."""
    text: Text = data
    size: u64 = len(data)
    starts: Buffer = Buffer(cython.NULL, 0, 0)
    ends: Buffer = Buffer(cython.NULL, 0, 0)
    start: u64 = 0
    try:
        while start < size:
            found: Text = cast(Text, memchr(text + start, ord("\n"), size - start))
            feed: u64 = found - text if found else size
            end: u64 = feed - (start < feed < size and text[feed - 1] == ord("\r"))
            _push(address(starts), start, 8)
            _push(address(ends), end, 8)
            start = feed + 1
        return _view(starts).cast("q"), _view(ends).cast("q")
    finally:
        release(address(starts))
        release(address(ends))


def parse_id_lines(data: bytes) -> IdRows | None:
    """None unless each line has only numbers of up to nine digits, spaces, commas and brackets."""
    ids: Buffer = Buffer(cython.NULL, 0, 0)
    starts: Buffer = Buffer(cython.NULL, 0, 0)
    count: u64 = 0
    token: u32 = 0
    digits: u32 = 0
    ended: bytes = data if data.endswith(b"\n") else data + b"\n"
    byte: u8
    try:
        _push(address(starts), count, 8)
        for byte in ended:
            if ord("0") <= byte <= ord("9") and digits < 9:
                token, digits = 10 * token + byte - ord("0"), digits + 1
                continue
            if byte not in b" \t\r\n,[]":
                return None
            if digits:
                _push(address(ids), token, 4)
                count, token, digits = count + 1, 0, 0
            if byte == ord("\n"):
                _push(address(starts), count, 8)
        return IdRows(_view(ids).cast("I"), _view(starts).cast("q"))
    finally:
        release(address(ids))
        release(address(starts))


@cython.final
@cython.cclass
class IdLines:
    """Writes each row as `opening`, its ids with one `separator` byte between, and `closing`."""

    def __init__(self, opening: bytes, separator: bytes, closing: bytes) -> None:
        self.opening, self.separator, self.closing = opening, ord(separator), closing
        self.room = bytearray()

    def format(self, ids: memoryview, starts: memoryview) -> memoryview:
        """The lines of `Batch.buffers()`. The next call overwrites them."""
        opening: size_t = len(self.opening)
        closing: size_t = len(self.closing)
        needed: size_t = 8 * len(ids) + len(starts) * (opening + closing) + 8
        if needed > cast(size_t, len(self.room)):
            self.room = bytearray(needed + needed // 4)
        tokens: cython.p_void = PyMemoryView_GET_BUFFER(ids).buf
        bounds: Offsets = cast(Offsets, PyMemoryView_GET_BUFFER(starts).buf)
        narrow: cython.bint = ids.itemsize == 2
        count: cython.Py_ssize_t = len(ids)
        separator: u64 = self.separator
        at: U8s = self.room
        row: cython.Py_ssize_t
        i: cython.Py_ssize_t
        for row in range(len(starts) - 1):
            if not 0 <= bounds[row] <= bounds[row + 1] <= count:
                raise ArgumentError(f"row {row} of the batch lies outside its ids")
            at = _put(at, self.opening, opening)
            for i in range(bounds[row], bounds[row + 1]):
                token: u32 = cast(U16s, tokens)[i] if narrow else cast(U32s, tokens)[i]
                at = _put_number(at, token, separator)
            at = _put(at - (bounds[row] < bounds[row + 1]), self.closing, closing)
        return memoryview(self.room)[: at - cast(U8s, self.room)]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put_number(at: U8s, token: u64, separator: u64) -> U8s:
    """Write a number below ten million, and the separator, with no branch."""
    # Halve the digits three times, dividing in all lanes of the word at once by multiplying.
    fours: u64 = token // 10000 | token % 10000 << 32
    upper: u64 = fours * 5243 >> 19 & cast(u64, 0x0000007F0000007F)
    twos: u64 = upper | (fours - 100 * upper) << 16
    upper = twos * 103 >> 10 & cast(u64, 0x000F000F000F000F)
    digits: u64 = (upper | (twos - 10 * upper) << 8) >> 8
    zeros: u32 = lowest_bit(digits | cast(u64, 1) << 48) & 56
    store64(at, (digits | cast(u64, 0x30303030303030) | separator << 56) >> zeros)
    return at + 8 - zeros // 8


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put(at: U8s, text: Text, size: size_t) -> U8s:
    if size:
        memcpy(at, text, size)
    return at + size


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def _push(buffer: BufferRef, value: u64, size: size_t) -> cython.int:
    if not append(buffer, address(value), size):
        raise MemoryError
    return 0


@cython.cfunc
def _view(buffer: Buffer) -> memoryview:
    return memoryview(cast(cython.p_char, buffer.data)[: buffer.size] if buffer.size else b"")
