"""JSON as Python's `json` reads it: RFC 8259, and NaN and Infinity. The last equal key wins."""

import cython
from cython import bint, cast, size_t
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.tokenloom.kernels.base import Text, U8s, u8, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load64, lowest_bit
from cython.cimports.tokenloom.kernels.texts.json_row import (
    BROKEN_JSON,
    FIELD_MISSING,
    FIELD_NOT_A_STRING,
    FIELD_NULL,
    NO_FAULT,
    NOT_AN_OBJECT,
    TOO_DEEP,
    Chars,
    Fault,
    JsonRowRef,
)
from cython.cimports.tokenloom.kernels.utf8 import write_char

# The byte that each one-letter escape stands for, or 0.
ESCAPED = cython.declare(u8[256])
for _letter, _byte in zip(b'"\\/bfnrt', b'"\\/\b\f\n\r\t', strict=True):
    ESCAPED[_letter] = _byte
NOT_HEX = cython.declare(u32, 0x10000)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_json_row(row: JsonRowRef) -> Fault:
    row.out_size, row.found = 0, FIELD_MISSING
    is_object: bint = _peek(row) == ord("{")
    fault: Fault = _skip_value(row, True)
    if fault:
        return fault
    if _peek(row) != ord("\n"):
        return BROKEN_JSON
    return row.found if is_object else NOT_AN_OBJECT


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _peek(row: JsonRowRef) -> u8:
    """Skip blanks."""
    while row.at[0] == ord(" ") or row.at[0] == ord("\t") or row.at[0] == ord("\r"):
        row.at += 1
    return row.at[0]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _take(row: JsonRowRef, word: Chars, size: size_t) -> bint:
    if memcmp(row.at, word, size):
        return False
    row.at += size
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_value(row: JsonRowRef, is_root: bint) -> Fault:
    first: u8 = _peek(row)
    if first == ord('"'):
        return NO_FAULT if _read_string(row, row.out + row.out_size) else BROKEN_JSON
    if first != ord("{") and first != ord("["):
        return NO_FAULT if _skip_word(row) or _skip_number(row) else BROKEN_JSON
    if not row.levels_left:
        return TOO_DEEP
    row.levels_left -= 1
    row.at += 1
    closer: u8 = ord("}") if first == ord("{") else ord("]")
    more: bint = _peek(row) != closer
    while more:
        fault: Fault = _read_member(row, is_root) if first == ord("{") else _skip_value(row, False)
        if fault:
            return fault
        more = _peek(row) == ord(",")
        row.at += more
    if row.at[0] != closer:
        return BROKEN_JSON
    row.at += 1
    row.levels_left += 1
    return NO_FAULT


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_member(row: JsonRowRef, in_root: bint) -> Fault:
    key: U8s = row.out + row.out_size
    end: U8s = _read_string(row, key) if _peek(row) == ord('"') else cython.NULL
    if not end or _peek(row) != ord(":"):
        return BROKEN_JSON
    row.at += 1
    if not in_root or end != key + row.field_size or memcmp(key, row.field, row.field_size):
        return _skip_value(row, False)
    if _peek(row) != ord('"'):
        row.found = FIELD_NULL if row.at[0] == ord("n") else FIELD_NOT_A_STRING
        return _skip_value(row, False)
    end = _read_string(row, row.out)
    if not end:
        return BROKEN_JSON
    row.out_size, row.found = end - row.out, NO_FAULT
    return NO_FAULT


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_word(row: JsonRowRef) -> bint:
    return (
        _take(row, b"null", 4)
        or _take(row, b"true", 4)
        or _take(row, b"false", 5)
        or _take(row, b"NaN", 3)
        or _take(row, b"Infinity", 8)
        or _take(row, b"-Infinity", 9)
    )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _skip_number(row: JsonRowRef) -> bint:
    _take(row, b"-", 1)
    if not _take(row, b"0", 1) and not _skip_digits(row):
        return False
    if _take(row, b".", 1) and not _skip_digits(row):
        return False
    if _take(row, b"e", 1) or _take(row, b"E", 1):
        row.at += row.at[0] == ord("+") or row.at[0] == ord("-")
        return _skip_digits(row)
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_digits(row: JsonRowRef) -> bint:
    start: Text = row.at
    while cast(u8, row.at[0] - ord("0")) < 10:
        row.at += 1
    return row.at > start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _read_string(row: JsonRowRef, out: U8s) -> U8s:
    """Unescape the string at the cursor, and return the end of the output, or NULL."""
    # Code has an escape every few bytes. Finding a window's stops at once, and always copying a
    # whole window, leaves one hard branch a window and not one an escape.
    at: Text = row.at + 1
    while True:
        window: Text = at
        stops: u64 = _stops(window)
        while stops:
            stop: Text = window + lowest_bit(stops)
            memcpy(out, at, 64)
            out += stop - at
            at = stop
            if at[0] != ord("\\"):
                row.at = at + (at[0] == ord('"'))
                return out if at[0] == ord('"') else cython.NULL
            if ESCAPED[at[1]]:
                out[0] = ESCAPED[at[1]]
                at += 2
                out += 1
                stops &= ~(cast(u64, 3) << lowest_bit(stops))
                continue
            code: u32 = _escaped_unit(at)
            if code >= NOT_HEX:
                row.at = at
                return cython.NULL
            at += 6
            stops &= stops - 1
            if code >> 10 == 0x36 and _escaped_unit(at) >> 10 == 0x37:
                code = 0x10000 + ((code & 0x3FF) << 10 | _escaped_unit(at) & 0x3FF)
                at += 6
                stops &= stops - 1
            out += write_char(out, 0xFFFD if code >> 11 == 0x1B else code)
        if at < window + 64:
            memcpy(out, at, 64)
            out += window + 64 - at
            at = window + 64


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _stops(window: Text) -> u64:
    """A bit for each quote, backslash and control byte among 64 bytes."""
    is_stop = cython.declare(u8[64])
    i: size_t
    for i in range(64):
        # With bit 1 flipped, the control bytes and the quote are the bytes below 0x21.
        is_stop[i] = (cast(u8, window[i] ^ 2) < 0x21) | (window[i] == ord("\\"))
    stops: u64 = 0
    for i in range(0, 64, 8):
        stops |= load64(is_stop + i) * cast(u64, 0x0102040810204080) >> 56 << i
    return stops


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _escaped_unit(at: Text) -> u32:
    """The value of `\\uXXXX`, or at least NOT_HEX."""
    code: u32 = 0
    wrong: bint = (at[0] != ord("\\")) | (at[1] != ord("u"))
    i: size_t
    for i in range(2, 6):
        wrong |= (cast(u8, at[i] - ord("0")) > 9) & (cast(u8, (at[i] | 0x20) - ord("a")) > 5)
        code = code << 4 | (at[i] & 15) + 9 * (at[i] >> 6)
    return NOT_HEX if wrong else code
