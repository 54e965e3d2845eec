"""Builds the table of what each id decodes to.

Decoder steps work on *marked* pieces: one byte string with 0xFF, which UTF-8 never holds, before
each piece. So a step rewrites a whole vocabulary in one call of `bytes.replace`.
"""

from collections.abc import Sequence

import cython
from cython import address, cast, size_t
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    PADDING,
    Text,
    U8s,
    append,
    release,
    reserve,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import store32
from cython.cimports.tokenloom.kernels.decoding.table import (
    ENTRY_BYTES,
    Entries,
    is_gap,
    surface_size,
    surface_text,
)
from cython.cimports.tokenloom.kernels.tokens import ABSENT, LITERAL, Tokens, token_size, token_text

from tokenloom.definition.alphabet import BYTE_ALPHABET, BYTE_BY_CODE
from tokenloom.errors import InvalidTokenError, LimitError

MARK = b"\xff"

# The alphabet's characters take one or two bytes of UTF-8, and are all below U+0200.
SPELLING = cython.declare(u32[256])
BYTE_OF = cython.declare(u32[0x200])
NOT_A_BYTE = cython.declare(u32, 0x100)
SPELLING = [int.from_bytes(character.encode(), "little") for character in BYTE_ALPHABET]
BYTE_OF = [byte % (NOT_A_BYTE + 1) for byte in BYTE_BY_CODE]


def mark_tokens(tokens: Tokens, byte_level: cython.bint) -> bytes:
    """The marked pieces of a vocabulary, one for each id."""
    table = address(tokens.table)
    room: bytearray = bytearray(table.count + 2 * cast(size_t, table.starts[table.count]) + 4)
    out: U8s = room
    size: size_t = 0
    token: u32
    for token in range(table.count):
        out[size] = 0xFF
        size += 1
        text: Text = token_text(table, token)
        byte: u8
        if byte_level and table.kinds[token] != LITERAL:
            for byte in text[: token_size(table, token)]:
                store32(out + size, SPELLING[byte])
                size += 1 + (SPELLING[byte] > 0xFF)
        else:
            for byte in text[: token_size(table, token)]:
                out[size] = min(byte, 0xFE)  # broken UTF-8 stays broken, and makes no mark
                size += 1
    return cast(cython.p_char, out)[:size]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_alphabet(text: Text, size: size_t, out: U8s) -> size_t:
    """Write the bytes that a piece spells and count them: 0 if it is outside the alphabet."""
    at: size_t = 0
    count: size_t = 0
    outside: u32 = 0
    while at < size:
        wide: u32 = text[at] >> 7
        code: u32 = (text[at] ^ 0xC0) << 6 | text[at + 1] & 0x3F if wide else text[at]
        byte: u32 = BYTE_OF[min(code, 0x1FF)]
        outside |= byte
        out[count] = byte
        count += 1
        at += 1 + wide
    return 0 if outside & NOT_A_BYTE else count


@cython.final
@cython.cclass
class Surfaces:
    """What each id below `count` decodes to. All are gaps until they are set."""

    def __init__(self, count: u32, *, skips_end_runs: cython.bint = False) -> None:
        self.skips_end_runs = skips_end_runs
        self.count = count
        self.entries = cast(Entries, calloc(cast(size_t, count) + 1, ENTRY_BYTES))
        if not self.entries or not reserve(address(self.arena), 0):
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.entries)
        release(address(self.arena))

    def fill(
        self,
        marked: bytes,
        kinds: bytes,
        more_ids: Sequence[int],
        *,
        read_alphabet: cython.bint = False,
        keep_marks: cython.bint = False,
    ) -> None:
        """Set the ids of a vocabulary with these `kinds`, and then `more_ids`, from pieces."""
        padded: bytes = marked + MARK * PADDING
        spelled: bytearray = bytearray(len(padded) if read_alphabet else 0)
        text: Text = padded
        end: Text = text + len(marked)
        index: size_t = 0
        listed: size_t = len(kinds)
        while text < end:
            size: size_t = 0
            while text[1 + size] != 0xFF:
                size += 1
            token: u32 = index if index < listed else more_ids[index - listed]
            if index >= listed or cast(Text, kinds)[index] != ABSENT:
                count: size_t = _read_alphabet(text + 1, size, spelled) if read_alphabet else 0
                if count:
                    self.store(token, spelled, count, 0)
                else:
                    self.store(token, text + 1 - keep_marks, size + keep_marks, 0)
            text += 1 + size
            index += 1

    def put(self, token: u32, surface: bytes, flags: u8 = 0) -> None:
        """Set one id. A `skip` that shares a bit with `flags` will drop it."""
        padded: bytes = surface + bytes(ENTRY_BYTES)
        self.store(token, padded, len(surface), flags)

    def __getitem__(self, token: int) -> bytes:
        if not 0 <= token < self.count or is_gap(self.entries + cast(u32, token)):
            raise InvalidTokenError(token)
        entry: Entries = self.entries + cast(u32, token)
        text: Text = surface_text(entry, address(self.arena))
        return text[: surface_size(entry)]

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def store(self, token: u32, text: Text, size: size_t, flags: u8) -> cython.int:
        if token >= self.count:
            raise InvalidTokenError(token)
        entry: Entries = self.entries + token
        if 0 < size < ENTRY_BYTES:
            memcpy(entry, text, ENTRY_BYTES)
            entry.tag = flags << 4 | size
            return 0
        if (self.arena.size + size) >> 31:
            raise LimitError("the decoder steps make the vocabulary's text larger than 2 GB")
        entry.start = self.arena.size
        entry.size = size
        entry.present = True
        entry.tag = flags << 4
        if not append(address(self.arena), text, size):
            raise MemoryError
        return 0
