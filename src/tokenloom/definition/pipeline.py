"""The whole tokenizer."""

from dataclasses import dataclass, field
from typing import Literal

from tokenloom import limits
from tokenloom.definition.decoders import Decoder
from tokenloom.definition.models import Model
from tokenloom.definition.normalizers import Normalizer
from tokenloom.definition.splits import Splitter
from tokenloom.errors import LimitError


@dataclass(frozen=True)
class AddedToken:
    """A token that is found in the text before the model sees it."""

    content: str
    id: int
    special: bool = False
    """Matches only where the caller parses special tokens."""
    normalized: bool = False
    """Found after normalizing, by its normalized content, and not before."""
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False
    verbatim: bool = False
    """With `normalized`: found after normalizing, but by its content as written."""


@dataclass(frozen=True)
class Slot:
    """One item of a template: the first text ("A"), the second ("B"), or a token's id."""

    content: Literal["A", "B"] | int
    type_id: int = 0


@dataclass(frozen=True)
class Template:
    """The tokens that `add_special_tokens` puts around one text, and around a pair."""

    single: tuple[Slot, ...] = (Slot("A"),)
    pair: tuple[Slot, ...] = (Slot("A"), Slot("B", 1))
    trim_offsets: bool = False
    """Leave the spaces at a token's ends out of its offsets."""
    keep_prefix_space: bool = False
    """When trimming, a first token with exactly one leading space keeps it."""

    def __post_init__(self) -> None:
        if max(len(self.single), len(self.pair)) > limits.MAX_TEMPLATE_SLOTS:
            raise LimitError(f"a template has over {limits.MAX_TEMPLATE_SLOTS:,} slots")


@dataclass(frozen=True)
class Definition:
    """A tokenizer as frozen plain data. `dataclasses.replace` changes one part of it."""

    model: Model
    normalizers: tuple[Normalizer, ...] = ()
    splitters: tuple[Splitter, ...] = ()
    added_tokens: tuple[AddedToken, ...] = field(default=(), repr=False)
    template: Template = Template()
    decoders: tuple[Decoder, ...] | None = None
    """With None, pieces are joined by spaces."""
    cleanup: Literal["clip", "clip-instant", "bpe-tokenizer", "unicode-9"] | None = None
    """A rewrite of the whole text that comes before every other step."""
    roles: tuple[tuple[str, int], ...] = ()
    """Pairs such as ("eos", 2). Roles are bos, eos, unk, pad, sep, cls and mask."""
    chat_templates: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Pairs of a name and Jinja source. The usual one is named "default"."""

    def __post_init__(self) -> None:
        for name, steps in ("normalizers", self.normalizers), ("decoders", self.decoders or ()):
            if len(steps) > limits.MAX_REWRITE_STEPS:
                raise LimitError(
                    f"there are {len(steps):,} {name}; the limit is {limits.MAX_REWRITE_STEPS:,}"
                )
        longest = max([len(t.content.encode(errors="replace")) for t in self.added_tokens] or [0])
        if longest > limits.MAX_TOKEN_BYTES:
            raise LimitError(
                f"an added token has {longest:,} bytes; the limit is {limits.MAX_TOKEN_BYTES:,}"
            )
