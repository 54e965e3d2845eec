"""Where in a decoded text each token lies."""

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcmp
from cython.cimports.tokenloom.kernels.base import (
    MAX_UNCUT_BYTES,
    Buffer,
    BufferRef,
    Span,
    Text,
    U8s,
    U32s,
    append,
    release,
    reserve,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.inputs.aligner import (
    Aligned,
    count_of,
    spelling_size,
    spelling_text,
    tokens_of,
)
from cython.cimports.tokenloom.kernels.inputs.walker import TokenRef, named_byte
from cython.cimports.tokenloom.kernels.tokens import (
    BYTE,
    CONTROL,
    UNKNOWN,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

from tokenloom.errors import LimitError

_MARK = cython.declare(bytes, "▁".encode())
_REPLACEMENT = cython.declare(bytes, "\ufffd".encode())


@cython.cfunc
def lay_surfaces(tokens: Aligned, table: TokenTableRef, decoder: Any) -> bytes:
    trims: cython.bint = decoder.remove_extra_whitespaces
    strips: cython.bint = trims or decoder.add_dummy_prefix
    unknown: bytes = decoder.unknown_surface.encode()
    out: Buffer = Buffer(cython.NULL, 0, 0)
    token: TokenRef = tokens_of(tokens)
    left: size_t = count_of(tokens)
    try:
        while left:
            start: size_t = out.size
            kind: u8 = table.kinds[token.id]
            taken: size_t = 1
            if kind == BYTE:
                taken = _add_character(address(out), table, token, left)
            elif token.spelling:
                _add(address(out), spelling_text(tokens, token), spelling_size(tokens, token))
            elif kind == UNKNOWN:
                _add(address(out), unknown, len(unknown))
            elif kind != CONTROL:
                _add_spaced(address(out), table, token.id, strips)
                strips &= trims
            strips &= out.size == start
            if out.size > MAX_UNCUT_BYTES:
                raise LimitError(f"a text that gets offsets must be under {MAX_UNCUT_BYTES:,} long")
            # A character belongs to its last byte.
            for _ in range(taken):
                token.span = Span(start, start)
                token, left = token + 1, left - 1
            (token - 1).span.end = out.size
        return cast(cython.p_char, out.data)[: out.size] if out.size else b""
    finally:
        release(address(out))


@cython.cfunc
@cython.exceptval(-1, check=False)
def count_characters(tokens: Aligned, text: bytes) -> cython.int:
    size: size_t = len(text)
    room: bytearray = bytearray(4 * size + 4)
    before: U32s = cast(U32s, cast(U8s, room))
    count: u32 = 0
    i: size_t
    for i in range(size):
        count += not continues(cast(Text, text)[i])
        before[i + 1] = count
    for i in range(count_of(tokens)):
        span: Span = tokens_of(tokens)[i].span
        tokens_of(tokens)[i].span = Span(before[min(span.start, size)], before[min(span.end, size)])
    return 0


@cython.cfunc
def _add(out: BufferRef, text: Text, size: size_t) -> cython.int:
    if not append(out, text, size):
        raise MemoryError
    return 0


@cython.cfunc
def _add_spaced(
    out: BufferRef, table: TokenTableRef, token: u32, strips: cython.bint
) -> cython.int:
    """Each ▁ becomes a space, but one at the start goes if the text `strips`."""
    text: Text = token_text(table, token)
    size: size_t = token_size(table, token)
    if not reserve(out, size):
        raise MemoryError
    at: size_t = 0
    while at < size:
        is_mark: cython.bint = at + 3 <= size and not memcmp(text + at, cast(Text, _MARK), 3)
        out.data[out.size] = ord(" ") if is_mark else text[at]
        out.size += not (is_mark and strips and at == 0)
        at += 3 if is_mark else 1
    return 0


@cython.cfunc
def _add_character(out: BufferRef, table: TokenTableRef, token: TokenRef, left: size_t) -> size_t:
    """Return how many byte tokens it took. A byte that starts no character is one U+FFFD."""
    data = cython.declare(u8[4], [named_byte(token_text(table, token.id)), 0, 0, 0])
    size: size_t = char_size(data[0])
    valid: cython.bint = size <= left and not continues(data[0]) and data[0] < 0xF8
    i: size_t
    for i in range(1, size if valid else 1):
        if table.kinds[token[i].id] == BYTE:
            data[i] = named_byte(token_text(table, token[i].id))
        valid &= continues(data[i])
    code: u32 = read_char(data)
    shortest: size_t = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    if valid and size == shortest and code < 0x110000 and code >> 11 != 0x1B:
        _add(out, data, size)
        return size
    _add(out, _REPLACEMENT, 3)
    return 1
