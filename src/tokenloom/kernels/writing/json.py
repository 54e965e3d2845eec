"""The big JSON values of a tokenizer.json. The tokens must be UTF-8."""

import cython
from cython import cast, double, size_t
from cython.cimports.libc.math import fabs, isfinite, nextafter, signbit
from cython.cimports.libc.string import memchr, memcmp, memcpy, memmove, memset
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, u8, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load64
from cython.cimports.tokenloom.kernels.reading.json import scale
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    Tokens,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.writing.json import Decimal, DecimalRef
from cython.cimports.tokenloom.kernels.writing.merges import MergeList
from cython.cimports.tokenloom.kernels.writing.output import Output, keep, put_number, room


def write_ids(tokens: Tokens, out: Output) -> None:
    """`{"token": id, ...}`"""
    table: TokenTableRef = cython.address(tokens.table)
    out.add(b"{")
    comma: size_t = 0
    token: u32
    for token in range(table.count):
        if table.kinds[token] != ABSENT:
            at: U8s = room(out, 6 * token_size(table, token) + 16)
            at = _put(_put(at, b", ", 2) - 2 + comma, b'"', 1)
            at = _put(_put_token(at, table, token), b'": ', 3)
            keep(out, put_number(at, token))
            comma = 2
    out.add(b"}")


def write_merges(merges: MergeList, out: Output) -> None:
    """`["a b", ...]`, which alone releases before 0.20 read, or if need be `[["a", "b"], ...]`."""
    table: TokenTableRef = merges.table
    as_lines: cython.bint = _fit_lines(merges)
    out.add(b"[")
    place: size_t
    for place in range(merges.count):
        left: u32 = merges.triples[3 * place]
        right: u32 = merges.triples[3 * place + 1]
        at: U8s = room(out, 6 * (token_size(table, left) + token_size(table, right)) + 16)
        at = _put(at, b", ", 2) if place else at
        if as_lines:
            at = _put(_put_token(_put(at, b'"', 1), table, left), b" ", 1)
            keep(out, _put(_put_token(at, table, right), b'"', 1))
        else:
            at = _put(_put_token(_put(at, b'["', 2), table, left), b'", "', 4)
            keep(out, _put(_put_token(at, table, right), b'"]', 2))
    out.add(b"]")


def write_scores(tokens: Tokens, scores: bytes, out: Output) -> bool:
    """`[["token", score], ...]`. Return whether tokenizers will read every score exactly.

    Raises `OverflowError` if one is not finite.
    """
    table: TokenTableRef = cython.address(tokens.table)
    if len(scores) != 8 * table.count:
        raise ValueError("there must be a score for each id")
    exact: cython.bint = True
    decimal: Decimal = Decimal(0, -1)
    out.add(b"[")
    token: u32
    for token in range(table.count):
        score: double = cast(cython.p_double, cast(Text, scores))[token]
        if not isfinite(score):
            raise OverflowError
        exact &= _find_decimal(fabs(score), cython.address(decimal))
        at: U8s = room(out, 6 * token_size(table, token) + 48)
        at = _put(_put(at, b", ", 2) if token else at, b'["', 2)
        at = _put(_put_token(at, table, token), b'", -', 4) - (not signbit(score))
        keep(out, _put(_put_decimal(at, decimal), b"]", 1))
    out.add(b"]")
    return exact


