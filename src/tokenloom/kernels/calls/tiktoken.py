"""The calls of `compat.tiktoken.Encoding` in whose time a Python frame would show."""

from collections.abc import Collection, Set
from typing import Any, Literal

import cython
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder

from tokenloom.errors import ArgumentTypeError


@cython.cclass
class Screen:
    """A text without `_telltale` holds no special token. Others go to `_encode_checked`."""

    _plain = cython.declare(Encoder, visibility="public")
    _telltale = cython.declare(str, visibility="public")

    @cython.annotation_typing(False)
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

    @cython.annotation_typing(False)
    def encode_ordinary(self, text: str) -> list[int]:
        if not isinstance(text, str) or self._plain is None:
            raise ArgumentTypeError(f"a text must be a str, not {type(text).__name__}")
        return self._plain.to_list(text, False)
