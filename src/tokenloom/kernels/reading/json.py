"""The big JSON values of a vocabulary file.

Every loop stops at the NUL that follows any `bytes`. An entry's position is its index, from 0.
"""

from array import array

import cython
from cython import cast, double, size_t
from cython.cimports.tokenloom.kernels.base import Text, U8s, u8, u64
from cython.cimports.tokenloom.kernels.reading.entries import Entries
from cython.cimports.tokenloom.kernels.reading.merges import Merges
from cython.cimports.tokenloom.kernels.tokens import Tokens
from cython.cimports.tokenloom.kernels.utf8 import write_char

from tokenloom.definition import Vocabulary
from tokenloom.kernels.reading.entries import EntryError

_POWERS_OF_TEN = cython.declare(double[309], [float(f"1e{n}") for n in range(309)])  # type: ignore
_UNESCAPED = bytes.maketrans(b"bfnrt", b"\b\f\n\r\t")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def scale(value: double, exponent: cython.longlong) -> double:
    while not -308 <= exponent <= 308:
        if not value or value - value != 0:
            return value
        value = value / 1e308 if exponent < 0 else value * 1e308
        exponent += 308 if exponent < 0 else -308
    return value / _POWERS_OF_TEN[-exponent] if exponent < 0 else value * _POWERS_OF_TEN[exponent]


@cython.final
@cython.cclass
class _Cursor:
    at: Text
    position: size_t
    shape: str
    """What an entry looks like, for messages."""

    def __init__(self, data: bytes, shape: str) -> None:
        self.at = data
        self.shape = shape

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def peek(self) -> u8:
        at: Text = self.at
        while at[0] in b" \n\r\t":
            at += 1
        self.at = at
        return at[0]

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def fail(self) -> cython.int:
        raise EntryError(self.position, f"expected {self.shape}")

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def expect(self, mark: u8) -> cython.int:
        if self.peek() != mark:
            self.fail()
        self.at += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def more(self, closer: u8) -> cython.int:
        """Whether another entry follows. If so, move to it."""
        if self.peek() == closer:
            return 0
        if self.position:
            self.expect(ord(","))
        return 1

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def string(self, out: U8s) -> cython.Py_ssize_t:
        """Write the string's bytes, never more than it takes in the file. Return their count."""
        self.expect(ord('"'))
        at: Text = self.at
        size: size_t = 0
        while at[0] != ord('"'):
            if at[0] < 0x20:
                self.fail()
            if at[0] == ord("\\"):
                self.at = at
                size += write_char(out + size, self.escape())
                at = self.at
            else:
                out[size] = at[0]
                size += 1
                at += 1
        self.at = at + 1
        return size

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def skip_value(self) -> cython.int:
        """Move to the comma or brace that ends a member. What is passed is not checked."""
        at: Text = self.at
        depth: size_t = 0
        while at[0] and (depth or at[0] not in b",}]"):
            if at[0] == ord('"'):
                at += 1
                while at[0] and at[0] != ord('"'):
                    at += 2 if at[0] == ord("\\") and at[1] else 1
                at += at[0] != 0
            else:
                depth += (at[0] | 0x20 == ord("{")) - (at[0] | 0x20 == ord("}"))
                at += 1
        self.at = at
        if not at[0]:
            self.fail()
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def escape(self) -> cython.int:
        if self.at[1] in b'"\\/bfnrt':
            letter: u8 = self.at[1]
            self.at += 2
            return _UNESCAPED[letter]
        code: cython.int = self.code_unit()
        if 0xD800 <= code < 0xDC00 and self.at[0] == ord("\\"):
            low: cython.int = self.code_unit()
            if 0xDC00 <= low < 0xE000:
                return 0x10000 + ((code - 0xD800) << 10) + low - 0xDC00
        if 0xD800 <= code < 0xE000:
            raise EntryError(self.position, "a string holds a lone surrogate")
        return code

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def code_unit(self) -> cython.int:
        code: cython.int = 0
        i: size_t
        for i in range(2, 6):
            if self.at[1] != ord("u") or self.at[i] not in b"0123456789abcdefABCDEF":
                raise EntryError(self.position, "a string holds a bad escape")
            code = code << 4 | (self.at[i] & 15) + 9 * (self.at[i] >> 6)
        self.at += 6
        return code

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def at_digit(self) -> cython.bint:
        return ord("0") <= self.at[0] <= ord("9")

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def integer(self) -> cython.int:
        """Values past a billion come out as a billion."""
        if not self.peek() or not self.at_digit():
            self.fail()
        value: u64 = 0
        while self.at_digit():
            value = min(10 * value + self.at[0] - ord("0"), cast(u64, 1000000000))
            self.at += 1
        return value

    @cython.cfunc
    def number(self) -> double:
        """Round twice, as serde_json does: the digits to a float64, then the scaling."""
        negative: cython.bint = self.peek() == ord("-")
        self.at += negative
        if not self.at_digit():
            self.fail()
        digits: u64 = 0
        exponent: cython.longlong = 0
        fraction: cython.bint = False
        full: cython.bint = False
        while self.at_digit() or (self.at[0] == ord(".") and not fraction):
            if self.at[0] == ord("."):
                fraction, full = True, False
            elif full or digits > (~cast(u64, 0) - (self.at[0] & 15)) // 10:
                full = True
                exponent += not fraction
            else:
                digits = 10 * digits + (self.at[0] & 15)
                exponent -= fraction
            self.at += 1
        if self.at[0] in b"eE":
            smaller: cython.bint = self.at[1] == ord("-")
            self.at += 2 if self.at[1] in b"+-" else 1
            exponent += -self.integer() if smaller else self.integer()
        value: double = scale(digits, exponent)
        if value - value != 0:
            raise EntryError(self.position, "the score is out of range")
        return -value if negative else value


