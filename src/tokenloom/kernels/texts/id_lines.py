"""Finds lines, and reads and writes lines of decimal ids, with no Python object for each."""

from typing import NamedTuple

import cython
from cython import Py_ssize_t, address, cast, size_t
from cython.cimports.cpython.bytearray import PyByteArray_FromStringAndSize
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    PADDING,
    Buffer,
    Text,
    U8s,
    U16s,
    U32s,
    release,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load64, lowest_bit, popcount, store64
from cython.cimports.tokenloom.kernels.texts.id_lines import (
    TILE,
    Offsets,
    Tile8,
    Tile32,
    Tile64,
    copy_padded,
)
from cython.cimports.tokenloom.kernels.texts.offsets import push64
from cython.cimports.tokenloom.kernels.vectors import VECTOR_BYTES, high_bits, load, write_16_places

from tokenloom.errors import ArgumentError


class IdRows(NamedTuple):
    """Rows of uint32 ids, end to end, and where each starts."""

    ids: memoryview
    starts: memoryview


def find_lines(data: bytes) -> tuple[memoryview, memoryview]:
    """int64: where each line starts, and where it ends before its LF or CRLF."""
    text: Text = data
    size: size_t = len(data)
    feeds = cython.declare(Tile32)
    starts: Buffer = Buffer(cython.NULL, 0, 0)
    ends: Buffer = Buffer(cython.NULL, 0, 0)
    start: u64 = 0
    tile: size_t = 0
    i: size_t
    try:
        with cython.nogil:
            while tile < size:
                for i in range(_find_feeds(text + tile, min(size - tile, TILE), feeds)):
                    feed: u64 = tile + feeds[i]
                    push64(address(starts), start)
                    push64(address(ends), feed - (text[feed - (feed > 0)] == ord("\r")))
                    start = feed + 1
                tile += TILE
        if start < size:
            push64(address(starts), start)
            push64(address(ends), size)
        return _view(starts), _view(ends)
    finally:
        release(address(starts))
        release(address(ends))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _find_feeds(text: Text, size: size_t, out: U32s) -> size_t:
    """Write the places of the line feeds in at most a tile of text, and count them."""
    marks = cython.declare(Tile8)
    i: size_t
    for i in range(size):
        marks[i] = 0xFF * (text[i] == ord("\n"))
    memset(marks + size, 0, VECTOR_BYTES)
    count: size_t = 0
    for i in range((size + VECTOR_BYTES - 1) // VECTOR_BYTES):
        at: size_t = i * VECTOR_BYTES
        found: u64 = high_bits(load(marks + at))
        place: U32s = out + count
        count += popcount(found)
        write_16_places(place, at, address(found))
        while found:
            place += 16
            write_16_places(place, at, address(found))
    return count


def parse_id_lines(data: bytes) -> IdRows | None:
    """None unless each line is a plain list: numbers of up to seven digits, spaces and commas."""
    ended: bytes = data.removesuffix(b"\n") + b"\n" + bytes(8)
    at: Text = ended
    end: Text = at + len(ended) - 8
    room: bytearray = bytearray(2 * len(ended))
    ids: U32s = cast(U32s, cast(U8s, room))
    starts: Buffer = Buffer(cython.NULL, 0, 0)
    count: u64 = 0
    brackets: u32 = 0
    try:
        push64(address(starts), count)
        while at < end:
            word: u64 = load64(at) ^ cast(u64, 0x3030303030303030)
            # A carry out of one byte can only mark later ones.
            others: u64 = (word | word + cast(u64, 0x7676767676767676)) & cast(
                u64, 0x8080808080808080
            )
            if not others:
                return None
            digits: size_t = lowest_bit(others) >> 3
            ids[count] = _value(word << 8 << 56 - 8 * digits)
            count += digits > 0
            byte: u8 = at[digits]
            at += digits + 1
            if byte in b" ,\t" or (byte == ord("\r") and at[0] == ord("\n")):
                continue
            if byte == ord("\n") and brackets != 1:
                brackets = 0
                push64(address(starts), count)
            elif brackets < 2 and byte == (ord("]") if brackets else ord("[")):
                brackets += 1
            else:
                return None
        return IdRows(memoryview(room)[: 4 * count].cast("I"), _view(starts))
    finally:
        release(address(starts))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _value(digits: u64) -> u32:
    """Of eight digits, a byte each and the first lowest. Neighbours join in twos, fours, eights."""
    digits = (digits * 10 + (digits >> 8)) & cast(u64, 0x00FF00FF00FF00FF)
    digits = (digits * 100 + (digits >> 16)) & cast(u64, 0x0000FFFF0000FFFF)
    return cast(u32, digits * 10_000 + (digits >> 32))


@cython.final
@cython.cclass
class IdLines:
    """Writes each row as `opening`, its ids with one `separator` byte between, and `closing`.

    The first and the last have at most eight bytes.
    """

    def __init__(self, opening: bytes, separator: bytes, closing: bytes) -> None:
        self.opening, self.opening_size = int.from_bytes(opening, "little"), len(opening)
        self.closing, self.closing_size = int.from_bytes(closing, "little"), len(closing)
        self.separator = ord(separator)

    def format(self, ids: memoryview, starts: memoryview) -> memoryview:
        """The lines of `Batch.buffers()`. For one thread at a time."""
        count: Py_ssize_t = len(ids)
        rows: Py_ssize_t = len(starts) - 1
        room: bytearray = PyByteArray_FromStringAndSize(
            cython.NULL, 8 * count + 16 * rows + PADDING
        )
        given: Text = cast(Text, PyMemoryView_GET_BUFFER(ids).buf)
        width: size_t = ids.itemsize
        bounds: Offsets = cast(Offsets, PyMemoryView_GET_BUFFER(starts).buf)
        at: U8s = room
        # The ids from `first` to `last` are spelled. Doing that for many rows at once spares a
        # mispredicted branch at the end of each.
        first: Py_ssize_t = 0
        last: Py_ssize_t = 0
        row: Py_ssize_t
        with cython.nogil:
            for row in range(rows):
                start: Py_ssize_t = bounds[row]
                end: Py_ssize_t = bounds[row + 1]
                if not first <= start <= end <= count:
                    raise ArgumentError(f"row {row} of the batch lies outside its ids")
                store64(at, self.opening)
                at += self.opening_size
                while end > last:
                    if start < last:
                        at = self.copy(at, start - first, last - first)
                    first = start = max(start, last)
                    last = min(first + TILE, count)
                    self.spell(given + width * first, width, last - first)
                at = self.copy(at, start - first, end - first) - (bounds[row] < end)
                store64(at, self.closing)
                at += self.closing_size
        return memoryview(room)[: at - cast(U8s, room)]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def copy(self, at: U8s, start: size_t, end: size_t) -> U8s:
        size: size_t = self.places[end] - self.places[start]
        copy_padded(at, self.numbers + self.places[start], size)
        return at + size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spell(self, ids: Text, width: size_t, count: size_t) -> cython.void:
        """Write each id, as up to seven digits, and the separator."""
        tokens = cython.declare(Tile32)
        characters: u64 = cast(u64, 0x30303030303030) | self.separator << 56
        words = cython.declare(Tile64)
        sizes = cython.declare(Tile32)
        i: size_t
        if width == 2:
            for i in range(count):
                tokens[i] = cast(U16s, ids)[i]
        else:
            memcpy(tokens, ids, 4 * count)
        # This loop has no table and no branch, so that the compiler can use vectors.
        for i in range(count):
            token: u32 = tokens[i]
            zeros: u32 = (token < 10) + (token < 100) + (token < 1000) + (token < 10_000)
            zeros += (token < 100_000) + (token < 1_000_000)
            thousands: u32 = token // cast(u32, 1000)
            word: u64 = _four_digits(thousands)
            word |= cast(u64, _four_digits(token - thousands * cast(u32, 1000))) << 24
            words[i] = (word | characters) >> cast(u64, zeros << 3)
            sizes[i] = 8 - zeros
        size: size_t = 0
        for i in range(count):
            self.places[i] = size
            store64(self.numbers + size, words[i])
            size += sizes[i]
        self.places[count] = size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _four_digits(number: u32) -> u32:
    """A byte for each. The products divide by 100, and then both halves at once by 10."""
    hundreds: u32 = cast(u32, number * 5243) >> 19
    pairs: u32 = hundreds | cast(u32, number - 100 * hundreds) << 16
    tens: u32 = cast(u32, pairs * 103) >> 10 & 0x000F000F
    return tens | cast(u32, pairs - 10 * tens) << 8


@cython.cfunc
def _view(buffer: Buffer) -> memoryview:
    return memoryview(cast(cython.p_char, buffer.data)[: buffer.size] if buffer.size else b"").cast(
        "q"
    )
