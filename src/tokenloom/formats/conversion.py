"""What the writers share: the record of what a conversion changes, and the proofs that it does not.

Each writer has `write(definition, conversion) -> bytes`, and comes as near as its format allows.
"""

import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tokenloom.definition import BPE, Definition, TokenKind, Vocabulary
from tokenloom.errors import UnsupportedError

Merge = tuple[int, int, int]


@dataclass
class Conversion:
    target: str
    """The file being written, for messages."""
    derive_merges: Callable[[BPE], bytes]
    """For a model without merges, the one pair through which each token forms, best first."""
    losses: list[str] = field(default_factory=list)

    def lose(self, reason: str) -> None:
        """Note why the target's library would give other ids for some text."""
        if reason not in self.losses:
            self.losses.append(reason)

    def impossible(self, reason: str) -> UnsupportedError:
        """The error to raise where there is not even a near miss."""
        return UnsupportedError(f"{self.target}: {reason}. A .loom file holds any tokenizer")

    def lose_template(self, definition: Definition) -> None:
        if [slot.content for slot in definition.template.single] != ["A"]:
            self.lose("the format has no template, so the tokens put around each text would go")

    def merges(self, model: BPE) -> list[Merge]:
        """Best first, each pair once."""
        packed = self.derive_merges(model) if model.merges is None else model.merges
        last_first = dict.fromkeys(reversed(list(struct.iter_unpack("<III", packed))))
        return list(reversed(last_first))

    def merge_alike(self, listed: BPE, implied: BPE) -> bool:
        """Whether a list of merges acts as merging by concatenation does.

        Two neighbours that spell a token got there as they would have alone, so they are the pair
        derived for it. Any other listed pair never meets, and its place does not matter.
        """
        merges, derived = self.merges(listed), self.merges(implied)
        if any(implied.vocabulary.kinds[result] != TokenKind.NORMAL for _, _, result in merges):
            return False
        meeting = set(derived)
        return [merge for merge in merges if merge in meeting] == derived


def texts_of(vocabulary: Vocabulary, *kinds: TokenKind) -> list[str]:
    return [
        t.decode() for t, kind in zip(vocabulary, vocabulary.kinds, strict=True) if kind in kinds
    ]


def spells_alone(vocabulary: Vocabulary, texts: Iterable[str] = ()) -> bool:
    """Whether each character of the tokens, and of `texts`, is itself a token.

    Then no token can cover an unknown character, so it does not matter whether fallback comes
    before merging or after, nor how the unknown token is scored.
    """
    tokens = texts_of(vocabulary, TokenKind.NORMAL)
    return set("".join([*tokens, *texts])) <= set(tokens)


def sums_exactly(scores: Iterable[float]) -> bool:
    """Whether float32 and float64 agree on every sum: SentencePiece keeps sums under 2**17."""
    return all(abs(score) < 1000 and (score * 128).is_integer() for score in scores)
