"""From a path or a name to a tokenizer."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from tokenloom import formats, sources
from tokenloom.definition import Definition
from tokenloom.engine.patterns import refuse_doubtful_patterns
from tokenloom.errors import DefinitionError, FormatError

if TYPE_CHECKING:
    from tokenloom.tokenizer import Tokenizer


def load(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    preset: str | None = None,
) -> "Tokenizer":
    """Load a file, a folder, a hub id such as "openai-community/gpt2", or a name such as "gpt-4o".

    `revision` is a hub branch, tag or commit. `pattern` (a regex, or a name such as "llama3") and
    `special_tokens` supply what a .tiktoken file lacks. `preset` chooses among the tokenizers that
    share one file, as CLIP's do.
    """
    from tokenloom.tokenizer import Tokenizer

    definition = load_definition(
        source, revision=revision, pattern=pattern, special_tokens=special_tokens, preset=preset
    )
    try:
        return Tokenizer(definition)
    except DefinitionError as error:
        raise FormatError(f"{os.fsdecode(source)}: {error}") from error


def load_definition(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
    preset: str | None = None,
) -> Definition:
    """As `load`, but stop at the plain data."""
    name, path, folder, implied_preset = sources.locate(source, revision)
    options = formats.Options(pattern, special_tokens, preset or implied_preset)
    if path is not None:
        return _read(formats.File(path, folder, name), options)
    assert folder is not None
    file = formats.choose_file(folder)
    definition = _read(file, options)
    from tokenloom.formats import config

    return config.apply(definition, folder, file)


def _read(file: formats.File, options: formats.Options) -> Definition:
    definition = formats.read(file, options)
    if not file.head.startswith(formats.LOOM_START):
        refuse_doubtful_patterns(definition)
    return definition
