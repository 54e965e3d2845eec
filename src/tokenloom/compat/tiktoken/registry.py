"""Encodings by name: OpenAI's, and those of plug-ins in the `tiktoken_ext` namespace."""

import importlib
import importlib.util
import pkgutil
from collections.abc import Callable
from typing import Any

from tokenloom.compat.tiktoken.core import Encoding
from tokenloom.errors import ArgumentError
from tokenloom.loading import load_definition
from tokenloom.sources.download import download
from tokenloom.sources.names import PUBLISHED

ENCODINGS: dict[str, Encoding] = {}

_OPENAI = "gpt2 r50k_base p50k_base p50k_edit cl100k_base o200k_base o200k_harmony"


def get_encoding(encoding_name: str) -> Encoding:
    """The encoding of this name, which is built once."""
    if not isinstance(encoding_name, str):
        raise ArgumentError(f"an encoding's name is a str, not {type(encoding_name).__name__}")
    return ENCODINGS.get(encoding_name) or ENCODINGS.setdefault(encoding_name, _make(encoding_name))


def list_encoding_names() -> list[str]:
    """The names that `get_encoding` takes."""
    return [*_OPENAI.split(), *_plugins()]


def _make(name: str) -> Encoding:
    if name in _OPENAI.split():
        # Not `load(name)`, which would prefer a file or folder of that name.
        published = PUBLISHED[name]
        return Encoding._of(name, load_definition(download(published), preset=published.preset))
    if constructor := _plugins().get(name):
        return Encoding(**constructor())
    raise ArgumentError(
        f"Unknown encoding {name}. The names are {', '.join(list_encoding_names())}"
    )


def _plugins() -> dict[str, Callable[[], dict[str, Any]]]:
    spec = importlib.util.find_spec("tiktoken_ext")
    constructors = {}
    for module in pkgutil.iter_modules((spec and spec.submodule_search_locations) or []):
        if module.name != "openai_public":
            plugin = importlib.import_module(f"tiktoken_ext.{module.name}")
            constructors.update(plugin.ENCODING_CONSTRUCTORS)
    return constructors
