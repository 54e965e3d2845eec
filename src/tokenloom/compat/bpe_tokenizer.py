"""The `BytePairEncoder` of the Rust crate bpe-tokenizer, which gives strings and not ids."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Self

import tokenloom
from tokenloom.engine.cleanup.sentences import mark_sentence, mark_text, split_sentences
from tokenloom.loading import load_definition


class BytePairEncoder:
    """`source` is a .vocab file, or "bpemb-100k", "bpemb-320k" or "bpemb-1m"."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        definition = load_definition(source, preset="bpe-tokenizer")
        self._marked = tokenloom.Tokenizer(replace(definition, cleanup=None))

    @classmethod
    def new_from_file(cls, file_path: str | os.PathLike[str]) -> Self:
        """An encoder for a .vocab file."""
        return cls(file_path)

    @classmethod
    def new_default_small(cls) -> Self:
        """BPEmb's multilingual vocabulary of 100,000 tokens."""
        return cls("bpemb-100k")

    @classmethod
    def new_default_medium(cls) -> Self:
        """BPEmb's multilingual vocabulary of 320,000 tokens."""
        return cls("bpemb-320k")

    @classmethod
    def new_default_large(cls) -> Self:
        """BPEmb's multilingual vocabulary of a million tokens."""
        return cls("bpemb-1m")

    def tokenize(self, text: str) -> list[str]:
        """The tokens of all sentences, each sentence between `<s>` and `</s>`."""
        return self._marked.pieces(mark_text(text))

    def tokenize_sentences(self, text: str) -> list[list[str]]:
        """The tokens of each sentence."""
        return list(self._sentences(text))

    def tokenize_iter(self, text: str) -> Iterator[str]:
        """A sentence is tokenized only when its first token is asked for."""
        return chain.from_iterable(self._sentences(text))

    def tokenize_sentences_iter(self, text: str) -> Iterator[Iterator[str]]:
        """As `tokenize_sentences`, one sentence at a time."""
        return map(iter, self._sentences(text))

    def _sentences(self, text: str) -> Iterator[list[str]]:
        return map(self._marked.pieces, map(mark_sentence, split_sentences(text)))
