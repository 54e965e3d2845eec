"""Finds one cut in a user's text, where it lies, so that the text can be taken a part at a time."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcmp
from cython.cimports.tokenloom.kernels.base import Text, U16s, U32s, u32
from cython.cimports.tokenloom.kernels.encoding.scan import ASTRAL, EDGE_KIND, CutTableRef
from cython.cimports.tokenloom.kernels.encoding.source import UCS2, UCS4, UNCHECKED_UTF8, SourceRef
from cython.cimports.tokenloom.kernels.repeats import PERIOD, past_repeats
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

# A part ends inside a number only where so many digits follow.
LONG_NUMBER = 1024
_LONG_NUMBER = cython.declare(size_t, LONG_NUMBER)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def end_of_part(table: CutTableRef, source: SourceRef, start: size_t, at: size_t) -> size_t:
    if table.digit_group and at + _LONG_NUMBER < source.length:
        first: size_t = _start_of_number(source, at, at + _LONG_NUMBER)
        if first == at:
            first = _start_of_number(source, start, at)
            if first == start or _unit_at(source, first - 1) < 0x80:
                return at + table.digit_group - (at - first) % table.digit_group
    return next_cut(table, source, at)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _start_of_number(source: SourceRef, first: size_t, end: size_t) -> size_t:
    """Where the ASCII digits before `end` start, but no sooner than `first`."""
    unit: size_t = source.form & 7
    while end > first and _unit_at(source, end - 1) - 0x30 < 10:
        end -= 1
        here: Text = source.data + unit * end
        while end - first >= 256 and not memcmp(here - 256 * unit, here - 255 * unit, 256 * unit):
            end, here = end - 256, here - 256 * unit
    return end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def next_cut(table: CutTableRef, source: SourceRef, at: size_t) -> size_t:
    # The margin lets UTF-8 be read before it is checked.
    while at + 12 < source.length and source.form == UNCHECKED_UTF8 and continues(source.data[at]):
        at += 1
    before: u32 = 0
    first: size_t = at
    unit: size_t = source.form & 7
    while at + 12 < source.length:
        code: u32 = _code_at(source, at)
        step: size_t = char_size(source.data[at]) if source.form == UNCHECKED_UTF8 else 1
        rules: u32 = before & table.after[table.kinds[min(code, ASTRAL)]]
        following: u32 = _code_at(source, at + step)
        if code < 0x80:
            rules &= table.then[table.kinds[min(following, ASTRAL)]]
        # What a surrogate stands for depends on its neighbour.
        if rules and code >> 11 != 0x1B and following >> 11 != 0x1B:
            return at
        before = table.before[table.kinds[min(code, ASTRAL)]] & table.earlier[EDGE_KIND]
        before = 0 if code >> 11 == 0x1B else before
        at += step
        # Text that only repeats what had no cut has none either.
        if at - first > 2 * PERIOD and code == following:
            at = past_repeats(source.data, at * unit, source.length * unit) // unit
    return source.length


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code_at(source: SourceRef, at: size_t) -> u32:
    return read_char(source.data + at) if source.form == UNCHECKED_UTF8 else _unit_at(source, at)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unit_at(source: SourceRef, at: size_t) -> u32:
    if source.form == UCS2:
        return cast(U16s, source.data)[at]
    return cast(U32s, source.data)[at] if source.form == UCS4 else source.data[at]
