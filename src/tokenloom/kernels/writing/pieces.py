"""The questions about a whole vocabulary that decide whether another format can hold it."""

import cython
from cython import cast, size_t
from cython.cimports.libc.math import fabs
from cython.cimports.libc.string import memcmp
from cython.cimports.tokenloom.kernels.base import Text, U8s, u32
from cython.cimports.tokenloom.kernels.tokens import (
    NORMAL,
    Tokens,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char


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
