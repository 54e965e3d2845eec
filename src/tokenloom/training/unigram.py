"""Learns a Unigram model: seed pieces, then rounds of expectation-maximisation and pruning."""

import math
from collections.abc import Collection, Mapping
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tokenloom.kernels.train.cells import Cells
from tokenloom.kernels.train.lattice import Lattice
from tokenloom.kernels.train.seeds import SeedSearch
from tokenloom.kernels.train.words import WordCounts
from tokenloom.training.alphabet import Spelling
from tokenloom.training.growing import Learned
from tokenloom.training.options import Options
from tokenloom.training.progress import Progress

Floats = NDArray[np.float64]

_LONGEST = 16
_KEPT_EACH_ROUND = 0.7
# Taken off each score while estimating, so that segmentations with fewer tokens weigh more.
_TOKEN_COST = 4
# Sums of such scores are exact in SentencePiece's float32 and in tokenizers' float64 alike, so
# that both choose the same segmentation.
_SCORE_STEP = 2**-7


def learn_pieces(
    words: WordCounts,
    letters: list[int],
    *,
    count: int,
    old_scores: Mapping[bytes, float],
    taken: Collection[bytes],
    options: Options,
    progress: Progress,
) -> Learned:
    """The letters that are new, and up to `count` longer pieces, likeliest first.

    The pieces of `old_scores` take part and keep their scores. No other `taken` token is learned.
    """
    progress.start("Finding pieces", None)
    # Sums of floats depend on their order, which must not depend on threads.
    words.sort()
    for token in sorted(taken):
        words.add(token, 0)
    words.seal()
    spelling = Spelling()
    cells = spelling.cells(words, letters)
    spellings = [b"", *map(spelling.token, letters)]
    pieces = _Pieces(*_seeds(cells, len(letters), count + len(taken), options), spellings)
    pieces.take_over(old_scores, taken)
    rounds = math.log(max(pieces.optional().sum() / max(count, 1), 1), 1 / _KEPT_EACH_ROUND)
    progress.start("Pruning", math.ceil(rounds) + 1)
    pieces.estimate()
    while (size := int(pieces.optional().sum())) > count:
        pieces.estimate()
        pieces.prune(max(count, int(size * _KEPT_EACH_ROUND)))
        progress.advance(1)
    pieces.estimate()
    scores = pieces.final_scores()
    unseen = min(scores.values(), default=0.0) - 1
    scores = {token: scores.get(token, unseen) for token in chain(scores, spellings[1:])}
    tokens = sorted(scores.keys() - old_scores.keys(), key=lambda token: (-scores[token], token))
    progress.advance(1)
    return Learned(tokens, scores=[scores[token] for token in tokens])


def _seeds(cells: Cells, letters: int, wanted: int, options: Options) -> tuple[Lattice, Floats]:
    """A few times more candidates than wanted, if the corpus has them, with their counts."""
    least = max(options.min_frequency, 2)
    floor = max(least, cells.total // (wanted + 1) // 128)
    while True:
        lattice = Lattice(cells)
        counts = SeedSearch(lattice, letters, floor, options.longest_token or _LONGEST).run()
        if floor == least or len(lattice) > letters + 2 * wanted:
            return lattice, np.array(counts, np.float64)
        floor = max(least, floor // 8)


class _Pieces:
    """The lattice's candidates, and arrays beside them. Item 0 of each stands for no piece."""

    def __init__(self, lattice: Lattice, counts: Floats, spellings: list[bytes]) -> None:
        self.lattice, self.spellings = lattice, spellings
        table = np.frombuffer(lattice.table(), np.uint32).reshape(-1, 4)
        self.is_long = table[:, 0] > 1
        self.given = np.flatnonzero(table[:, 3]).tolist()
        # At first a piece counts for the text that it could cover.
        self.counts = counts * table[:, 0]
        self.old_scores = np.full(len(counts), np.nan)

    def text(self, piece: int) -> bytes:
        return b"".join([self.spellings[symbol] for symbol in self.lattice.symbols(piece)])

    def optional(self) -> NDArray[np.bool_]:
        optional: NDArray[np.bool_] = self.is_long & np.isnan(self.old_scores)
        return optional

    def take_over(self, old_scores: Mapping[bytes, float], taken: Collection[bytes]) -> None:
        wanted = np.ones(len(self.counts), bool)
        for piece in self.given:
            if (text := self.text(piece)) in old_scores:
                self.old_scores[piece] = old_scores[text]
            elif self.is_long[piece] and (text in taken or not self.counts[piece]):
                wanted[piece] = False
        self.keep(wanted)

    def keep(self, wanted: NDArray[np.bool_]) -> None:
        self.lattice.keep(wanted.tobytes())
        self.is_long, self.counts = self.is_long[wanted], self.counts[wanted]
        self.old_scores = self.old_scores[wanted]

    def scores(self) -> Floats:
        # A letter must stay usable, however rare it becomes.
        counts = np.maximum(self.counts, np.where(self.is_long, 1e-9, 0.5))
        return np.where(np.isnan(self.old_scores), np.log(counts / counts.sum()), self.old_scores)

    def estimate(self) -> None:
        probabilities = np.exp(np.clip(self.scores() - _TOKEN_COST, -60, 0))
        self.counts = np.frombuffer(self.lattice.expected_counts(probabilities.tobytes()))

    def alternatives(self, scores: Floats) -> Floats:
        """Two rows: the score of each piece's best other segmentation, and its tokens."""
        return np.frombuffer(self.lattice.alternatives(scores.tobytes())).reshape(-1, 2).T

    def prune(self, size: int) -> None:
        """Keep the optional pieces that save the most tokens."""
        extra_tokens = np.maximum(self.alternatives(self.scores())[1] - 1, 0)
        # One extra token is often too hopeful, since the alternative may be pruned as well.
        saved = self.counts * np.sqrt(extra_tokens)
        optional = np.flatnonzero(self.optional())
        wanted = np.ones(len(saved), bool)
        wanted[optional[np.argsort(-saved[optional], kind="stable")[size:]]] = False
        self.keep(wanted)

    def final_scores(self) -> dict[bytes, float]:
        """Of the new pieces. Each beats every other segmentation of its text, so it can occur."""
        scores, is_new, optional = self.scores(), np.isnan(self.old_scores), self.optional()
        scores[is_new] = np.round(scores[is_new] / _SCORE_STEP) * _SCORE_STEP
        while True:
            least = (np.round(self.alternatives(scores)[0] / _SCORE_STEP) + 1) * _SCORE_STEP
            beaten = optional & (scores < least)
            if not beaten.any():
                new = np.flatnonzero(is_new)[1:].tolist()
                return dict(zip(map(self.text, new), scores[new].tolist(), strict=True))
            scores[beaten] = least[beaten]
