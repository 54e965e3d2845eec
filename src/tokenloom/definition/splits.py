"""Steps that split normalized text into pieces. Each works on every piece of the step before."""

from dataclasses import dataclass
from typing import Literal

from tokenloom.definition.normalizers import ByteAlphabet
from tokenloom.definition.patterns import Pattern

Behavior = Literal["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
PrependScheme = Literal["always", "first", "never"]


@dataclass(frozen=True)
class Split:
    """Split at the matches of `pattern`, or with `invert` at the text between them.

    `Split(pattern, "removed", invert=True)` keeps only the matches, as tiktoken does.
    """

    pattern: Pattern
    behavior: Behavior = "isolated"
    invert: bool = False


@dataclass(frozen=True)
class Whitespace:
    """Keep runs of word characters, and runs of what is neither that nor whitespace."""


@dataclass(frozen=True)
class WhitespaceSplit:
    """Keep what is between whitespace."""


@dataclass(frozen=True)
class Punctuation:
    """Split at each punctuation character. BERT's splitter is `WhitespaceSplit`, then this."""

    behavior: Behavior = "isolated"


@dataclass(frozen=True)
class Digits:
    """Isolate each run of digits or, with `individual`, each digit."""

    individual: bool = False


@dataclass(frozen=True)
class UnicodeScripts:
    """Split where the script changes."""


@dataclass(frozen=True)
class FixedLength:
    """Split after every `length` characters."""

    length: int = 5


@dataclass(frozen=True)
class PrefixSpace:
    """Put a space before each piece that does not start with one."""


@dataclass(frozen=True)
class Metaspace:
    """Write spaces as `replacement`, put one before a piece that lacks it, and split before each.

    With "first", only a piece that starts at offset 0 of the original text gets one.
    """

    replacement: str = "▁"
    prepend: PrependScheme = "always"
    split: bool = True


Splitter = (
    Split
    | Whitespace
    | WhitespaceSplit
    | Punctuation
    | Digits
    | UnicodeScripts
    | FixedLength
    | PrefixSpace
    | Metaspace
    | ByteAlphabet
)
