"""The public object. Each feature beyond encoding lives in a module that loads on first use."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from tokenloom.chunking import Chunk, chunk, truncate
from tokenloom.definition import AddedToken, Definition
from tokenloom.engine.assembly import Engine
from tokenloom.features import Features
from tokenloom.kernels.calls.core import Core

if TYPE_CHECKING:
    from tokenloom.chat import Chat

Specials = bool | Collection[str]


class Tokenizer(Core):
    """Text to ids and back, by one `Definition`.

    A tokenizer never changes once built. It can be shared by threads, pickled, and used after
    `fork`. The shortest calls, such as `encode` and `decode`, are inherited, compiled.
    """

    engine: Engine
    _features: Features

    def __init__(self, definition: Definition) -> None:
        super().__init__(Features(Engine(definition)))

    def __reduce__(self) -> tuple[type[Tokenizer], tuple[Definition]]:
        return type(self), (self.definition,)

    def __repr__(self) -> str:
        return f"<Tokenizer: {type(self.definition.model).__name__}, {self.vocab_size:,} ids>"

    @property
    def definition(self) -> Definition:
        """The whole tokenizer as frozen plain data."""
        return self.engine.definition

    @property
    def special_tokens(self) -> Mapping[str, int]:
        """The id of each special token, by its content."""
        return MappingProxyType(self.engine.special_ids)

    def decode_batch(
        self, rows: Iterable[Iterable[int]], *, skip_special_tokens: Specials = False
    ) -> list[str]:
        """The text of each row of a `Batch`, a two-dimensional array or a list of lists."""
        return self.engine.decoder.decode_batch(rows, skip_special_tokens)

    def truncate(self, text: str, max_tokens: int, *, add_special_tokens: bool = True) -> str:
        """A start of `text`, as long as will go, for which `count` is at most `max_tokens`."""
        return truncate(self.engine, text, max_tokens, add_special_tokens)

    def chunk(
        self, text: str, max_tokens: int, *, overlap: int = 0, add_special_tokens: bool = True
    ) -> list[Chunk]:
        """Slices that cover `text`, each of at most `max_tokens` when encoded on its own.

        A slice ends at a paragraph if it can, else at a sentence, a line or a word. It starts
        with up to `overlap` tokens of the slice before it.
        """
        return chunk(self.engine, text, max_tokens, overlap, add_special_tokens)

    def encode_chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        add_generation_prompt: bool = False,
        tools: Sequence[Any] | None = None,
        continue_final_message: bool = False,
        template: str | None = None,
        **variables: Any,
    ) -> Chat:
        """The ids of a conversation, laid out by the model's chat template or by `template`.

        Text in a message, a tool's result or a tool's description never becomes a control token.
        """
        return self._features.chat.encode(
            messages,
            add_generation_prompt=add_generation_prompt,
            tools=tools,
            continue_final_message=continue_final_message,
            template=template,
            variables=variables,
        )

    def sample(
        self,
        text: str | bytes,
        *,
        dropout: float | None = None,
        alpha: float | None = None,
        nbest: int | None = None,
        seed: int | None = None,
        add_special_tokens: bool = True,
        parse_special_tokens: Specials = False,
    ) -> list[int]:
        """A random encoding, for training: BPE with `dropout`, or Unigram smoothed by `alpha`."""
        sampling = self._features.sampling
        return sampling.sample(
            text, dropout, alpha, nbest, seed, add_special_tokens, parse_special_tokens
        )

    def nbest(
        self,
        text: str | bytes,
        n: int,
        *,
        add_special_tokens: bool = True,
        parse_special_tokens: Specials = False,
    ) -> list[list[int]]:
        """Unigram's `n` likeliest encodings, best first."""
        return self._features.sampling.nbest(text, n, add_special_tokens, parse_special_tokens)

    def with_tokens(
        self, tokens: Iterable[str | AddedToken], *, special: bool = False
    ) -> Tokenizer:
        """A new tokenizer with these added tokens, at the ids that tokenizers would give them."""
        from tokenloom.editing import with_tokens

        definition = with_tokens(self.engine, tokens, special=special)
        tokenizer = Tokenizer.__new__(Tokenizer)
        Core.__init__(tokenizer, Features(Engine(definition, like=self.engine)))
        return tokenizer

    def save(self, path: str | os.PathLike[str], *, lossy: bool = False) -> None:
        """Write a .loom, .json, .model or .tiktoken file, whole or not at all.

        A format that would change ids is refused, with the reason, unless `lossy` is True.
        """
        from tokenloom.saving import save

        save(self.definition, path, lossy=lossy)
