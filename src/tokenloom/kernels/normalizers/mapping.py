"""Rewriting each character on its own."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    OK,
    Span,
    Spans,
    Status,
    Text,
    U8s,
    append,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import load32, rarely, store32
from cython.cimports.tokenloom.kernels.normalizers.output import (
    copy_padded,
    failure,
    make_room,
    put_origin,
    tracked,
)
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.normalizers.tables import (
    CellsRef,
    CharTable,
    SizeRef,
    image_size,
    image_text,
    next_marked,
    read_cell,
)


class Mark:
    """The marks that `CharMap` reads."""

    DELETED = 1
    SPACED = 2
    """Gets a space on each side."""
    CONTEXTUAL = 4
    """Depends on its neighbours."""


DELETED = cython.declare(u32, Mark.DELETED)
SPACED = cython.declare(u32, Mark.SPACED)
CONTEXTUAL = cython.declare(u32, Mark.CONTEXTUAL)

MAX_IMAGE_BYTES = 16
"""No image in a `CharMap`'s table may be longer. Those of Unicode are not."""
GROWTH = cython.declare(size_t, MAX_IMAGE_BYTES + 2)

# So many input bytes are mapped between checks for room.
STRETCH = cython.declare(size_t, 64)


@cython.final
@cython.cclass
class CharMap(Rewriter):
    """Replaces each character by its image, which takes that character's origin.

    A text with a contextual character in it goes to `otherwise` instead.
    """

    table: CharTable
    otherwise: Rewriter
    # The image of each ASCII character that stays one ASCII character, and 0x80 for the rest.
    ascii: u8[256]

    def __init__(self, table: CharTable, otherwise: Rewriter | None = None) -> None:
        self.table = table
        self.otherwise = otherwise
        cells: CellsRef = address(table.view)
        byte: u8
        self.ascii = [0x80] * 256
        for byte in range(128):
            cell: u32 = cells.cells[byte]
            self.ascii[byte] = 0x80 if cell else byte
            if not cell & 0xFF and image_size(cells, cell) == 1:
                self.ascii[byte] = image_text(cells, cell)[0]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return next_marked(address(self.table.view), text, 0, size) == size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        text_before: size_t = out.text.size
        origins_before: size_t = out.origins.size
        origins = tracked(origins, run)
        at: size_t = 0
        while at < size:
            end: size_t = min(size, at + STRETCH)
            # With origins, a stretch is ASCII that keeps its size, or else one character.
            in_place: size_t = at
            while origins and in_place < end and self.ascii[text[in_place]] < 0x80:
                in_place += 1
            end = max(in_place, at + 1) if origins else end
            if not make_room(out, (end - at) * GROWTH, origins):
                return failure(out, (end - at) * GROWTH)
            start: U8s = out.text.data + out.text.size
            source: size_t = at
            target: U8s = self.map_stretch(text, address(at), end, start)
            if rarely(not target):
                out.text.size, out.origins.size = text_before, origins_before
                return self.otherwise.rewrite(text, size, origins, edges, out, run)
            out.text.size += target - start
            if in_place > source:
                append(address(out.origins), origins + source, (at - source) * cython.sizeof(Span))
            elif origins:
                put_origin(out, origins[source], target - start)
        return OK

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def map_stretch(self, text: Text, position: SizeRef, end: size_t, target: U8s) -> U8s:
        """Return where the output ends, or NULL at a contextual character."""
        view = self.table.view  # a copy, which writing bytes cannot alias
        table: CellsRef = address(view)
        at: size_t = position[0]
        while at < end:
            if self.ascii[text[at]] < 0x80:
                target[0] = self.ascii[text[at]]
                target += 1
                at += 1
                continue
            start: size_t = at
            cell: u32 = read_cell(table, text, address(at))
            if rarely(cell & (DELETED | CONTEXTUAL)):
                if cell & DELETED:
                    continue
                return cast(U8s, cython.NULL)
            spaced: size_t = cell & SPACED != 0
            target[0] = ord(" ")
            target += spaced
            if cell >> 8:
                copy_padded(target, image_text(table, cell), image_size(table, cell))
                target += image_size(table, cell)
            else:
                store32(target, load32(text + start))
                target += at - start
            target[0] = ord(" ")
            target += spaced
        position[0] = at
        return target
