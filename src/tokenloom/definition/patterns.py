"""What a step searches for."""

from dataclasses import dataclass
from typing import Literal

Dialect = Literal["oniguruma", "fancy", "python"]


@dataclass(frozen=True)
class Regex:
    """A regular expression, with the dialect that gives it its meaning.

    tokenizers runs Oniguruma, tiktoken runs fancy-regex, and CLIP runs Python's `regex`.
    """

    source: str
    dialect: Dialect = "oniguruma"


Pattern = Regex | str
"""A plain `str` matches itself."""

GPT2_PATTERN = Regex(r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+")
