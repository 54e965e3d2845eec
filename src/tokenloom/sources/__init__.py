"""A name, hub id or folder becomes local files. The only code that touches the network."""

import os
from pathlib import Path
from typing import NamedTuple

from tokenloom.errors import ArgumentError, ArgumentTypeError, DownloadError, NotFoundError
from tokenloom.sources.folders import HubFolder, LocalFolder, is_hub_id
from tokenloom.sources.names import find_published

_BUILTIN = Path(__file__).parent.parent / "data" / "builtin.loom"
_FILE_SUFFIXES = tuple(".json .model .tiktoken .loom .kit .gguf .vocab .txt .bpe .gz".split())  # noqa: SIM905


class Location(NamedTuple):
    name: str
    """For messages."""
    path: Path | None
    """None if the source is the whole folder."""
    folder: LocalFolder | HubFolder | None = None
    preset: str | None = None
    """What the name says beyond its file, as "p50k_edit" does."""


def locate(source: str | os.PathLike[str], revision: str | None = None) -> Location:
    """What is on disk comes first, then a published vocabulary's name, then the hub."""
    if not isinstance(source, str | os.PathLike):
        raise ArgumentTypeError(f"expected a path or a name, not {type(source).__name__}")
    if not isinstance(revision, str | None):
        raise ArgumentTypeError(f"`revision` must be a str, not {type(revision).__name__}")
    name = os.fsdecode(source)
    found = _on_disk(name) or (_by_name(name) if isinstance(source, str) else None)
    if found is None:
        if isinstance(source, str) and _may_be_on_hub(name):
            return _on_hub(name, revision)
        raise NotFoundError(f"{name}: no such file or folder" if name else "the path is empty")
    if revision is not None:
        raise ArgumentError(f"`revision` applies only to hub ids, and {name} is not one")
    return found


def _on_disk(name: str) -> Location | None:
    expanded = os.path.expanduser(name)
    path = Path(expanded)
    if os.path.isdir(expanded):
        return Location(name, None, LocalFolder(path))
    if os.path.isfile(expanded):
        return Location(name, path, LocalFolder(path.parent))
    if os.path.exists(expanded):
        raise ArgumentError(f"{name} is a pipe or a device. Save the vocabulary to a file first")
    return None


def _by_name(name: str) -> Location | None:
    if name == "builtin":
        return Location(name, _BUILTIN)
    if name.lower().endswith(_FILE_SUFFIXES) or not (published := find_published(name)):
        return None
    from tokenloom.sources.download import download

    return Location(name, download(published), preset=published.preset)


def _may_be_on_hub(name: str) -> bool:
    """A mistyped path is not sent to the hub, where it can be told from an id."""
    parts = name.split("/")
    if not is_hub_id("/".join(parts[:2])) or {"", ".", ".."} & set(parts):
        return False
    if len(parts) > 2:
        return not os.path.isdir("/".join(parts[:2]))
    return not name.lower().endswith(_FILE_SUFFIXES)


def _on_hub(name: str, revision: str | None) -> Location:
    parts = name.split("/")
    repository, inner = "/".join(parts[:2]), parts[2:]
    names_a_file = name.lower().endswith(_FILE_SUFFIXES)
    whole = HubFolder(repository, revision)
    try:
        whole.names()
    except (DownloadError, NotFoundError) as error:
        if names_a_file:  # It may well be a mistyped path.
            raise NotFoundError(f"{name}: no such file ({error})") from error
        raise
    if not inner:
        return Location(name, None, whole)
    if path := whole.find("/".join(inner)):
        return Location(name, path, HubFolder(repository, revision, "/".join(inner[:-1])))
    if names_a_file:
        raise NotFoundError(f"{name}: no such file, here or in the hub repository {repository}")
    return Location(name, None, HubFolder(repository, revision, "/".join(inner)))
