"""tiktoken's interface: `from tokenloom.compat import tiktoken`."""

from tokenloom.compat.tiktoken import core, load, model, registry
from tokenloom.compat.tiktoken.core import Encoding
from tokenloom.compat.tiktoken.model import encoding_for_model, encoding_name_for_model
from tokenloom.compat.tiktoken.registry import get_encoding, list_encoding_names

__version__ = "0.14.0"
"""The version of tiktoken that this follows."""

__all__ = [
    "Encoding",
    "core",
    "encoding_for_model",
    "encoding_name_for_model",
    "get_encoding",
    "list_encoding_names",
    "load",
    "model",
    "registry",
]
