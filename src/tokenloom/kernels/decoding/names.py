"""How tokens are spelled for people. Each piece is made once, when it is first asked for."""

from operator import index
from typing import Any

import cython
from cython import Py_ssize_t, Py_UCS4, address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    Buffer,
    BufferRef,
    Text,
    U8s,
    U16s,
    append,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.decoding.ids import clamped
from cython.cimports.tokenloom.kernels.decoding.names import str_of_units
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    Tokens,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import write_char

from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.errors import ArgumentTypeError, InvalidTokenError

_ALPHABET = cython.declare(str, BYTE_ALPHABET)
# By code point, its byte or -1.
_BYTES = cython.declare(
    tuple, tuple(map(BYTE_ALPHABET.find, map(chr, range(ord(max(BYTE_ALPHABET)) + 1))))
)


@cython.cclass
class Names:
    """`added` has the added tokens' pieces, and `as_written` the ids of pieces that are no bytes.

    Both come before the model's tokens.
    """

    def __init__(
        self, tokens: Tokens, byte_level: bool, added: dict[int, str], as_written: dict[str, int]
    ) -> None:
        self.tokens, self.byte_level, self.added, self.found = tokens, byte_level, added, as_written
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
            return self.search(piece)
        token = self.found.get(piece)
        if token is None:
            token = self.search(piece)
            if token is not None:
                self.found[piece] = token
        return token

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
        room: bytearray = bytearray(2 * size)
        units: U16s = cast(U16s, cast(U8s, room))
        i: size_t
        for i in range(size):
            character: Py_UCS4 = _ALPHABET[text[i]]
            units[i] = cast(u32, character)
        return str_of_units(2, units, size)

    @cython.cfunc
    def search(self, piece: Any) -> Any:
        if not isinstance(piece, (str, bytes)):
            raise ArgumentTypeError(f"a piece must be str or bytes, not {type(piece).__name__}")
        data: Buffer = Buffer(cython.NULL, 0, 0)
        token: u32 = NO_TOKEN
        try:
            if self.read(piece, address(data)):
                token = find_token(address(self.tokens.table), data.data, data.size)
        finally:
            release(address(data))
        return None if token == NO_TOKEN else token

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def read(self, piece: Any, out: BufferRef) -> cython.bint:
        """Put the piece's bytes in `out`. False if they can be no token's."""
        text: str | None = None if isinstance(piece, bytes) else cast(str, piece)
        size: size_t = len(cast(bytes, piece)) if text is None else len(text)
        if size > self.tokens.table.longest:
            return False
        if not reserve(out, 4 * size):
            raise MemoryError
        if text is None:
            return append(out, cast(Text, cast(bytes, piece)), size)
        character: Py_UCS4
        for character in text:
            code: u32 = cast(u32, character)
            if not self.byte_level:
                out.size += write_char(out.data + out.size, code)
            elif code < len(_BYTES) and (byte := _BYTES[code]) >= 0:
                out.data[out.size] = byte
                out.size += 1
            else:
                return False
        return True
