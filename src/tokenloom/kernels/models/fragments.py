"""Which neighbouring characters the tokens span, and the cuts that follow from it."""

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    BufferRef,
    Piece,
    Pieces,
    Status,
    Text,
    U8s,
    reserve,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load32, load64, lowest_bit
from cython.cimports.tokenloom.kernels.hashing import low_bytes
from cython.cimports.tokenloom.kernels.models.fragments import (
    PLANE,
    SPAN_BITS,
    is_spanned,
    span_bit,
)
from cython.cimports.tokenloom.kernels.models.model import ENDS_PIECE, STARTS_PIECE
from cython.cimports.tokenloom.kernels.repeats import past_repeats
from cython.cimports.tokenloom.kernels.tokens import Tokens, TokenTableRef, token_size, token_text
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

_HIGH_BITS = cython.declare(u64, 0x8080808080808080)


@cython.cclass
class Fragmenter:
    """A hash collision only loses a cut. `usable` has a byte for each id, `known` for each code."""

    def __init__(self, tokens: Tokens, usable: bytes, known: bytes, known_needed: int) -> None:
        if len(usable) != tokens.table.count or len(known) != PLANE + 1:
            raise ValueError("the masks have the wrong size")
        self.storage = bytearray(1 << SPAN_BITS >> 3)
        self.spanned = self.storage
        self.known_table, self.known_needed = known, known_needed
        self.known = self.known_table
        table: TokenTableRef = cython.address(tokens.table)
        byte_pairs: bytearray = bytearray(0x10000)
        bits: U8s = self.storage
        seen: U8s = byte_pairs
        token: u32
        for token in range(table.count):
            if cast(Text, usable)[token]:
                self.has_partial |= _mark(
                    bits, seen, token_text(table, token), token_size(table, token)
                )
        pair: u32
        for pair in range(0x8000):
            if seen[pair] and not pair & 0x80:
                _set(bits, pair & 0xFF, pair >> 8)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cut(self, text: Text, piece: Piece, out: BufferRef) -> Status:
        spanned: Text = self.spanned
        has_partial: cython.bint = self.has_partial
        known_needed: u32 = self.known_needed
        at: u32 = piece.start + char_size(text[piece.start])
        left: u32 = _bytes_of(text + piece.start, at - piece.start)
        left_known: u32 = (
            self.known[min(read_char(text + piece.start), PLANE)] if known_needed else 0
        )
        first: size_t = out.size
        start: u32 = piece.start
        while True:
            if not reserve(out, 257 * cython.sizeof(Piece)):
                return NO_MEMORY
            fragment: Pieces = cast(Pieces, out.data + out.size)
            stop: u32 = min(piece.end, at + 256)
            while at < stop:
                size: u32 = 3 if text[at] >> 4 == 0xE else char_size(text[at])
                right: u32 = _bytes_of(text + at, size)
                joined: u32 = is_spanned(spanned, has_partial, left, text[at - 1], right)
                if known_needed:
                    right_known: u32 = self.known[min(read_char(text + at), PLANE)]
                    joined |= left_known + right_known < known_needed
                    left_known = right_known
                fragment[0] = Piece(start, at, 0)
                fragment += joined ^ 1
                start = at ^ (start ^ at) & -joined
                left = right
                at += size
            out.size = cast(U8s, fragment) - out.data
            if at - start > 128:  # what had no cut has none when it comes again
                at = past_repeats(text, at, piece.end)
            if at >= piece.end:
                fragment[0] = Piece(start, piece.end, ENDS_PIECE)
                out.size += cython.sizeof(Piece)
                cast(Pieces, out.data + first).token |= STARTS_PIECE
                return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bytes_of(text: Text, size: u32) -> u32:
    return load32(text) & ((cast(u64, 1) << 8 * size) - 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _set(bits: U8s, left: u32, right: u32) -> cython.void:
    bit: size_t = span_bit(left, right)
    bits[bit // 8] |= 1 << bit % 8


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _mark(bits: U8s, seen: U8s, token: Text, size: u32) -> cython.bint:
    """Note each two bytes in `seen`, and mark the boundaries that are not inside ASCII."""
    partial: cython.bint = False
    at: u32 = 0
    i: u32
    while at + 1 < size:
        inside: u64 = low_bytes(~cast(u64, 0), min(size - at, 8))
        # Past the end come bytes that continue a character, and so start none.
        word: u64 = load64(token + at) & inside | _HIGH_BITS & ~inside
        for i in range(7):
            seen[word >> 8 * i & 0xFFFF] = 1
        high: u64 = word & _HIGH_BITS
        boundaries: u64 = ((high | high << 8) & ~(high & ~(word << 1))) >> 8
        while boundaries:
            partial |= _mark_boundary(bits, token, size, at + 1 + lowest_bit(boundaries) // 8)
            boundaries &= boundaries - 1
        at += 7
    return partial


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mark_boundary(bits: U8s, token: Text, size: u32, at: u32) -> cython.bint:
    """Set the bits that `cut` tests. Return whether a side was only part of a character."""
    start: u32 = at - 1
    while start and continues(token[start]):
        start -= 1
    whole_left: cython.bint = not continues(token[start]) and at - start <= 4
    right_size: u32 = char_size(token[at])
    if whole_left and at + right_size <= size:
        _set(bits, _bytes_of(token + start, at - start), _bytes_of(token + at, right_size))
        return False
    if at + min(right_size, 2) <= size:
        _set(bits, token[at - 1], _bytes_of(token + at, min(right_size, 2)))
    elif whole_left:
        _set(bits, _bytes_of(token + start, at - start), token[at])
    else:
        second: u32
        for second in range(0x80, 0xC0):
            _set(bits, token[at - 1], token[at] | second << 8)
    return True


def single_characters(tokens: Tokens, usable: bytes) -> bytearray:
    """For each code point up to PLANE, 1 if it is a token by itself. The tokens are UTF-8."""
    table: TokenTableRef = cython.address(tokens.table)
    known: bytearray = bytearray(PLANE + 1)
    token: u32
    for token in range(min(table.count, len(usable))):
        text: Text = token_text(table, token)
        if cast(Text, usable)[token] and 4 > token_size(table, token) == char_size(text[0]):
            cast(U8s, known)[read_char(text)] = 1
    return known


def neighbours(tokens: Tokens, usable: bytes, groups: bytes) -> tuple[bytearray, bytearray]:
    """For each code point, the groups that follow it in some token, and those that precede it.

    `groups` has the group bits of each code point up to PLANE, which stands for all later ones.
    The tokens are UTF-8.
    """
    if len(usable) != tokens.table.count or len(groups) != PLANE + 1:
        raise ValueError("the masks have the wrong size")
    table: TokenTableRef = cython.address(tokens.table)
    following, preceding = bytearray(PLANE + 1), bytearray(PLANE + 1)
    follows: U8s = following
    precedes: U8s = preceding
    group_of: Text = groups
    token: u32
    for token in range(table.count):
        text: Text = token_text(table, token)
        end: Text = token_text(table, token + 1) if cast(Text, usable)[token] else text
        left: u32 = min(read_char(text), PLANE)
        text += char_size(text[0])
        while text < end:
            right: u32 = min(read_char(text), PLANE)
            follows[left] |= cast(u8, group_of[right])
            precedes[right] |= group_of[left]
            left = right
            text += char_size(text[0])
    return following, preceding
