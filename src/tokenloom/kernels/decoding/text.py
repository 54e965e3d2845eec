"""Makes a `str` of bytes that are mostly, or wholly, UTF-8."""

import cython
from cython import cast, size_t
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_New,
)
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenloom.kernels.base import PADDING, Text, U8s, U16s, U32s, u8, u16, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load64
from cython.cimports.tokenloom.kernels.decoding.text import BLOCK, SHORT, Bytes, Codes, ShortCodes
from cython.cimports.tokenloom.kernels.hashing import low_bytes
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char


def repair(data: bytes, per_byte: cython.bint) -> str:
    """`b"A\\xe2\\x82"` is "A" and one U+FFFD, or `per_byte` two."""
    padded: bytearray = bytearray(data) + bytes(PADDING)
    return make_str(padded, len(data), per_byte)


@cython.cfunc
def make_str(text: U8s, size: size_t, per_byte: cython.bint) -> str:
    if _is_ascii(text, size):
        result: str = PyUnicode_New(size, 0x7F)
        memcpy(PyUnicode_DATA(result), text, size)
        return result
    if size <= SHORT:
        few = cython.declare(ShortCodes)
        return _short_str(few, _widen_any(text, size, per_byte, few))
    codes: cython.p_void = PyMem_Malloc(4 * size + 2 * BLOCK)
    if not codes:
        raise MemoryError
    try:
        count: size_t = _widen_plain(text, size, cast(U16s, codes))
        if count:
            return PyUnicode_FromKindAndData(2, codes, count)
        count = _widen_any(text, size, per_byte, cast(U32s, codes))
        return PyUnicode_FromKindAndData(4, codes, count)
    finally:
        PyMem_Free(codes)


@cython.cfunc
@cython.inline
def _short_str(codes: U32s, count: size_t) -> str:
    """Most are of two-byte characters, and for those Python's own conversion is slow to start."""
    bits: u32 = 0
    i: size_t
    for i in range(count):
        bits |= codes[i]
    if not 0xFF < bits <= 0xFFFF:
        return PyUnicode_FromKindAndData(4, codes, count)
    result: str = PyUnicode_New(count, 0xFFFF)
    out: U16s = cast(U16s, PyUnicode_DATA(result))
    for i in range(count):
        out[i] = codes[i]
    return result


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_ascii(text: Text, size: size_t) -> cython.bint:
    bits: u64 = low_bytes(load64(text + size - size % 8), size % 8)
    i: size_t
    for i in range(size // 8):
        bits |= load64(text + 8 * i)
    return not bits & cast(u64, 0x8080808080808080)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _widen_plain(text: U8s, size: size_t, out: U16s) -> size_t:
    """Count and write the characters of valid text below U+10000. 0 for any other text."""
    saved = cython.declare(Bytes)
    memcpy(saved, text + size, BLOCK + 2)
    memset(text + size, 0, BLOCK + 2)
    at: size_t = 0
    count: size_t = 0
    written: size_t = 1
    while at < size and written:
        written = _widen_block(text + at, out + count)
        count += written
        at += BLOCK
        at += (text[at - 1] >= 0xC0) + (text[at - 1] >= 0xE0) + (text[at - 2] >= 0xE0)
    memcpy(text + size, saved, BLOCK + 2)
    return count - (at - size) if written else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _widen_block(text: Text, out: U16s) -> size_t:
    """As `_widen_plain`, for the characters that start in one block.

    Every byte is read as if it began a character, and those that do not are then dropped. With no
    branch on the text, mixed scripts cost no mispredictions and the compiler can use vectors.
    """
    codes = cython.declare(Codes)
    begins = cython.declare(Bytes)
    i: size_t
    if _is_ascii(text, BLOCK):
        for i in range(BLOCK):
            out[i] = text[i]
        return BLOCK
    bad: u8 = continues(text[0]) | (continues(text[1]) ^ (text[0] >= 0xC0))
    for i in range(BLOCK):
        first: u8 = text[i]
        second: u8 = text[i + 1]
        third: u8 = text[i + 2]
        bad |= continues(third) ^ ((second >= 0xC0) | (first >= 0xE0))
        bad |= (first >= 0xF0) | (first & 0xFE == 0xC0)
        bad |= ((first == 0xE0) & (second < 0xA0)) | ((first == 0xED) & (second >= 0xA0))
        of_two: u16 = (first & 0x1F) << 6 | second & 0x3F
        of_three: u16 = of_two << 6 | third & 0x3F
        code: u16 = of_two if first < 0xE0 else of_three
        codes[i] = first if first < 0x80 else code
        begins[i] = first & 0xC0 != 0x80
    count: size_t = 0
    for i in range(0, BLOCK, 4):
        j: size_t
        for j in range(4):
            out[count] = codes[i + j]
            count += begins[i + j]
    return 0 if bad else count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sound_size(text: Text, size: size_t) -> size_t:
    """How many bytes from here are, or could begin, one character that is not ASCII."""
    lead: u8 = text[0]
    if lead < 0xC2 or lead > 0xF4:
        return 0
    lowest: u8 = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    highest: u8 = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    if size == 1 or not lowest <= text[1] <= highest:
        return 1
    sound: size_t = 2
    while sound < min(size, char_size(lead)) and continues(text[sound]):
        sound += 1
    return sound


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _widen_any(text: Text, size: size_t, per_byte: cython.bint, out: U32s) -> size_t:
    at: size_t = 0
    count: size_t = 0
    while at < size:
        if text[at] < 0x80:
            out[count] = text[at]
            at += 1
        else:
            sound: size_t = _sound_size(text + at, size - at)
            if sound == char_size(text[at]):
                out[count] = read_char(text + at)
                at += sound
            else:
                out[count] = 0xFFFD
                at += 1 if per_byte or not sound else sound
        count += 1
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def unfinished_size(text: Text, size: size_t) -> size_t:
    back: size_t
    for back in range(1, min(size, 3) + 1):
        lead: Text = text + size - back
        if not continues(lead[0]):
            return back if back < char_size(lead[0]) and _sound_size(lead, back) == back else 0
    return 0
