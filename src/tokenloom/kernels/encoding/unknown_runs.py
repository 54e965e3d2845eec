"""Cuts for a Unigram vocabulary that lacks whole scripts.

Characters that no token holds are all alike to the model. So a run of them is respelled with one
such byte for each, and the cache then knows the run by its length.
"""

import cython
from cython import address, cast, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    BufferRef,
    Piece,
    Status,
    Text,
    U8s,
    append,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.models.fragments import PLANE, Fragmenter
from cython.cimports.tokenloom.kernels.tokens import Tokens, token_text
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char


@cython.final
@cython.cclass
class RunFragmenter(Fragmenter):
    """Overwrites the text that it cuts. Unknown characters must not fall back to their bytes."""

    absent_storage: bytearray
    absent: U8s  # by code point up to PLANE
    stand_in: u8

    def __init__(self, tokens: Tokens, usable: bytes, known: bytes, known_needed: int) -> None:
        super().__init__(tokens, usable, known, known_needed)
        self.absent = self.absent_storage = bytearray(b"\1") * (PLANE + 1)
        text: Text = tokens.table.data
        while text < token_text(address(tokens.table), tokens.table.count):
            self.absent[min(read_char(text), PLANE)] = False
            text += char_size(text[0])
        stand_in = self.absent_storage.find(1, 1, 0x80)
        self.stand_in = max(stand_in, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cut(self, text: Text, piece: Piece, out: BufferRef) -> Status:
        at: u32 = piece.start + (piece.end - piece.start) // 2
        while continues(text[at]):
            at -= 1
        if not (self.stand_in and self.absent[_code(text + at)]):
            return Fragmenter.cut(self, text, piece, out)
        absent: U8s = self.absent
        status: Status = OK
        # A run must not be parted from an unknown neighbour, with which it fuses.
        after_known: cython.bint = True
        at = piece.start
        while at < piece.end:
            start: u32 = at
            count: u32 = 0
            while at < piece.end and absent[_code(text + at)]:
                at += 3 if text[at] >> 4 == 0xE else char_size(text[at])
                count += 1
            before_known: cython.bint = at == piece.end or self.known[_code(text + at)]
            if count and after_known and before_known:
                if piece.start < start:
                    status = Fragmenter.cut(self, text, Piece(piece.start, start, 0), out)
                memset(cast(U8s, text) + start, self.stand_in, count)
                run: Piece = Piece(start, start + count, 0)
                if status or not append(out, address(run), sizeof(Piece)):
                    return NO_MEMORY
                piece.start = at
            after_known = before_known
            at += char_size(text[at])
        return Fragmenter.cut(self, text, piece, out) if piece.start < piece.end else OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code(text: Text) -> u32:
    return min(read_char(text), PLANE)
