"""The calls of `compat.tiktoken.Encoding` in whose time a Python frame would show."""

from collections.abc import Collection, Iterable, Set
from typing import Any, Literal

import cython
from cython import address, cast
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import NO_TOKEN, Text, u8, u32
from cython.cimports.tokenloom.kernels.calls.small import is_small
from cython.cimports.tokenloom.kernels.decoding.ids import clamped
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder
from cython.cimports.tokenloom.kernels.tokens import (
    NORMAL,
    Tokens,
    TokenTableRef,
    find_token,
    token_size,
    token_text,
)

from tokenloom.errors import ArgumentTypeError


@cython.cclass
@cython.annotation_typing(False)
class Screen:
    """A text without `_telltale` holds no special token. Others go to `_encode_checked`.

    A token that is not a ranked one goes to `decode_bytes` or to `_find_other`.
    """

    _plain = cython.declare(Encoder, visibility="public")
    _ranked = cython.declare(Tokens, visibility="public")
    _special_token_values = cython.declare(set, visibility="public")
    _telltale = cython.declare(str, visibility="public")

    def encode(
        self,
        text: str,
        *,
        allowed_special: Literal["all"] | Set[str] = frozenset(),
        disallowed_special: Literal["all"] | Collection[str] = "all",
    ) -> list[int]:
        """Raises if the text spells a disallowed token: by default, any special one not allowed."""
        usual = disallowed_special == "all" or not disallowed_special
        if usual and type(text) is str and self._telltale not in cython.cast(str, text):
            return self._plain.to_list(text, False)
        subclass: Any = self
        return subclass._encode_checked(text, allowed_special, disallowed_special)

    def encode_ordinary(self, text: str) -> list[int]:
        """The ids of `text`, in which special tokens are plain text."""
        if not isinstance(text, str) or self._plain is None:
            raise ArgumentTypeError(f"a text must be a str, not {type(text).__name__}")
        return self._plain.to_list(text, False)

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        """The id of a token, special or not. Raises `KeyError` if there is none."""
        data = text_or_bytes.encode() if isinstance(text_or_bytes, str) else text_or_bytes
        if type(data) is bytes and (token := self.find_ranked(data)) != NO_TOKEN:
            return token
        subclass: Any = self
        return subclass._find_other(data)

    def decode_single_token_bytes(self, token: int) -> bytes:
        """The bytes of one id."""
        return self.bytes_of(token)

    def decode_tokens_bytes(self, tokens: Iterable[int]) -> list[bytes]:
        """The bytes of each id."""
        return [self.bytes_of(token) for token in tokens]

    def is_special_token(self, token: int) -> bool:
        """Whether this is the id of a special token."""
        return token in self._special_token_values

    def _encode_few(self, texts: Any, threads: Any) -> Any:
        """The ids of a small batch that can hold no special token. For any other, None."""
        if not (threads is None or threads > 0) or not is_small(texts) or self._plain is None:
            return None
        for text in texts:
            if self._telltale in cast(str, text):
                return None
        return [self._plain.to_list(text, False) for text in texts]

    @cython.cfunc
    @cython.annotation_typing(True)
    @cython.exceptval(check=False)
    def find_ranked(self, data: bytes) -> u32:
        """NO_TOKEN also for a long token, which is left to `_find_other`."""
        padded = cython.declare(u8[128])
        if len(data) > 112 or self._ranked is None:
            return NO_TOKEN
        memcpy(padded, cast(Text, data), len(data))
        return find_token(address(self._ranked.table), padded, len(data))

    @cython.cfunc
    @cython.annotation_typing(True)
    def bytes_of(self, given: object) -> Any:
        if type(given) is int and self._ranked is not None:
            table: TokenTableRef = address(self._ranked.table)
            token: u32 = clamped(given, table.count)
            if token < table.count and table.kinds[token] == NORMAL:
                return cast(cython.p_char, token_text(table, token))[: token_size(table, token)]
        subclass: Any = self
        return subclass.decode_bytes([given])
