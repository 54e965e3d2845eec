"""Steps that turn pieces back into text. Each maps a list of strings to a list of strings."""

from dataclasses import dataclass

from tokenloom.definition.normalizers import Replace, SentencePieceNormalizer
from tokenloom.definition.splits import PrependScheme


@dataclass(frozen=True)
class ByteLevelDecoder:
    """Read the byte alphabet and join. A piece with any other character passes through whole."""


@dataclass(frozen=True)
class ByteFallback:
    """Join runs of `<0xHH>` into characters. Each bad byte becomes one U+FFFD."""


@dataclass(frozen=True)
class Fuse:
    """Join all pieces into one."""


@dataclass(frozen=True)
class StripDecoder:
    """Delete up to `start` copies of `character` before each piece, and `stop` after it."""

    character: str = " "
    start: int = 0
    stop: int = 0


@dataclass(frozen=True)
class MetaspaceDecoder:
    """Turn `replacement` back into a space, and drop the one that was prepended."""

    replacement: str = "▁"
    prepend: PrependScheme = "always"


@dataclass(frozen=True)
class WordPieceDecoder:
    """Join pieces that start with `prefix` to the one before, and put spaces between the rest."""

    prefix: str = "##"
    cleanup: bool = True


@dataclass(frozen=True)
class SuffixDecoder:
    """Turn the end-of-word suffix into a space, and into nothing in the last piece."""

    suffix: str = "</w>"


@dataclass(frozen=True)
class CtcDecoder:
    """Collapse repeated pieces, drop `pad`, and with `cleanup` make `word_delimiter` a space."""

    pad: str = "<pad>"
    word_delimiter: str = "|"
    cleanup: bool = True


@dataclass(frozen=True)
class SentencePieceDecoder:
    """All of SentencePiece's decoding, which goes by each token's kind."""

    add_dummy_prefix: bool = True
    remove_extra_whitespaces: bool = True
    unknown_surface: str = " ⁇ "
    denormalizer: SentencePieceNormalizer | None = None


Decoder = (
    ByteLevelDecoder
    | ByteFallback
    | Fuse
    | StripDecoder
    | Replace
    | MetaspaceDecoder
    | WordPieceDecoder
    | SuffixDecoder
    | CtcDecoder
    | SentencePieceDecoder
)
