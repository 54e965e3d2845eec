"""Copies a user's text into padded UTF-8, without the GIL and without touching their `str`."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    NOT_UTF8,
    OK,
    TOO_LONG,
    BufferRef,
    Status,
    Text,
    U8s,
    U16s,
    U32s,
    reserve,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import store32
from cython.cimports.tokenloom.kernels.encoding.source import (
    ASCII_ONLY,
    BLOCK,
    LATIN1,
    UCS2,
    UCS4,
    SourceRef,
)
from cython.cimports.tokenloom.kernels.utf8 import write_char
from cython.cimports.tokenloom.kernels.vectors import VECTOR_BYTES, join_16_words, load_some, store


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_utf8(source: SourceRef, out: BufferRef) -> Status:
    if source.length > MAX_UNCUT_BYTES:
        return TOO_LONG
    out.size = 0
    if not reserve(out, source.length * (1 if source.form > UCS4 else min(source.form + 1, 4))):
        return NO_MEMORY
    if source.form > UCS4:
        out.size = source.length
        if source.length <= 128:
            _pad(source.data, source.length, 128, out.data)
        else:
            memcpy(out.data, source.data, source.length)
        return OK if source.form == ASCII_ONLY or _is_utf8(out.data, out.size) else NOT_UTF8
    # A literal form lets the compiler make one vectorised loop for each.
    if source.form == LATIN1:
        out.size = _transcode(source.data, LATIN1, source.length, out.data)
    elif source.form == UCS2:
        out.size = _transcode(source.data, UCS2, source.length, out.data)
    else:
        out.size = _transcode(source.data, UCS4, source.length, out.data)
    return TOO_LONG if out.size > MAX_UNCUT_BYTES else OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unit(data: Text, form: u32, at: size_t) -> u32:
    if form == LATIN1:
        return data[at]
    return cast(U16s, data)[at] if form == UCS2 else cast(U32s, data)[at]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _transcode(data: Text, form: u32, length: size_t, out: U8s) -> size_t:
    tail = cython.declare(u32[64])
    size: size_t = 0
    at: size_t = 0
    while at < length:
        count: size_t = min(length - at, BLOCK)
        block: Text = data + at * form
        if count < BLOCK:
            # Whatever fills the block up is NUL, which takes one byte and is cut off again.
            _pad(block, count * form, BLOCK * form, cast(U8s, tail))
            block = cast(Text, tail)
        written: size_t = _transcode_block(block, form, out + size)
        if written:
            size += written - (BLOCK - count)
            at += count
            continue
        end: size_t = at + count
        while at < end:
            code: u32 = _unit(data, form, at)
            at += 1
            if code >> 10 == 0x36 and at < length and _unit(data, form, at) >> 10 == 0x37:
                code = 0x10000 + ((code & 0x3FF) << 10 | _unit(data, form, at) & 0x3FF)
                at += 1
            size += write_char(out + size, 0xFFFD if code >> 11 == 0x1B else code)
    return size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pad(data: Text, size: size_t, padded: size_t, out: U8s) -> cython.void:
    part: size_t
    for part in range(padded // VECTOR_BYTES):
        at: size_t = part * VECTOR_BYTES
        store(out + at, load_some(data + at, min(size - min(at, size), VECTOR_BYTES)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _transcode_block(data: Text, form: u32, out: U8s) -> size_t:
    """Return the size written, or 0 if the block has a surrogate or an astral character."""
    words = cython.declare(u32[64])
    seen: u32 = 0
    i: size_t
    for i in range(BLOCK):
        seen |= _unit(data, form, i)
        words[i] = _unit(data, form, i)
    if seen < 0x80:
        for i in range(BLOCK):
            out[i] = words[i]
        return BLOCK
    filler: u32 = cast(u32, 0xFFFFFF00)
    for i in range(BLOCK):
        code: u32 = words[i]
        seen |= 0x10000 if code >> 11 == 0x1B else 0
        two: u32 = filler << 8 | 0x80C0 | code >> 6 | (code & 0x3F) << 8
        three: u32 = filler << 16 | 0x8080E0 | code >> 12 | code << 2 & 0x3F00 | (code & 0x3F) << 16
        words[i] = filler | code if code < 0x80 else two if code < 0x800 else three
    if seen >= 0x10000:
        return 0
    size: size_t = 0
    for i in range(0, BLOCK, 16):
        size += join_16_words(out + size, words + i)
    return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _is_utf8(text: U8s, size: size_t) -> cython.bint:
    """Each byte is checked against the three before it, with no branch, so that it vectorises."""
    store32(text + size, 0)
    head = cython.declare(u8[6], [0, 0, 0, text[0], text[1], text[2]])
    wrong: u8 = _misfits(head) | _misfits(head + 1) | _misfits(head + 2) if size else 0
    at: size_t
    for at in range(size):
        wrong |= _misfits(text + at)
    return not wrong


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _misfits(four: Text) -> u8:
    lead: u8 = four[2]
    byte: u8 = four[3]
    wrong: u8 = ((four[0] >= 0xF0) | (four[1] >= 0xE0) | (lead >= 0xC0)) ^ (byte & 0xC0 == 0x80)
    wrong |= (byte > 0xF4) | (byte & 0xFE == 0xC0)
    wrong |= (lead == 0xE0) & (byte < 0xA0) | (lead == 0xED) & (byte > 0x9F)
    return wrong | (lead == 0xF0) & (byte < 0x90) | (lead == 0xF4) & (byte > 0x8F)
