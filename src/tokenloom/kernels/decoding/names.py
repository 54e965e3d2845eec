"""How tokens are spelled for people. Each piece is made once, when it is first asked for."""

from operator import index
from typing import Any

import cython
from cython import Py_ssize_t, Py_UCS4, address, cast, size_t
from cython.cimports.tokenloom.kernels.base import NO_TOKEN, Text, U8s, u8, u16, u32
from cython.cimports.tokenloom.kernels.decoding.ids import clamped
from cython.cimports.tokenloom.kernels.decoding.names import (
    SHORT_PIECE,
    ByCode,
    ShortRoom,
    new_str,
    set_char,
)
from cython.cimports.tokenloom.kernels.encoding.source import PyUnicode_DATA, PyUnicode_KIND
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    Tokens,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import write_char

from tokenloom.definition.alphabet import BYTE_ALPHABET, BYTE_BY_CODE
from tokenloom.errors import ArgumentTypeError, InvalidTokenError

# GPT-2's alphabet: each byte's code point, and each code point's byte or -1.
_CODES = cython.declare(u16[256], list(map(ord, BYTE_ALPHABET)))
_BYTES = cython.declare(ByCode, BYTE_BY_CODE)


@cython.final
@cython.cclass
class Names:
    """`added` has the added tokens' pieces, and `as_written` the ids of pieces that are no bytes.

    Both come before the model's tokens.
    """

    def __init__(
        self, tokens: Tokens, byte_level: bool, added: dict[int, str], as_written: dict[str, int]
    ) -> None:
        self.tokens, self.byte_level = tokens, byte_level
        self.added, self.as_written = added, as_written
        for piece in filter(None, as_written):
            self.openers[ord(piece[0]) & 0xFF] = True
        spelled: list[Any] = [None] * tokens.table.count
        for token, piece in added.items():
            if 0 <= token < len(spelled):
                spelled[token] = piece
        self.spelled = spelled

    def __getitem__(self, token: Any) -> str:
        return self.name_checked(token)

    @cython.cfunc
    def name(self, token: u32) -> str:
        if token >= self.tokens.table.count:
            if token not in self.added:
                raise InvalidTokenError(token)
            return self.added[token]
        piece = self.spelled[token]
        if piece is None:
            piece = self.spell(token)
            with cython.critical_section(self.spelled):  # set once, as it is read without the lock
                if self.spelled[token] is None:
                    self.spelled[token] = piece
        return cast(str, piece)

    @cython.cfunc
    def name_checked(self, token: Any) -> str:
        number: u32 = clamped(token, NO_TOKEN)
        if number == NO_TOKEN:
            raise InvalidTokenError(index(token))
        return self.name(number)

    @cython.ccall
    def rename(self, ids: list) -> list:  # type: ignore[type-arg]
        i: Py_ssize_t
        for i in range(len(ids)):
            ids[i] = self.name_checked(ids[i])
        return ids

    @cython.ccall
    def find(self, piece: object) -> Any:
        """The id of a piece, or of a token's raw bytes; else None."""
        if not isinstance(piece, str):
            if not isinstance(piece, bytes):
                raise ArgumentTypeError(f"a piece must be str or bytes, not {type(piece).__name__}")
            return self.tokens.find(bytes(piece))
        size: size_t = len(cast(str, piece))
        if not size or self.openers[cast(u8, ord(cast(str, piece)[0]))]:  # noqa: SIM102
            if (written := self.as_written.get(piece)) is not None:
                return written
        short = cython.declare(ShortRoom)
        token: u32 = NO_TOKEN
        if size <= SHORT_PIECE:
            token = self.search(cast(str, piece), short)
        elif size <= self.tokens.table.longest:
            room: bytearray = bytearray(4 * size + 16)
            token = self.search(cast(str, piece), room)
        return None if token == NO_TOKEN else token

    def find_all(self, pieces: list[Any]) -> Any:
        """The ids of a list of `str`, or None unless each has one."""
        ids: list[Any] = []
        for piece in pieces:
            token = self.find(piece) if type(piece) is str else None
            if token is None:
                return None
            ids.append(token)
        return ids

    @cython.cfunc
    def spell(self, token: u32) -> str:
        if self.tokens.table.kinds[token] == ABSENT:
            raise InvalidTokenError(token)
        text: Text = token_text(address(self.tokens.table), token)
        size: size_t = token_size(address(self.tokens.table), token)
        if not self.byte_level or self.tokens.table.kinds[token] == LITERAL:
            return cast(cython.p_char, text)[:size].decode("utf-8", "replace")
        widest: u32 = 0
        i: size_t
        for i in range(size):
            widest |= _CODES[text[i]]
        piece: str = new_str(size, widest)
        for i in range(size):
            set_char(PyUnicode_KIND(piece), PyUnicode_DATA(piece), i, _CODES[text[i]])
        return piece

    @cython.cfunc
    def search(self, piece: str, room: U8s) -> u32:
        """`room` holds four bytes for each character, and 16 more."""
        size: size_t = 0
        character: Py_UCS4
        for character in piece:
            code: u32 = cast(u32, character)
            if not self.byte_level:
                size += write_char(room + size, code)
            elif code < 512 and _BYTES[code] >= 0:
                room[size] = _BYTES[code]
                size += 1
            else:
                return NO_TOKEN
        return find_token(address(self.tokens.table), room, size)
