"""Train a tokenizer, or extend one. docs/training.md describes the options."""

import re
import warnings
from collections.abc import Iterable
from typing import Any, cast, get_args

from tokenloom import limits
from tokenloom.definition import BPE, GPT2_PATTERN, Definition, Normalizer, Regex, Unigram
from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.formats.tiktoken import choose_pattern
from tokenloom.tokenizer import Tokenizer
from tokenloom.training.counting import Corpus
from tokenloom.training.drafts import Algorithm, draft_like, new_draft
from tokenloom.training.extension import extend_definition
from tokenloom.training.fresh import fill
from tokenloom.training.growing import next_id
from tokenloom.training.options import Options, check_number, checked_texts
from tokenloom.training.progress import progress_bar


class SmallCorpusWarning(UserWarning):
    """The corpus yielded fewer tokens than were asked for."""


class ExtendedTokenizer(Tokenizer):
    """What `extend` returns. The counts are of its corpus, without the template's tokens."""

    def __init__(self, definition: Definition, tokens_before: int, tokens_after: int) -> None:
        super().__init__(definition)
        self.tokens_before, self.tokens_after = tokens_before, tokens_after

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.definition, self.tokens_before, self.tokens_after)

    @property
    def tokens_saved(self) -> int:
        """How many fewer tokens the corpus takes now."""
        return self.tokens_before - self.tokens_after


def train(
    corpus: Corpus,
    *,
    vocab_size: int,
    algorithm: Algorithm | None = None,
    like: Tokenizer | None = None,
    special_tokens: Iterable[str] = (),
    min_frequency: int = 0,
    longest_token: int | None = None,
    initial_alphabet: Iterable[str] = (),
    pattern: str | Regex | None = None,
    normalization: str | Normalizer | Iterable[str | Normalizer] = (),
    byte_level: bool | None = None,
    byte_fallback: bool | None = None,
    character_coverage: float | None = None,
    field: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Tokenizer:
    """Learn a vocabulary from `corpus`, whose `str` items are texts and `Path` items files.

    By default it is a byte-level BPE that round-trips any text. With `like`, it has that
    tokenizer's algorithm, pipeline, added tokens and template.
    """
    check_number("vocab_size", vocab_size, 1)
    options = Options(min_frequency, longest_token, character_coverage, field, threads, progress)
    if isinstance(special_tokens, str):
        raise ArgumentTypeError("special_tokens takes a list of tokens, not one string")
    specials = checked_texts("special_tokens", special_tokens)
    alphabet = "".join(checked_texts("initial_alphabet", initial_alphabet))
    is_several = isinstance(normalization, Iterable) and not isinstance(normalization, str)
    steps = list(cast(Any, normalization if is_several else filter(None, [normalization])))
    if like is None:
        draft = new_draft(
            algorithm or "bpe", specials, _regex(pattern), steps, byte_level, byte_fallback
        )
    elif steps or (pattern, byte_level, byte_fallback) != (None, None, None):
        raise ArgumentError(
            "like keeps a pipeline, so leave out pattern, normalization, byte_level, byte_fallback"
        )
    else:
        draft = draft_like(_definition_of(like, algorithm), specials)
    with progress_bar(progress) as bar:
        definition = fill(draft, corpus, vocab_size, alphabet, options, bar)
    _warn_if_short(next_id(definition), vocab_size, "tokens")
    return Tokenizer(definition)


def extend(
    tokenizer: Tokenizer,
    corpus: Corpus,
    *,
    new_tokens: int,
    min_frequency: int = 0,
    longest_token: int | None = None,
    character_coverage: float | None = None,
    field: str | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> ExtendedTokenizer:
    """Add `new_tokens` tokens to a BPE or Unigram tokenizer. Every old id keeps its meaning."""
    old = _definition_of(tokenizer)
    if not isinstance(old.model, BPE | Unigram):
        name = type(old.model).__name__
        raise ArgumentError(f"only BPE and Unigram can be extended, not {name}; train with like")
    check_number("new_tokens", new_tokens, 1, limits.MAX_IDS - next_id(old))
    options = Options(min_frequency, longest_token, character_coverage, field, threads, progress)
    with progress_bar(progress) as bar:
        extension = extend_definition(old, corpus, new_tokens, options, bar)
    _warn_if_short(next_id(extension.definition) - next_id(old), new_tokens, "new tokens")
    return ExtendedTokenizer(*extension)


def _regex(pattern: str | Regex | None) -> Regex | None:
    if pattern is None or isinstance(pattern, Regex):
        return pattern
    if not isinstance(pattern, str):
        raise ArgumentTypeError(f"pattern must be a str, not {type(pattern).__name__}")
    if pattern == "gpt2":
        return GPT2_PATTERN
    if re.fullmatch(r"[A-Za-z][\w-]+", pattern):
        return Regex(choose_pattern(pattern), "fancy")
    checked_texts("pattern", filter(None, [pattern]))
    return Regex(pattern)


def _definition_of(tokenizer: Tokenizer, algorithm: str | None = None) -> Definition:
    if not isinstance(tokenizer, Tokenizer):
        raise ArgumentTypeError(
            f"expected a Tokenizer from tokenloom.load, not {type(tokenizer).__name__}"
        )
    name = type(tokenizer.definition.model).__name__
    if name.lower() not in get_args(Algorithm):
        raise ArgumentError(f"a {name} model cannot be trained")
    if algorithm not in (None, name.lower()):
        raise ArgumentError(f"like is a {name} model, so the algorithm cannot be {algorithm!r}")
    return tokenizer.definition


def _warn_if_short(made: int, asked: int, what: str) -> None:
    if made < asked:
        message = f"the corpus yields only {made:,} of the {asked:,} {what} that were asked for"
        warnings.warn(message, SmallCorpusWarning, stacklevel=3)
