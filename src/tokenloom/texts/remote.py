"""Input files, on disk or behind an fsspec URL: finding them, and opening them."""

import glob
import os
import re
import stat
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple, cast

from tokenloom.errors import (
    ArgumentError,
    FormatError,
)
from tokenloom.texts.names import public, reading

_URL = re.compile(r"[a-z][\w+.-]+(://|::)", re.IGNORECASE)
_CHAIN = re.compile(r"::(?![0-9a-f:]*\])")  # but not inside an IPv6 address
# What the stores call the things that change when a file does.
_STAMP_KEYS = ("ETag", "etag", "generation", "blob_id", "CRC", "mtime", "created", "Last-Modified")


class InputFile(NamedTuple):
    name: str
    """As the user wrote it, less any secret. For messages and records."""
    location: str
    """An absolute path or a URL."""
    size: int
    stamp: str
    """Changes when the content does, and maybe when it does not. Empty if nothing tells."""

    def open(self) -> BinaryIO:
        if not _URL.match(self.location):
            return open(self.location, "rb")
        filesystem, path = _filesystem(self.location)
        stream = filesystem.open(path, "rb")
        stream.filesystem = filesystem  # an archive's closes the archive when it is dropped
        return cast(BinaryIO, stream)

    def is_unchanged(self) -> bool:
        with reading(self.name):
            return _describe(self.location)[2:] == self[2:]


def find_files(pattern: str) -> Iterator[tuple[InputFile, bool]]:
    """The files of a name, a folder or a glob, sorted, and whether each came from a folder.

    Hidden files count only where they are named.
    """
    with reading(public(pattern)):
        yield from _find_remote(pattern) if _URL.match(pattern) else _find_local(pattern)


def _find_local(pattern: str) -> Iterator[tuple[InputFile, bool]]:
    matches = [pattern] if os.path.lexists(pattern) else glob.glob(pattern, recursive=True)
    if not matches:
        raise FileNotFoundError
    for match in sorted(matches):
        if not os.path.isdir(match):
            yield _describe(match), False
        elif match == pattern or "**" not in pattern:  # which has been into the folders already
            yield from ((_describe(path), True) for path in sorted(_walk(match, frozenset())))


def _walk(folder: str, above: frozenset[str]) -> Iterator[str]:
    """Links are followed, but not round in a circle."""
    if (real := os.path.realpath(folder)) in above:
        return
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(".")]
    for entry in visible:
        yield from _walk(entry.path, above | {real}) if entry.is_dir() else [entry.path]


def _find_remote(url: str) -> Iterator[tuple[InputFile, bool]]:
    filesystem, path = _filesystem(url)
    is_web = url.lower().startswith(("http:", "https:"))
    if "*" in path or (glob.has_magic(path) and not is_web and not filesystem.exists(path)):
        found, in_folder = filesystem.glob(path, detail=True), False
    elif is_web or not filesystem.isdir(path):
        yield _describe(url), False
        return
    else:
        found, in_folder = filesystem.find(path, detail=True), True
    # The file's path stands where the pattern stood, so that hosts and chained URLs are kept.
    first, chain, outer = url.partition("::")
    root = first.rstrip("/").removesuffix(path.strip("/"))
    for match, info in sorted(found.items()):
        if info["type"] != "directory" and not (in_folder and "/." in match[len(path) :]):
            location = root + match.lstrip("/")
            if _filesystem(location + chain + outer)[1] != match:
                location = filesystem.unstrip_protocol(match)
            yield _describe(location + chain + outer), in_folder


def _describe(location: str) -> InputFile:
    if _URL.match(location):
        filesystem, path = _filesystem(location)
        filesystem.invalidate_cache(path)
        info = filesystem.info(path)
        # In a chain such as zip://a.txt::s3://b.zip, the name ends with the file that is read.
        name = "::".join(public(url) for url in _CHAIN.split(location)[::-1])
        if info["size"] is None:
            raise FormatError(f"{name}: the server gives no size: download the file")
        stamp = " ".join(str(info[key]) for key in _STAMP_KEYS if key in info)
        return InputFile(name, location, info["size"], stamp)
    name = public(os.path.normpath(location))
    with reading(name):
        status = os.stat(location)
    if not stat.S_ISREG(status.st_mode):
        raise ArgumentError(f"{name} is a pipe or a device, which cannot be read again to resume")
    # Tools put mtime back after an edit. None can do that to ctime.
    stamp = f"{status.st_mtime_ns} {status.st_ctime_ns}"
    return InputFile(name, os.path.realpath(location), status.st_size, stamp)


def _filesystem(url: str) -> tuple[Any, str]:
    from fsspec import url_to_fs

    return cast(tuple[Any, str], url_to_fs(url))
