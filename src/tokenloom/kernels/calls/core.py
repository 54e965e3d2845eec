"""The calls of `Tokenizer` that are so short that a Python frame would show in their time."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import cython
from cython.cimports.tokenloom.kernels.decoding.decoder import Decoder
from cython.cimports.tokenloom.kernels.decoding.names import Names
from cython.cimports.tokenloom.kernels.encoding.encoder import PART, Encoder

from tokenloom.errors import ArgumentError


@cython.cclass
class Core:
    def __init__(self, engine: Any) -> None:
        if self.engine is not None:
            raise TypeError("a Tokenizer never changes once built")
        self.plain = engine.encoder(False)
        self.id_count, self.role_ids = engine.id_count, dict(engine.definition.roles)
        self.engine = engine

    @property
    def vocab_size(self) -> int:
        """One more than the highest id, added tokens included."""
        return self.id_count

    @property
    def roles(self) -> Mapping[str, int]:
        """The ids that the vocabulary names as bos, eos, unk, pad, sep, cls or mask."""
        return self.role_ids.copy()

    @cython.annotation_typing(False)
    def token_to_id(self, piece: str | bytes) -> int | None:
        """The id of a piece as `pieces` spells it, or of a token's raw bytes; else None."""
        return self.names().find(piece)

    @cython.annotation_typing(False)
    def id_to_token(self, token_id: int) -> str:
        """The piece of an id. A byte-level token is spelled in GPT-2's alphabet, as in "Ġthe"."""
        return self.names().name_checked(token_id)

    @cython.annotation_typing(False)
    def pieces(
        self,
        text: str | bytes,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
    ) -> list[str]:
        """The piece of each id that `encode` gives."""
        ids = self.encoder_for(parse_special_tokens).to_list(text, add_special_tokens)
        return self.names().rename(ids)

    @cython.annotation_typing(False)
    def encode(
        self,
        text: str | bytes,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
    ) -> list[int]:
        """The ids of `text`.

        `add_special_tokens` adds the template's tokens, such as `[CLS]`. A special token that is
        spelled out in the text stays text, unless `parse_special_tokens` is True or lists it.
        """
        return self.encoder_for(parse_special_tokens).to_list(text, add_special_tokens)

    @cython.annotation_typing(False)
    def count(
        self,
        text: str | bytes,
        *,
        limit: int | None = None,
        add_special_tokens: bool = True,
        parse_special_tokens: bool | Collection[str] = False,
    ) -> int:
        """The number of ids that `encode` gives. Past `limit` it stops, and returns `limit + 1`."""
        encoder = cython.declare(Encoder, self.encoder_for(parse_special_tokens))
        if limit is None:
            return encoder.count(text, add_special_tokens)
        if limit < 0:
            raise ArgumentError(f"limit must be 0 or more, not {limit}")
        is_long = type(text) is str and len(cython.cast(str, text)) > PART
        if is_long and self.engine.is_surely_over(text, limit):
            return limit + 1
        return min(encoder.count(text, add_special_tokens, min(limit, 1 << 62)), limit + 1)

    @cython.annotation_typing(False)
    def decode(
        self, ids: Iterable[int], *, skip_special_tokens: bool | Collection[str] = False
    ) -> str:
        """The text of `ids`. Bytes that are not UTF-8 become U+FFFD.

        `skip_special_tokens=True` drops what the vocabulary's own library drops. It may also be a
        set of the kinds "control", "unknown" and "priority".
        """
        return self.decoder().decode(ids, skip_special_tokens)

    @cython.annotation_typing(False)
    def decode_bytes(
        self, ids: Iterable[int], *, skip_special_tokens: bool | Collection[str] = False
    ) -> bytes:
        """As `decode`, but the raw bytes, which may end inside a character."""
        return self.decoder().decode_bytes(ids, skip_special_tokens)

    @cython.cfunc
    def encoder_for(self, parse_special_tokens: object) -> Encoder:
        if parse_special_tokens is False and self.plain is not None:
            return self.plain
        if parse_special_tokens is not True:
            return self.engine.encoder(parse_special_tokens)
        if self.parsing is None:
            encoder = self.engine.encoder(True)
            with cython.critical_section(self):  # set once, as it is read without the lock
                if self.parsing is None:
                    self.parsing = encoder
        return self.parsing

    @cython.cfunc
    def decoder(self) -> Decoder:
        if self.built_decoder is None:
            decoder = self.engine.decoder
            with cython.critical_section(self):
                if self.built_decoder is None:
                    self.built_decoder = decoder
        return self.built_decoder

    @cython.cfunc
    def names(self) -> Names:
        if self.built_names is None:
            names = self.engine.names
            with cython.critical_section(self):  # set once, as it is read without the lock
                if self.built_names is None:
                    self.built_names = names
        return self.built_names
