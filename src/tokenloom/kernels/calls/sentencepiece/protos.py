"""Writes sentencepiece's result messages. A message object is many times slower to fill."""

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    Buffer,
    BufferRef,
    Text,
    U8s,
    release,
    reserve,
    u8,
)
from cython.cimports.tokenloom.kernels.inputs.aligner import (
    Aligned,
    count_of,
    spelling_size,
    spelling_text,
    tokens_of,
)
from cython.cimports.tokenloom.kernels.inputs.walker import TokenRef
from cython.cimports.tokenloom.kernels.tokens import BYTE, TokenTableRef, token_size, token_text

# A tag is a field's number, times 8, and its wire type: 0 a varint, 2 a size and bytes, 5 a float.
TEXT = cython.declare(u8, 0x0A)
PIECES = cython.declare(u8, 0x12)
SCORE = cython.declare(u8, 0x1D)
PIECE = cython.declare(u8, 0x0A)
ID = cython.declare(u8, 0x10)
SURFACE = cython.declare(u8, 0x1A)
BEGIN = cython.declare(u8, 0x20)
END = cython.declare(u8, 0x28)
NBESTS = cython.declare(u8, 0x0A)
# More than all the tags and varints of one piece take.
SLACK = cython.declare(size_t, 80)


@cython.cfunc
def text_message(
    tokens: Aligned, table: TokenTableRef, text: bytes, decoded: bytes | None, score: Any
) -> bytes:
    out: Buffer = Buffer(cython.NULL, 0, 0)
    try:
        _add_bytes(address(out), TEXT, text if decoded is None else decoded)
        count: size_t = count_of(tokens)
        i: size_t
        for i in range(count):
            token: TokenRef = tokens_of(tokens) + i
            # Of a character's bytes, only the last has a surface, unless they were decoded.
            is_bare: cython.bint = decoded is None and i + 1 < count and _goes_on(table, token + 1)
            _add_piece(address(out), tokens, token, table, text, is_bare)
        if score is not None:
            narrow: cython.float = score
            out.data[out.size] = SCORE
            memcpy(out.data + out.size + 1, address(narrow), 4)
            out.size += 5
        return cast(cython.p_char, out.data)[: out.size]
    finally:
        release(address(out))


@cython.cfunc
def nbest_message(messages: list) -> bytes:  # type: ignore[type-arg]
    out: Buffer = Buffer(cython.NULL, 0, 0)
    try:
        for message in messages:
            _add_bytes(address(out), NBESTS, message)
        return cast(cython.p_char, out.data)[: out.size] if out.size else b""
    finally:
        release(address(out))


@cython.cfunc
def _add_bytes(out: BufferRef, tag: u8, data: bytes) -> cython.int:
    if not reserve(out, len(data) + SLACK):
        raise MemoryError
    out.size = _put_bytes(out.data + out.size, tag, data, len(data)) - out.data
    return 0


@cython.cfunc
@cython.inline
def _add_piece(
    out: BufferRef,
    tokens: Aligned,
    token: TokenRef,
    table: TokenTableRef,
    text: bytes,
    is_bare: cython.bint,
) -> cython.int:
    piece: Text = spelling_text(tokens, token) if token.spelling else token_text(table, token.id)
    size: size_t = spelling_size(tokens, token) if token.spelling else token_size(table, token.id)
    end: size_t = min(token.span.end, cast(size_t, len(text)))
    start: size_t = min(token.span.start, end)
    whole: size_t = size + _field_size(size) + _field_size(token.id)
    whole += _field_size(token.span.start) + _field_size(token.span.end)
    whole += 0 if is_bare else end - start + _field_size(end - start)
    if not reserve(out, whole + SLACK):
        raise MemoryError
    at: U8s = _put_number(out.data + out.size, PIECES, whole)
    at = _put_number(_put_bytes(at, PIECE, piece, size), ID, token.id)
    if not is_bare:
        at = _put_bytes(at, SURFACE, cast(Text, text) + start, end - start)
    at = _put_number(_put_number(at, BEGIN, token.span.start), END, token.span.end)
    out.size = at - out.data
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _goes_on(table: TokenTableRef, token: TokenRef) -> cython.bint:
    """Whether it is a byte from <0x80> to <0xBF>."""
    return table.kinds[token.id] == BYTE and token_text(table, token.id)[3] in b"89AB"


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _field_size(number: size_t) -> size_t:
    size: size_t = 2
    while number >= 0x80:
        size, number = size + 1, number >> 7
    return size


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_number(at: U8s, tag: u8, number: size_t) -> U8s:
    at[0] = tag
    while number >= 0x80:
        at[1] = 0x80 | number & 0x7F
        at, number = at + 1, number >> 7
    at[1] = number
    return at + 2


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_bytes(at: U8s, tag: u8, data: Text, size: size_t) -> U8s:
    at = _put_number(at, tag, size)
    memcpy(at, data, size)
    return at + size
