"""Text to token ids and back for any language model: exact, and fast."""

from importlib import import_module
from typing import TYPE_CHECKING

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
    WriteError,
)
from tokenloom.loading import load
from tokenloom.tokenizer import Tokenizer

if TYPE_CHECKING:
    from tokenloom.compat.transformers import accelerate
    from tokenloom.corpus import open_corpus, write_corpus
    from tokenloom.trainer import SmallCorpusWarning, extend, train

__version__ = "0.3.0"

# These load on first use, so that start-up pays only for `load` and `encode`.
_MODULE_OF = {
    "SmallCorpusWarning": "trainer",
    "accelerate": "compat.transformers",
    "extend": "trainer",
    "open_corpus": "corpus",
    "train": "trainer",
    "write_corpus": "corpus",
}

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
    "SmallCorpusWarning",
    "TextError",
    "Tokenizer",
    "TokenloomError",
    "UnsupportedError",
    "WriteError",
    "accelerate",
    "extend",
    "load",
    "open_corpus",
    "train",
    "write_corpus",
]


# A type checker that saw this would accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'tokenloom' has no attribute {name!r}")
        return getattr(import_module(f"tokenloom.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
