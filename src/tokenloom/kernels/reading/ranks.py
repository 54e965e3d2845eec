"""Lines of a base64 token and its rank."""

import cython
from cython import size_t
from cython.cimports.tokenloom.kernels.base import Text, U8s, u8, u32, u64
from cython.cimports.tokenloom.kernels.reading.entries import Entries

from tokenloom.kernels.reading.entries import EntryError

_DIGITS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_VALUES = bytes(_DIGITS.find(byte) & 0xFF for byte in range(256))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _skip_blanks(at: Text) -> Text:
    while at[0] in b" \t\v\f":
        at += 1
    return at


def read_ranks(data: bytes) -> Entries:
    """An entry's position is its line number. Blank lines are skipped."""
    # Every loop stops at the NUL that follows any `bytes`.
    entries: Entries = Entries(len(data))
    table: bytes = _VALUES
    values: Text = table
    at: Text = data
    end: Text = at + len(data)
    line: size_t = 1
    while (at := _skip_blanks(at)) < end:
        if at[0] in b"\r\n":
            at += 2 if at[0] == ord("\r") and at[1] == ord("\n") else 1
            line += 1
            continue
        out: U8s = entries.tail()
        first: Text = at
        size: size_t = 0
        bits: u32 = 0
        held: u32 = 0
        while values[at[0]] < 64:
            bits = bits << 6 | values[at[0]]
            held += 6
            out[size] = cython.cast(u8, bits >> ((held - 8) & 7))
            size += held >> 3
            held &= 7
            at += 1
        digits: size_t = at - first
        while at[0] == ord("="):
            at += 1
        if digits % 4 == 1 or cython.cast(size_t, at - first) < ((digits + 3) & ~3):
            raise EntryError(line, "the token is not base64")
        first = _skip_blanks(at)
        if first == at or not ord("0") <= first[0] <= ord("9"):
            raise EntryError(line, "expected a base64 token, a space and a rank")
        at = first
        rank: u64 = 0
        while ord("0") <= at[0] <= ord("9"):
            rank = min(10 * rank + at[0] - ord("0"), cython.cast(u64, 0x7FFFFFFF))
            at += 1
        at = _skip_blanks(at)
        if at < end and at[0] not in b"\r\n":
            raise EntryError(line, "expected the line to end after the rank")
        entries.add(rank, size, line)
    return entries
