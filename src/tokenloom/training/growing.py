"""Appends what was learned to a model."""

from array import array
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenloom.definition import BPE, Definition, Model, TokenKind, Unigram, Vocabulary
from tokenloom.definition.alphabet import read_bytes


class Learned(NamedTuple):
    tokens: list[bytes]
    merges: bytes = b""
    scores: Sequence[float] = ()


def is_sentencepiece(model: Model) -> bool:
    """Whether the model is SentencePiece's, whose control tokens are marked as such."""
    if isinstance(model, Unigram):
        return model.dialect == "sentencepiece"
    return isinstance(model, BPE) and model.late_fallback


def next_id(definition: Definition) -> int:
    """The first id past the vocabulary and the added tokens."""
    return max([len(definition.model.vocabulary), *(t.id + 1 for t in definition.added_tokens)])


def taken_tokens(definition: Definition) -> set[bytes]:
    """What a new token must not spell, or a file could not tell it from an old one."""
    model = definition.model
    byte_level = isinstance(model, BPE) and model.byte_level
    added = [token.content for token in definition.added_tokens]
    spelled = map(read_bytes if byte_level else str.encode, added)
    # sentencepiece refuses a model with NUL in a piece.
    return {*model.vocabulary, *filter(None, spelled), *[b"\0"] * is_sentencepiece(model)}


def grown(definition: Definition, learned: Learned) -> Definition:
    """The new tokens take the next ids, and their merges come after all the old ones."""
    model, old = definition.model, definition.model.vocabulary
    gap = next_id(definition) - len(old)
    scores = array("d", old.scores)
    if learned.scores or scores:
        new_scores = learned.scores or _falling_scores(min(0, *scores), len(learned.tokens))
        scores.extend([0.0] * (len(old) + gap - len(scores)) + list(new_scores))
    vocabulary = Vocabulary.from_tokens(
        [*old, *[None] * gap, *learned.tokens],
        kinds=old.kinds + bytes(gap) + bytes([TokenKind.NORMAL]) * len(learned.tokens),
        scores=scores,
    )
    if isinstance(model, BPE) and model.merges is not None:
        model = replace(model, merges=model.merges + learned.merges)
    return replace(definition, model=replace(model, vocabulary=vocabulary))


def _falling_scores(lowest: float, count: int) -> Sequence[float]:
    """Below `lowest`, and still distinct as the float32 that SentencePiece merges by."""
    step = max(1.0, -lowest / 2**20)
    return array("f", [lowest - step * rank for rank in range(1, count + 1)])
