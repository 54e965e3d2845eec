"""Tables with an entry for each character."""

from __future__ import annotations

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcpy, memset, strlen
from cython.cimports.tokenloom.kernels.base import (
    Buffer,
    BufferRef,
    Text,
    U8s,
    U32s,
    append,
    release,
    reserve,
    u8,
    u16,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CODE_POINTS, CharSet
from cython.cimports.tokenloom.kernels.normalizers.tables import Chars, char_before
from cython.cimports.tokenloom.kernels.utf8 import read_char, write_char

from tokenloom.errors import LimitError

BLOCK_BYTES = cython.declare(size_t, 64 * 4)


@cython.final
@cython.cclass
class Images:
    """What some characters become. `texts` has each key's image and a NUL, in the keys' order."""

    def __init__(self, keys: CharSet, texts: bytes) -> None:
        self.keys = keys
        self.texts = texts

    def starting_in(self, wanted: CharSet) -> CharSet:
        """The keys whose image starts with one of these characters."""
        return _select(self, wanted, False)

    def ending_in(self, wanted: CharSet) -> CharSet:
        """The keys whose image ends with one of these characters."""
        return _select(self, wanted, True)

    def of(self, wanted: CharSet) -> list[str]:
        """The images of those of these characters that are keys."""
        found = []
        image: Chars = self.texts
        last: size_t = wanted.edges[wanted.edge_count - 1] if wanted.edge_count else 0
        i: size_t
        code: size_t
        for i in range(0, self.keys.edge_count, 2):
            for code in range(self.keys.edges[i], min(self.keys.edges[i + 1], last)):
                if wanted.has(code):
                    found.append(image.decode())
                image += strlen(image) + 1
        return found


@cython.cfunc
def _select(images: Images, wanted: CharSet, by_last: cython.bint) -> CharSet:
    bounds: Buffer = Buffer(cython.NULL, 0, 0)
    image: Text = images.texts
    i: size_t
    code: u32
    try:
        for i in range(0, images.keys.edge_count, 2):
            for code in range(images.keys.edges[i], images.keys.edges[i + 1]):
                size: size_t = strlen(cast(cython.p_char, image))
                if size and wanted.has(
                    read_char(image + (char_before(image, size) if by_last else 0))
                ):
                    add_member(address(bounds), code)
                image += size + 1
        return members(address(bounds))
    finally:
        release(address(bounds))


@cython.cfunc
def add_member(bounds: BufferRef, code: u32) -> cython.int:
    """Add to a set's bounds a code point that is above all of its members."""
    if not reserve(bounds, 8):
        raise MemoryError
    end: U32s = cast(U32s, bounds.data + bounds.size)
    if bounds.size and (end - 1)[0] == code:
        (end - 1)[0] += 1
    else:
        end[0], end[1] = code, code + 1
        bounds.size += 8
    return 0


@cython.cfunc
def members(bounds: BufferRef) -> CharSet:
    return CharSet(cast(cython.p_char, bounds.data)[: bounds.size] if bounds.size else b"")


def spell_out(characters: CharSet) -> str:
    """Each character and a NUL: normalized, this is the `texts` of their `Images`."""
    room = bytearray(5 * sum([last + 1 - first for first, last in characters.ranges()]))
    out: U8s = room
    size: size_t = 0
    i: size_t
    code: u32
    for i in range(0, characters.edge_count, 2):
        for code in range(characters.edges[i], characters.edges[i + 1]):
            size += write_char(out + size, code) + 1
    return room[:size].decode()


@cython.final
@cython.cclass
class CharTable:
    """Marks and an image for each character. Filled while a kernel is built, then only read."""

    def __cinit__(self) -> None:
        # Block 2 is all zeros, and stands for every block that has nothing in it.
        if not reserve(address(self.cells), 3 * BLOCK_BYTES) or not reserve(
            address(self.images), 2
        ):
            raise MemoryError
        self.cells.size, self.images.size = 3 * BLOCK_BYTES, 2
        memset(self.cells.data, 0, self.cells.size)
        memset(self.images.data, 0, self.images.size)
        block: size_t
        for block in range(CODE_POINTS // 64):
            self.blocks[block] = min(block, 2)
        self.owned[0] = self.owned[1] = True
        self.view.blocks = self.blocks
        self.view.cells = cast(U32s, self.cells.data)
        self.view.images = self.images.data
        self.view.ascii_is_plain = True

    def __dealloc__(self) -> None:
        release(address(self.cells))
        release(address(self.images))

    def mark(self, characters: CharSet, marks: u8) -> None:
        """Add these marks to those that the characters have."""
        i: size_t
        for i in range(0, characters.edge_count, 2):
            _mark_range(self, characters.edges[i], characters.edges[i + 1], marks)

    def assign(self, images: Images) -> None:
        """Give the keys their images, in place of any that they had."""
        image: Chars = images.texts
        i: size_t
        code: u32
        for i in range(0, images.keys.edge_count, 2):
            for code in range(images.keys.edges[i], images.keys.edges[i + 1]):
                size: size_t = strlen(image)
                if size > 0xFFFF or self.images.size > 0xFFFFFF:
                    raise LimitError("a normalizer's replacements are too long")
                cell: U32s = self.writable(code)
                cell[0] = cell[0] & 0xFF | self.images.size << 8
                prefix: u16 = size
                if not reserve(address(self.images), size + 2):
                    raise MemoryError
                append(address(self.images), address(prefix), 2)
                append(address(self.images), image, size)
                self.view.images = self.images.data
                image += size + 1

    def having(self, marks: u8) -> CharSet:
        """The characters that have any of these marks."""
        bounds: Buffer = Buffer(cython.NULL, 0, 0)
        block: u32
        low: u32
        try:
            for block in range(CODE_POINTS // 64):
                for low in range(0 if self.blocks[block] == 2 else 64):
                    if self.view.cells[self.blocks[block] * 64 + low] & marks:
                        add_member(address(bounds), block * 64 + low)
            return members(address(bounds))
        finally:
            release(address(bounds))

    @cython.cfunc
    @cython.exceptval(check=True)
    def writable(self, code: u32) -> U32s:
        block: size_t = code >> 6
        if not self.owned[block]:
            if not reserve(address(self.cells), BLOCK_BYTES):
                raise MemoryError
            shared: U8s = self.cells.data + self.blocks[block] * BLOCK_BYTES
            memcpy(self.cells.data + self.cells.size, shared, BLOCK_BYTES)
            self.blocks[block] = self.cells.size // BLOCK_BYTES
            self.owned[block] = True
            self.cells.size += BLOCK_BYTES
            self.view.cells = cast(U32s, self.cells.data)
        self.view.ascii_is_plain &= code >= 0x80
        return cast(U32s, self.cells.data) + self.blocks[block] * 64 + (code & 63)


@cython.cfunc
def _mark_range(table: CharTable, code: u32, end: u32, marks: u8) -> cython.int:
    # Whole blocks that were empty share their cells, so all of CJK takes a few cache lines.
    uniform: u16 = 0
    while code < end:
        block: size_t = code >> 6
        stop: u32 = min(end, (code | 63) + 1)
        shares: cython.bint = stop - code == 64 and table.blocks[block] == 2
        if not (shares and uniform):
            cells: U32s = table.writable(code)
            i: u32
            for i in range(stop - code):
                cells[i] |= marks
        if shares:
            uniform = uniform or table.blocks[block]
            table.blocks[block] = uniform
            table.owned[block] = False
        code = stop
    return 0
