"""The models, which turn one piece of text into ids."""

from dataclasses import dataclass, field
from typing import Literal

from tokenloom.definition.vocabulary import Vocabulary


@dataclass(frozen=True)
class BPE:
    """Merge the best adjacent pair, the leftmost among equals, until none is left."""

    vocabulary: Vocabulary
    merges: bytes | None = field(default=None, repr=False)
    """uint32 triples (left, right, result), best first; a repeated pair keeps its last place.

    With None, a pair merges if its concatenation is a token: the higher float32 score first or,
    where the vocabulary has no scores, the lower id.
    """
    byte_level: bool = False
    """Start from bytes and not characters. Tokens are raw bytes, shown in the byte alphabet."""
    whole_words: bool = False
    """A piece that is itself a token is that token, whatever the merges say."""
    prefix: str = ""
    """Put before each start symbol but the first."""
    suffix: str = ""
    """Put after the last start symbol."""
    unknown_id: int | None = None
    """With None, a symbol that nothing spells is dropped, or with `merges=None` is an error."""
    must_spell: bool = False
    """With no unknown id, make such a symbol an error in any case."""
    fuse_unknown: bool = False
    byte_fallback: bool = False
    late_fallback: bool = False
    """Replace missing symbols after merging, as SentencePiece does, and not before."""
    dropout: float = 0.0
    """As stored in the file. It applies only when sampling."""


@dataclass(frozen=True)
class Unigram:
    """Take the sequence of tokens whose scores have the highest sum."""

    vocabulary: Vocabulary
    unknown_id: int | None = None
    byte_fallback: bool = False
    dialect: Literal["tokenizers", "sentencepiece"] = "tokenizers"
    """Whose arithmetic and fallback: float64 and by run, or rebased float32 and by character."""


@dataclass(frozen=True)
class WordPiece:
    """Take the longest token from the left. Any failure makes the whole word unknown."""

    vocabulary: Vocabulary
    unknown_id: int | None = None
    prefix: str = "##"
    max_word_chars: int = 100


@dataclass(frozen=True)
class WordLevel:
    """Look each word up whole."""

    vocabulary: Vocabulary
    unknown_id: int | None = None
    word_start: str = ""
    """If set, a word starts at each such character and unknown neighbours fuse (SentencePiece)."""
    byte_fallback: bool = False


@dataclass(frozen=True)
class LongestMatch:
    """Take the longest token anywhere in the word, then do the same on each side of it."""

    vocabulary: Vocabulary
    unknown_id: int | None = None


Model = BPE | Unigram | WordPiece | WordLevel | LongestMatch
