"""From a definition to a file, in the format that the path's suffix names."""

import os
from importlib import import_module
from pathlib import Path

from tokenloom.definition import Definition
from tokenloom.engine.patterns import refuse_doubtful_patterns
from tokenloom.errors import (
    ArgumentError,
    ArgumentTypeError,
    NotFoundError,
    UnsupportedError,
    WriteError,
)
from tokenloom.sources.cache import write_atomically

_WRITERS = {".json": "tokenizer_json", ".model": "sentencepiece", ".tiktoken": "tiktoken"}
SUFFIXES = (".loom", *_WRITERS)


def check_destination(path: str | os.PathLike[str]) -> Path:
    """Raise now, before any long work, if `save` could not write there."""
    if not isinstance(path, str | os.PathLike):
        raise ArgumentTypeError(f"expected a path, not {type(path).__name__}")
    target = Path(os.path.expanduser(path))
    if target.suffix.lower() not in SUFFIXES:
        raise ArgumentError(f"{target}: the name must end in one of {', '.join(SUFFIXES)}")
    if not os.path.isdir(target.parent):
        raise NotFoundError(f"{target.parent}: no such folder")
    if os.path.exists(target) and not os.path.isfile(target):
        raise ArgumentError(f"{target} exists and is not a file")
    return target


def save(definition: Definition, path: str | os.PathLike[str], *, lossy: bool = False) -> list[str]:
    """Write the file atomically, and return the ways in which its ids may differ.

    If there are any, the conversion is refused unless `lossy` is set.
    """
    target = check_destination(path)
    data, losses = _contents(definition, target)
    if losses and not lossy:
        raise UnsupportedError(
            f"{target} would give other ids: {'; '.join(losses)}. "
            "Save as .loom, or accept that with `lossy=True` (--lossy)"
        )
    try:
        write_atomically(target, data)
    except OSError as error:
        raise WriteError(f"{target}: cannot be written: {error.strerror or error}") from error
    return losses


def _contents(definition: Definition, target: Path) -> tuple[bytes | memoryview, list[str]]:
    """Imports only the one format, as importing takes about as long as writing."""
    module = _WRITERS.get(target.suffix.lower())
    if module is None:
        from tokenloom.formats import loom

        return loom.dumps(definition), []
    from tokenloom.engine.merges import derive_merges
    from tokenloom.formats.conversion import Conversion

    try:
        refuse_doubtful_patterns(definition)
    except UnsupportedError as error:
        raise UnsupportedError(f"{target}: {error}. A .loom file holds any tokenizer") from None
    conversion = Conversion(str(target), derive_merges)
    if definition.cleanup:
        conversion.lose(f"the format has no place for the {definition.cleanup} clean-up")
    writer = import_module(f"tokenloom.formats.{module}.writer")
    return writer.write(definition, conversion), conversion.losses
