"""Continues the training of a BPE or Unigram model. Old tokens, merges and scores stay."""

from typing import NamedTuple

from tokenloom.definition import BPE, Definition, TokenKind, Unigram
from tokenloom.engine.assembly import Engine
from tokenloom.kernels.train.cells import IDS, Cells
from tokenloom.kernels.train.encoding import encode_words
from tokenloom.kernels.train.words import WordCounts
from tokenloom.training.alphabet import Spelling, coverage_for, covered
from tokenloom.training.boundaries import with_word_boundaries
from tokenloom.training.counting import Corpus, count_words
from tokenloom.training.drafts import BYTE_TOKENS
from tokenloom.training.growing import Learned, grown, next_id, taken_tokens
from tokenloom.training.merging import learn_merges
from tokenloom.training.options import Options
from tokenloom.training.progress import Progress


class Extension(NamedTuple):
    definition: Definition
    tokens_before: int
    tokens_after: int


def extend_definition(
    old: Definition, corpus: Corpus, new_tokens: int, options: Options, progress: Progress
) -> Extension:
    words, added = count_words(
        with_word_boundaries(old, keep_tokens=True), corpus, options, progress
    )
    before = encode_words(words, Engine(old).encoder(False))
    extend = _extend_unigram if isinstance(old.model, Unigram) else _extend_bpe
    new = extend(old, words, new_tokens, options, progress)
    return Extension(new, added + before, added + encode_words(words, Engine(new).encoder(False)))


def _extend_bpe(
    old: Definition, words: WordCounts, count: int, options: Options, progress: Progress
) -> Definition:
    """New merges rank last, so they start from the words as the old merges leave them."""
    spelling = Spelling.of(old.model)
    letters = _missing_letters(old, spelling.count(words), count, options)
    lettered = grown(old, Learned(list(map(spelling.token, letters))))
    encoded = WordCounts()
    encode_words(words, Engine(lettered).encoder(False), encoded)
    symbols = _text_tokens(lettered)
    merged = learn_merges(
        Cells(encoded, IDS, 0, {4 * token_id: i for i, token_id in enumerate(symbols, 1)}),
        symbols,
        spelling,
        new_ids=range(next_id(lettered), next_id(old) + count),
        taken=taken_tokens(lettered),
        options=options,
        progress=progress,
    )
    return grown(lettered, merged)


def _extend_unigram(
    old: Definition, words: WordCounts, count: int, options: Options, progress: Progress
) -> Definition:
    from tokenloom.training.unigram import learn_pieces

    spelling, vocabulary = Spelling(), old.model.vocabulary
    old_scores = {token: vocabulary.score(i) for i, token in _text_tokens(old).items()}
    counts = spelling.count(words)
    missing = _missing_letters(old, counts, count, options)
    known = [letter for letter in counts if spelling.token(letter) in old_scores]
    pieces = learn_pieces(
        words,
        sorted(known + missing),
        count=count - len(missing),
        old_scores=old_scores,
        taken=taken_tokens(old),
        options=options,
        progress=progress,
    )
    return grown(old, pieces)


def _text_tokens(definition: Definition) -> dict[int, bytes]:
    """By id, the tokens that stand for their own text and that a new token may be built from."""
    model, vocabulary = definition.model, definition.model.vocabulary
    barred = {model.unknown_id, *(token.id for token in definition.added_tokens if token.special)}
    byte_tokens = set(BYTE_TOKENS if getattr(model, "byte_fallback", False) else ())
    return {
        i: token
        for i, (token, kind) in enumerate(zip(vocabulary, vocabulary.kinds, strict=True))
        if kind == TokenKind.NORMAL and i not in barred and token not in byte_tokens
    }


def _missing_letters(
    old: Definition, counts: dict[int, int], room: int, options: Options
) -> list[int]:
    """The letters of the corpus that deserve a token and have none, most frequent first."""
    spelling, taken = Spelling.of(old.model), taken_tokens(old)
    codes = set(covered(counts, coverage_for(old.model, options)))
    letters = [i for i in counts if i // 4 in codes and spelling.token(i) not in taken]
    falls_back = isinstance(old.model, BPE | Unigram) and old.model.byte_fallback
    if falls_back and options.character_coverage is None:
        # Nothing is lost without a token, so it must save about what the last merge would.
        least = sum(counts.values()) / (16 * room)
        letters = [i for i in letters if counts[i] * (len(spelling.token(i)) - 1) >= least]
    return sorted(letters, key=lambda letter: (-counts[letter], letter))[:room]
