"""OpenAI CLIP's `SimpleTokenizer` and `tokenize`, and instant-clip-tokenizer's `Tokenizer`.

As in those libraries, a marker that is spelled out in the text gives the marker's id.
"""

import copyreg
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property
from operator import index
from typing import TYPE_CHECKING, Any, Self

import tokenloom
from tokenloom import sources
from tokenloom.definition import Definition
from tokenloom.definition.alphabet import BYTE_ALPHABET, read_bytes
from tokenloom.errors import ArgumentError, NotFoundError, TokenloomError
from tokenloom.formats import File, Options, clip
from tokenloom.kernels.calls.clip import PaddedEncoder

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Source = str | os.PathLike[str]
Texts = str | Iterable[str]


class TooLongError(TokenloomError, RuntimeError):
    """A text does not fit the context length."""


class _ClipTokenizer(PaddedEncoder):
    def _load(self, source: Source, preset: str, vocab_size: int = clip.VOCAB_SIZE) -> None:
        name, path, _, _ = sources.locate(source)
        if path is None:
            raise NotFoundError(f"{name}: expected a file such as bpe_simple_vocab_16e6.txt.gz")
        self.__setstate__(clip.read(File(path, None, name), Options(preset=preset), vocab_size))

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.tokenizer.definition  # type: ignore[attr-defined]

    def __setstate__(self, definition: Definition) -> None:
        self.tokenizer = tokenloom.Tokenizer(definition)
        self._bind(self.tokenizer.engine.encoder(True))

    def decode(self, tokens: Iterable[int]) -> str:
        """The text of the ids, with a space after each word."""
        # The second step is for a `</w>` that several tokens spell.
        return self.tokenizer.decode(tokens).replace("</w>", " ")

    def _rows(self, texts: Texts, length: int, shortest: int, dtype: Any, may_cut: bool) -> Any:
        if index(length) < shortest:
            raise ArgumentError(f"context_length is less than {shortest}")
        if type(texts) is not list:
            texts = [texts] if isinstance(texts, str) else list(texts)
        rows = _numpy().zeros((len(texts), length), dtype)
        if (row := self._fill(texts, rows, may_cut)) >= 0:
            raise TooLongError(f"Input {texts[row]} is too long for context length {length}")
        return rows


class SimpleTokenizer(_ClipTokenizer):
    """By default, the published vocabulary, which is downloaded once."""

    def __init__(self, bpe_path: Source = "clip") -> None:
        self._load(bpe_path, "openai")

    def tokenize(
        self, texts: Texts, context_length: int = 77, truncate: bool = False
    ) -> "NDArray[np.int32]":
        """A row for each text: the start marker, its ids, the end marker, then zeros."""
        return self._rows(texts, context_length, 1, "i", truncate)  # type: ignore[no-any-return]

    def bpe(self, token: str) -> str:
        """The pieces of one word, which is spelled in the byte alphabet, with spaces between."""
        if token in clip.OPENAI_MARKERS:
            return token
        if not (word := read_bytes(token)):
            raise ArgumentError(f"{token!r} is not a word in the byte alphabet")
        return " ".join(self._words.pieces(word, add_special_tokens=False))

    @cached_property
    def _words(self) -> "tokenloom.Tokenizer":
        bare = replace(self.tokenizer.definition, normalizers=(), splitters=(), cleanup=None)
        return tokenloom.Tokenizer(bare)

    @cached_property
    def decoder(self) -> dict[int, str]:
        """Pieces by id."""
        return {i: self.tokenizer.id_to_token(i) for i in range(self.tokenizer.vocab_size)}

    @cached_property
    def encoder(self) -> dict[str, int]:
        """Ids by piece."""
        return {piece: token_id for token_id, piece in self.decoder.items()}

    @cached_property
    def byte_encoder(self) -> dict[int, str]:
        """The character that spells each byte."""
        return dict(sorted(enumerate(BYTE_ALPHABET), key=lambda entry: entry[1]))

    @cached_property
    def byte_decoder(self) -> dict[str, int]:
        """The byte that each character spells."""
        return {character: byte for byte, character in self.byte_encoder.items()}


class Tokenizer(_ClipTokenizer):
    """instant-clip-tokenizer's, which only lowercases, and cuts long texts without a word."""

    def __init__(self, bpe_path: Source = "clip") -> None:
        self._load(bpe_path, "instant")

    @classmethod
    def load(cls, filename: Source, max_vocabulary_size: int) -> Self:
        """A tokenizer with the first `max_vocabulary_size` tokens of a vocabulary file."""
        if not 514 < index(max_vocabulary_size) < 1 << 16:
            raise ArgumentError("max_vocabulary_size must be from 515 to 65535")
        tokenizer = cls.__new__(cls)
        tokenizer._load(filename, "instant", max_vocabulary_size)
        return tokenizer

    def tokenize_batch(
        self, input: Texts, context_length: int | None = None
    ) -> "NDArray[np.uint16]":
        """A row of `context_length` ids (77 by default) for each text, padded with zeros."""
        length = 77 if context_length is None else context_length
        return self._rows(input, length, 3, "H", True)  # type: ignore[no-any-return]


def tokenize(
    texts: Texts, context_length: int = 77, truncate: bool = False, *, bpe_path: Source = "clip"
) -> "NDArray[np.int32]":
    """As `clip.tokenize`, but a numpy array: `torch.from_numpy` makes it a tensor at no cost."""
    return _shared(os.fspath(bpe_path)).tokenize(texts, context_length, truncate)


_shared = cache(SimpleTokenizer)


@cache
def _numpy() -> Any:
    import numpy

    return numpy
