"""A record for each token: lines of ranks, and protobuf messages."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import Text, U8s, u8, u32
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    Tokens,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.writing.output import Output, keep, put_number, room


def write_ranks(tokens: Tokens, out: Output) -> None:
    """A line for each token: its base64, a space and its id."""
    table: TokenTableRef = cython.address(tokens.table)
    token: u32
    for token in range(table.count):
        if table.kinds[token] != ABSENT:
            size: size_t = token_size(table, token)
            at: U8s = _put_base64(room(out, 2 * size + 16), token_text(table, token), size)
            at[0] = ord(" ")
            at = put_number(at + 1, token)
            at[0] = ord("\n")
            keep(out, at + 1)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_base64(at: U8s, text: Text, size: size_t) -> U8s:
    digits: Text = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    first: size_t
    for first in range(0, size, 3):
        left: size_t = size - first
        bits: u32 = text[first] << 16 | (left > 1) * text[first + 1] << 8
        bits |= (left > 2) * text[first + 2]
        at[0], at[1] = digits[bits >> 18], digits[bits >> 12 & 63]
        at[2] = digits[bits >> 6 & 63] if left > 1 else 0x3D
        at[3] = digits[bits & 63] if left > 2 else 0x3D
        at += 4
    return at


def write_pieces(tokens: Tokens, number: u8, out: Output) -> None:
    """A message in field `number` for each id, whose fields 1 to 3 are text, score and kind."""
    table: TokenTableRef = cython.address(tokens.table)
    token: u32
    for token in range(table.count):
        size: size_t = token_size(table, token)
        wide: cython.double = table.scores[token] if table.scores else 0
        score: cython.float = max(-3e38, min(wide, 3e38))
        message_size: size_t = 2 + (size >= 1 << 7) + (size >= 1 << 14) + size + 5 + 2
        at: U8s = _put_head(_put_head(room(out, size + 16), number, message_size), 1, size)
        memcpy(at, token_text(table, token), size)
        at += size
        at[0] = 2 << 3 | 5
        memcpy(at + 1, cython.address(score), 4)
        at[5], at[6] = 3 << 3, table.kinds[token]
        keep(out, at + 7)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_head(at: U8s, number: u8, size: size_t) -> U8s:
    """What comes before the `size` bytes of a field whose number is below 16."""
    at[0] = number << 3 | 2
    while size >= 0x80:
        at += 1
        at[0] = cast(u8, size | 0x80)
        size >>= 7
    at[1] = size
    return at + 2
