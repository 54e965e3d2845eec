"""Steps that rewrite text before it is split. Each sees the text between two added tokens."""

from dataclasses import dataclass, field
from typing import Literal

from tokenloom.definition.patterns import Pattern


@dataclass(frozen=True)
class UnicodeForm:
    """A Unicode normal form, by the tables of Unicode 9 that tokenizers uses."""

    form: Literal["NFC", "NFD", "NFKC", "NFKD"]


@dataclass(frozen=True)
class Lowercase:
    """Lowercase each character."""

    final_sigma: bool = False
    """Write a word's last Σ as ς, as `str.lower` does. tokenizers does not."""


@dataclass(frozen=True)
class StripAccents:
    """Delete combining marks. Decomposes nothing."""


@dataclass(frozen=True)
class BertNormalizer:
    """BERT's four steps, each of which can be turned off."""

    clean_text: bool = True
    space_chinese: bool = True
    strip_accents: bool = True
    lowercase: bool = True


@dataclass(frozen=True)
class Nmt:
    """Delete control characters and turn odd spaces into plain ones."""


@dataclass(frozen=True)
class Strip:
    """Delete whitespace at the ends."""

    left: bool = True
    right: bool = True


@dataclass(frozen=True)
class Replace:
    """Replace each match by `content`, taken literally. Also a decoder step, on each token."""

    pattern: Pattern
    content: str


@dataclass(frozen=True)
class Prepend:
    """Put `text` before any text that is not empty."""

    text: str
    even_if_emptied: bool = False
    """Also where earlier steps have left nothing, as kitoken does."""


@dataclass(frozen=True)
class Precompiled:
    """A SentencePiece character map as tokenizers applies it: by grapheme cluster."""

    charsmap: bytes = field(repr=False)


@dataclass(frozen=True)
class SentencePieceNormalizer:
    """SentencePiece's own normalizer: the longest key of the map, then its whitespace rules."""

    charsmap: bytes = field(default=b"", repr=False)
    protected: tuple[str, ...] = field(default=(), repr=False)
    """The user-defined symbols, which the map leaves alone."""
    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    escape_whitespaces: bool = True
    whitespace_as_suffix: bool = False


@dataclass(frozen=True)
class ByteAlphabet:
    """Spell each byte as its character of GPT-2's alphabet. Also a split step.

    Just before a BPE model, `BPE.byte_level` does the same at no cost.
    """


Normalizer = (
    UnicodeForm
    | Lowercase
    | StripAccents
    | BertNormalizer
    | Nmt
    | Strip
    | Replace
    | Prepend
    | Precompiled
    | SentencePieceNormalizer
    | ByteAlphabet
)
