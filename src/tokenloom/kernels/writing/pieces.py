"""Respelling a vocabulary, and the questions that decide whether another format can hold it."""

from collections.abc import Mapping

import cython
from cython import cast, size_t
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, u8, u32
from cython.cimports.tokenloom.kernels.cpu import store32
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    NORMAL,
    Tokens,
    TokenTableRef,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char

from tokenloom.definition import Vocabulary
from tokenloom.definition.alphabet import BYTE_ALPHABET


def to_alphabet(tokens: Tokens) -> Vocabulary:
    """Spell raw bytes in the byte alphabet. LITERAL tokens are text already."""
    spellings = cython.declare(u32[256])
    for byte, character in enumerate(BYTE_ALPHABET):
        spellings[byte] = int.from_bytes(character.encode(), "little")
    table: TokenTableRef = cython.address(tokens.table)
    data: bytes = PyBytes_FromStringAndSize(cython.NULL, 2 * table.starts[table.count] + 4)
    start_array: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * (table.count + 1))
    out: U8s = cast(U8s, cast(Text, data))
    starts: U32s = cast(U32s, cast(Text, start_array))
    size: u32 = 0
    token: u32
    at: u32
    for token in range(table.count):
        starts[token] = size
        text: Text = token_text(table, token)
        if table.kinds[token] == LITERAL:
            memcpy(out + size, text, token_size(table, token))
            size += token_size(table, token)
            continue
        for at in range(token_size(table, token)):
            spelling: u32 = spellings[text[at]]
            store32(out + size, spelling)
            size += 1 + (spelling > 0xFF)
    starts[table.count] = size
    return Vocabulary(data[:size], start_array, tokens.vocabulary.kinds, tokens.vocabulary.scores)


def revise(tokens: Tokens, kinds: bytes | bytearray, texts: Mapping[int, bytes]) -> Tokens:
    """With other kinds, which may reach to new ids, and with other texts for some ids."""
    old = tokens.vocabulary
    if not texts and kinds == old.kinds:
        return tokens
    table: TokenTableRef = cython.address(tokens.table)
    count: u32 = len(kinds)
    start_array: bytearray = bytearray(4 * (count + 1))
    starts: U32s = cast(U32s, cast(U8s, start_array))
    parts = []
    shift: u32 = 0
    first: u32 = 0
    changed: u32
    token: u32
    for changed in [*sorted(i for i in texts if 0 <= i < count), count]:
        for token in range(first, changed + 1):
            starts[token] = table.starts[min(token, table.count)] + shift
        start: u32 = table.starts[min(first, table.count)]
        parts.append(table.data[start : table.starts[min(changed, table.count)]])
        if changed < count:
            parts.append(texts[changed])
            shift += len(parts[len(parts) - 1])
            shift -= token_size(table, changed) if changed < table.count else 0
        first = changed + 1
    scores = old.scores and old.scores.ljust(8 * count, b"\0")
    return Tokens(Vocabulary(b"".join(parts), bytes(start_array), bytes(kinds), scores))


def repeats(tokens: Tokens) -> list[int]:
    """The ids whose token is listed again with a higher id."""
    table: TokenTableRef = cython.address(tokens.table)
    listed: u32 = 0
    indexed: u32 = 0
    at: size_t
    for at in range(table.count):
        listed += _is_indexed(table.kinds[at])
    for at in range(cast(size_t, 1) << (64 - table.slot_shift)):
        indexed += table.slots[at] != 0
    found = []
    for at in range(table.count if indexed < listed else 0):
        highest: u32 = find_token(table, token_text(table, at), token_size(table, at))
        if highest != at and _is_indexed(table.kinds[at]):
            found.append(at)
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_indexed(kind: u8) -> cython.bint:
    return (kind != ABSENT) & (kind != LITERAL)


def spells_alone(tokens: Tokens, *other_kinds: int) -> bool:
    """Whether each character of the NORMAL tokens, and those of `other_kinds`, is a NORMAL token.

    Then no token can cover an unknown character, so it does not matter whether fallback comes
    before merging or after, nor how the unknown token is scored. The tokens must be UTF-8.
    """
    table: TokenTableRef = cython.address(tokens.table)
    asked: u32 = sum({1 << kind for kind in (NORMAL, *other_kinds)})
    bits: bytearray = bytearray(1 << 18)
    alone: U8s = bits
    token: u32
    code: u32
    for token in range(table.count):
        at: Text = token_text(table, token)
        if table.kinds[token] == NORMAL and token_size(table, token) == char_size(at[0]):
            code = read_char(at)
            alone[code >> 3] |= 1 << (code & 7)
    for token in range(table.count):
        at = token_text(table, token)
        end: Text = token_text(table, token + (asked >> table.kinds[token] & 1))
        while at < end:
            code = read_char(at)
            if not alone[code >> 3] >> (code & 7) & 1:
                return False
            at += char_size(at[0])
    return True


def sums_exactly(tokens: Tokens) -> bool:
    """Whether float32 and float64 agree on every sum: SentencePiece keeps sums under 2**17."""
    table: TokenTableRef = cython.address(tokens.table)
    token: u32
    for token in range(table.count if table.scores else 0):
        steps: cython.double = 128 * table.scores[token]
        if table.kinds[token] == NORMAL and not (
            fabs(steps) < 128_000 and steps == cast(cython.int, steps)
        ):
            return False
    return True


def holds_past_start(tokens: Tokens, text: bytes) -> bool:
    """Whether some NORMAL token has `text` anywhere but at its start."""
    table: TokenTableRef = cython.address(tokens.table)
    sought: Text = text
    size: size_t = len(text)
    token: u32
    for token in range(table.count):
        at: Text = token_text(table, token) + 1
        while table.kinds[token] == NORMAL and at + size <= token_text(table, token + 1):
            if at[0] == sought[0] and not memcmp(at, sought, size):
                return True
            at += 1
    return False