def read_members(data: bytes) -> dict[str, bytes]:
    """An object's members, each still unparsed. Here a position is an offset in bytes."""
    cursor: _Cursor = _Cursor(data, "a whole JSON object: the file is truncated, or is not JSON")
    names: Entries = Entries(len(data))
    members = {}
    try:
        cursor.expect(ord("{"))
        while cursor.more(ord("}")):
            name = names.tail()[: cursor.string(names.tail())].decode(errors="replace")
            cursor.expect(ord(":"))
            cursor.peek()
            start: Text = cursor.at
            cursor.skip_value()
            members[name] = start[: cursor.at - start]
            cursor.position += 1
        cursor.at += 1
        if cursor.peek() or cursor.at != cast(Text, data) + len(data):
            raise EntryError(0, "there is more after the JSON object")
    except EntryError as error:
        raise EntryError(cursor.at - cast(Text, data), error.args[1]) from None
    return members


def read_ids(data: bytes) -> Entries:
    """`{"token": id, ...}`"""
    cursor: _Cursor = _Cursor(data, 'an object of "token": id')
    entries: Entries = Entries(len(data))
    cursor.expect(ord("{"))
    while cursor.more(ord("}")):
        size: size_t = cursor.string(entries.tail())
        cursor.expect(ord(":"))
        token: u64 = cursor.integer()
        if cursor.at[0] in b".eE":
            cursor.fail()
        entries.add(token, size, cursor.position)
        cursor.position += 1
    return entries


def read_scores(data: bytes) -> Vocabulary:
    """`[["token", score], ...]`"""
    cursor: _Cursor = _Cursor(data, 'a list of ["token", score]')
    entries: Entries = Entries(len(data))
    scores = array("d")
    cursor.expect(ord("["))
    while cursor.more(ord("]")):
        cursor.expect(ord("["))
        entries.add(cursor.position, cursor.string(entries.tail()), cursor.position)
        cursor.expect(ord(","))
        scores.append(cursor.number())
        cursor.expect(ord("]"))
        cursor.position += 1
    return entries.vocabulary(scores=scores.tobytes())


def read_merges(data: bytes, tokens: Tokens, prefix_size: size_t) -> bytes:
    """`["a b", ...]` or `[["a", "b"], ...]`. A result lacks the right token's first bytes."""
    cursor: _Cursor = _Cursor(data, 'a list of "left right" or of ["left", "right"]')
    merges: Merges = Merges(tokens, prefix_size, len(data))
    cursor.expect(ord("["))
    while cursor.more(ord("]")):
        if cursor.peek() == ord('"'):
            merges.add_line(cursor.string(merges.text), cursor.position)
        else:
            cursor.expect(ord("["))
            left_size: size_t = cursor.string(merges.text)
            cursor.expect(ord(","))
            right: U8s = merges.text + left_size
            merges.add(left_size, right, cursor.string(right), cursor.position)
            cursor.expect(ord("]"))
        cursor.position += 1
    return merges.result()
