"""What a user may ask of training, checked once."""

from collections.abc import Iterable
from dataclasses import dataclass

from tokenloom import limits
from tokenloom.errors import ArgumentError, ArgumentTypeError


@dataclass(frozen=True)
class Options:
    """The options that `train` and `extend` share. docs/training.md describes them."""

    min_frequency: int = 0
    longest_token: int | None = None
    character_coverage: float | None = None
    field: str | None = None
    threads: int | None = None
    progress: bool | None = None

    def __post_init__(self) -> None:
        check_number("min_frequency", self.min_frequency, 0, 1 << 62)
        if self.longest_token is not None:
            check_number("longest_token", self.longest_token, 1, limits.MAX_TOKEN_BYTES)
        if self.threads is not None:
            check_number("threads", self.threads, 1, 4096)
        if not isinstance(self.field, str | None):
            raise ArgumentTypeError(f"field must be a str, not {type(self.field).__name__}")
        coverage = self.character_coverage
        if coverage is not None and not (isinstance(coverage, int | float) and 0 < coverage <= 1):
            raise ArgumentError(
                f"character_coverage must be above 0 and at most 1, not {coverage!r}"
            )


def check_number(name: str, value: int, least: int, most: int = limits.MAX_IDS) -> None:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ArgumentTypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not least <= value <= most:
        raise ArgumentError(f"{name} must be from {least} to {most:,}, not {value}")


def checked_texts(name: str, texts: Iterable[str]) -> list[str]:
    """The distinct texts, in order."""
    if not isinstance(texts, Iterable):
        raise ArgumentTypeError(f"{name} must be a list of strings, not {type(texts).__name__}")
    listed = list(texts)
    for text in listed:
        if not isinstance(text, str):
            raise ArgumentTypeError(f"{name} must hold strings, not {type(text).__name__}")
        if not text or any("\ud800" <= character <= "\udfff" for character in text):
            raise ArgumentError(f"{name} cannot hold {text!r}: it is empty or is not Unicode text")
    return list(dict.fromkeys(listed))
