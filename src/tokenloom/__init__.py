"""Text to token ids and back for any language model: exact, and fast."""

from tokenloom.batch import Batch
from tokenloom.definition import Definition
from tokenloom.errors import (
    ArgumentError,
    ArgumentTypeError,
    DefinitionError,
    DownloadError,
    FormatError,
    InvalidTokenError,
    LimitError,
    MissingExtraError,
    NotFoundError,
    TextError,
    TokenloomError,
    UnsupportedError,
)
from tokenloom.loading import load
from tokenloom.tokenizer import Tokenizer

__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "Batch",
    "Definition",
    "DefinitionError",
    "DownloadError",
    "FormatError",
    "InvalidTokenError",
    "LimitError",
    "MissingExtraError",
    "NotFoundError",
    "TextError",
    "Tokenizer",
    "TokenloomError",
    "UnsupportedError",
    "load",
]
