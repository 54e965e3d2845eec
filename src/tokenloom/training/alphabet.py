"""The letters that a vocabulary starts from."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass

from tokenloom.definition import BPE, Model, Unigram, WordPiece
from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.kernels.train.cells import (
    BYTES,
    CHARACTERS,
    CONTINUES,
    ENDS,
    Cells,
    count_letters,
)
from tokenloom.kernels.train.words import WordCounts
from tokenloom.training.options import Options


@dataclass(frozen=True)
class Spelling:
    """How a model writes the letters of a word. `kernels.train.cells` says what a letter is."""

    byte_level: bool = False
    prefix: bytes = b""
    suffix: bytes = b""

    @classmethod
    def of(cls, model: Model) -> "Spelling":
        if isinstance(model, BPE):
            return cls(model.byte_level, model.prefix.encode(), model.suffix.encode())
        return cls(prefix=model.prefix.encode() if isinstance(model, WordPiece) else b"")

    @property
    def marks(self) -> int:
        return CONTINUES * bool(self.prefix) | ENDS * bool(self.suffix)

    def token(self, letter: int) -> bytes:
        code, place = divmod(letter, 4)
        text = bytes([code]) if self.byte_level else chr(code).encode()
        return self.prefix * bool(place & CONTINUES) + text + self.suffix * bool(place & ENDS)

    def length(self, token: bytes) -> int:
        """In letters."""
        bare = token.removeprefix(self.prefix).removesuffix(self.suffix) or token[:1]
        return len(bare if self.byte_level else bare.decode(errors="replace"))

    def count(self, words: WordCounts) -> dict[int, int]:
        return count_letters(words, BYTES if self.byte_level else CHARACTERS, self.marks)

    def cells(self, words: WordCounts, letters: list[int]) -> Cells:
        """The words, with letter i as symbol i + 1."""
        symbols = {letter: symbol for symbol, letter in enumerate(letters, 1)}
        return Cells(words, BYTES if self.byte_level else CHARACTERS, self.marks, symbols)


def choose_letters(
    words: WordCounts, spelling: Spelling, initial: str, coverage: float, taken: Container[bytes]
) -> list[int]:
    """In tokenizers' order, which settles ties: bare letters by code point, then marked ones."""
    letters: Iterable[int]
    if spelling.byte_level:
        order = sorted(range(256), key=BYTE_ALPHABET.__getitem__)
        places = sorted({place & spelling.marks for place in range(4)})
        letters = [4 * byte + place for place in places for byte in order]
    else:
        counts = spelling.count(words)
        codes = {*covered(counts, coverage), *map(ord, initial)}
        marked = [letter for letter in counts if letter % 4 and letter // 4 in codes]
        letters = [4 * code for code in sorted(codes)] + sorted(marked)
    return [letter for letter in letters if spelling.token(letter) not in taken]


def covered(letter_counts: dict[int, int], coverage: float) -> list[int]:
    """The fewest code points that make up `coverage` of the text, most frequent first."""
    counts: Counter[int] = Counter()
    for letter, count in letter_counts.items():
        counts[letter // 4] += count
    spare = int(counts.total() * (1 - coverage))
    codes = sorted(counts, key=lambda code: (-counts[code], code))
    while len(codes) > 1 and (spare := spare - counts[codes[-1]]) >= 0:
        codes.pop()
    return codes


def coverage_for(model: Model, options: Options) -> float:
    """By default that of sentencepiece for Unigram, and of tokenizers for the others."""
    can_drop = isinstance(model, Unigram) and model.unknown_id is not None
    return options.character_coverage or (0.9995 if can_drop else 1.0)