@cython.cfunc
def _fit_lines(merges: MergeList) -> cython.bint:
    """A line cannot hold another space, and is skipped if it starts "#version"."""
    table: TokenTableRef = merges.table
    has_spaces: cython.bint = memchr(table.data, ord(" "), table.starts[table.count]) != cython.NULL
    place: size_t
    side: size_t
    for place in range(merges.count):
        merge: U32s = merges.triples + 3 * place
        if not memcmp(token_text(table, merge[0]), b"#version", 8):  # noqa: SIM102
            if token_size(table, merge[0]) >= 8:
                return False
        for side in range(2 * has_spaces):
            if memchr(token_text(table, merge[side]), ord(" "), token_size(table, merge[side])):
                return False
    return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put(at: U8s, text: Text, size: size_t) -> U8s:
    memcpy(at, text, size)
    return at + size


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_token(at: U8s, table: TokenTableRef, token: u32) -> U8s:
    text: Text = token_text(table, token)
    size: size_t = token_size(table, token)
    if size <= 16 and not _to_escape(load64(text)) | _to_escape(load64(text + 8)):
        memcpy(at, text, 16)
        return at + size
    hexadecimal: Text = b"0123456789abcdef"
    byte: u8
    for byte in text[:size]:
        if byte < 0x20:
            at = _put(at, b"\\u00", 4)
            at[0] = hexadecimal[byte >> 4]
            at, byte = at + 1, hexadecimal[byte & 15]
        elif byte in b'"\\':
            at = _put(at, b"\\", 1)
        at[0] = byte
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _to_escape(word: u64) -> u64:
    """Not 0 if one of the eight bytes is a control character, a quote or a backslash."""
    ones: u64 = ~cast(u64, 0) // 255
    below: u64 = (word - 0x20 * ones) | ((word ^ 0x22 * ones) - ones) | (word ^ 0x5C * ones) - ones
    return below & ~word & 0x80 * ones


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _find_decimal(score: double, found: DecimalRef) -> cython.bint:
    """Digits from which tokenizers, which rounds twice, gets this score. Failing that, near ones.

    The digits are always a float64 themselves, so a parser that rounds once agrees wherever the
    power of ten is exact.
    """
    if not score:
        found[0] = Decimal(0, -1)
        return True
    # The power of ten of the first digit, or one less.
    magnitude: cython.int = (cast(cython.int, load64(cython.address(score)) >> 52) - 1023) * 1233
    magnitude >>= 12
    if _reads_as(score, scale(score, 14 - magnitude), magnitude - 14, found):
        short: Decimal = found[0]
        while short.digits % 10 == 0 and short.exponent != -1:
            short = Decimal(short.digits // 10, short.exponent + 1)
        if scale(short.digits, short.exponent) == score:
            found[0] = short
        return True
    exponent: cython.int
    for exponent in range(magnitude - 16, magnitude - 19, -1):
        if _reads_as(score, scale(score, -exponent), exponent, found):
            return True
    return _search_decimal(score, magnitude, found)


@cython.cfunc
@cython.exceptval(check=False)
def _search_decimal(score: double, magnitude: cython.int, found: DecimalRef) -> cython.bint:
    """Try every number of digits. `magnitude` is too high for a subnormal score."""
    exponent: cython.int
    for exponent in range(magnitude + 1, magnitude - 36, -1):
        near: double = scale(score, -exponent)
        if (
            _reads_as(score, near, exponent, found)
            or _reads_as(score, nextafter(near, 0), exponent, found)
            or _reads_as(score, nextafter(near, 1e30), exponent, found)
        ):
            return True
    _reads_as(score, scale(score, 16 - magnitude), magnitude - 16, found)
    return False


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _reads_as(
    score: double, digits: double, exponent: cython.int, found: DecimalRef
) -> cython.bint:
    """Round the digits and, if they fit a uint64, put them in `found`."""
    if digits >= 2.0**64:
        return False
    found[0] = Decimal(cast(u64, digits + (0.5 if digits < 2.0**52 else 0)), exponent)
    return scale(found.digits, exponent) == score


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _put_decimal(at: U8s, decimal: Decimal) -> U8s:
    end: U8s = put_number(at, decimal.digits)
    if not -24 < decimal.exponent < 0:
        end = _put(end, b"e-", 2) - (decimal.exponent >= 0)
        return put_number(end, abs(decimal.exponent))
    places: cython.int = -decimal.exponent
    if end - at <= places:
        zeros: size_t = places + 1 - (end - at)
        memmove(at + zeros, at, 24)
        memset(at, ord("0"), zeros)
        end += zeros
    fraction = cython.declare(u8[24])
    memcpy(fraction, end - places, 24)
    _put(_put(end - places, b".", 1), fraction, 24)
    return end + 1
