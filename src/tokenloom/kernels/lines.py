"""Finds lines, and reads and writes lines of decimal ids, with no Python object for each."""

from typing import NamedTuple

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.string import memchr
from cython.cimports.tokenloom.kernels.base import (
    PADDING,
    Buffer,
    BufferRef,
    Text,
    U8s,
    U16s,
    U32s,
    U64s,
    append,
    release,
    reserve,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import highest_bit, store64
from cython.cimports.tokenloom.kernels.lines import Offsets, copy_padded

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
    """Writes each row as `opening`, its ids with one `separator` byte between, and `closing`.

    The first and the last have at most eight bytes. Ids are below `count`.
    """

    def __init__(self, count: u32, opening: bytes, separator: bytes, closing: bytes) -> None:
        self.opening, self.opening_size = int.from_bytes(opening, "little"), len(opening)
        self.closing, self.closing_size = int.from_bytes(closing, "little"), len(closing)
        self.room = bytearray()
        self.words = bytearray(8 * count)
        self.last = count - 1
        token: u32
        for token in range(count):
            cast(U64s, cast(U8s, self.words))[token] = _spell(token, ord(separator))

    def __dealloc__(self) -> None:
        release(address(self.numbers))
        release(address(self.places))

    def format(self, ids: memoryview, starts: memoryview) -> memoryview:
        """The lines of `Batch.buffers()`. The next call overwrites them."""
        # Numbers first and rows after, so that neither loop has a branch that is hard to predict.
        self.write_numbers(ids)
        needed: size_t = self.numbers.size + 16 * len(starts) + PADDING
        if needed > cast(size_t, len(self.room)):
            self.room = bytearray(needed + needed // 4)
        bounds: Offsets = cast(Offsets, PyMemoryView_GET_BUFFER(starts).buf)
        places: U64s = cast(U64s, self.places.data)
        count: cython.Py_ssize_t = len(ids)
        at: U8s = self.room
        row: cython.Py_ssize_t
        for row in range(len(starts) - 1):
            if not 0 <= bounds[row] <= bounds[row + 1] <= count:
                raise ArgumentError(f"row {row} of the batch lies outside its ids")
            store64(at, self.opening)
            at += self.opening_size
            size: size_t = places[bounds[row + 1]] - places[bounds[row]]
            copy_padded(at, self.numbers.data + places[bounds[row]], size)
            at += size - (size > 0)
            store64(at, self.closing)
            at += self.closing_size
        return memoryview(self.room)[: at - cast(U8s, self.room)]

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def write_numbers(self, ids: memoryview) -> cython.int:
        count: size_t = len(ids)
        self.numbers.size = 0
        if not reserve(address(self.numbers), 8 * count) or not reserve(
            address(self.places), 8 * count
        ):
            raise MemoryError
        tokens: cython.p_void = PyMemoryView_GET_BUFFER(ids).buf
        narrow: cython.bint = ids.itemsize == 2
        words: U64s = cast(U64s, cast(U8s, self.words))
        places: U64s = cast(U64s, self.places.data)
        out: U8s = self.numbers.data
        last: u32 = self.last
        size: size_t = 0
        i: size_t
        for i in range(count):
            token: u32 = cast(U16s, tokens)[i] if narrow else cast(U32s, tokens)[i]
            word: u64 = words[min(token, last)]
            places[i] = size
            store64(out + size, word)
            size += highest_bit(word) // 8 + 1
        places[count] = self.numbers.size = size
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spell(token: u32, separator: u64) -> u64:
    """Up to seven digits and the separator, as the bytes of a word."""
    word: u64 = separator
    while True:
        word = word << 8 | ord("0") + token % 10
        token //= 10
        if not token:
            return word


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
