"""What every reader is given: a file, the folder that it is in, and the caller's options."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from tokenloom import limits
from tokenloom.errors import ArgumentError, FormatError, LimitError, UnsupportedError

_HEAD_BYTES = 4096
_FOREIGN = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself. Run `git lfs pull`",
    b"<!doctype html": "an HTML page, not a vocabulary. Was it saved by a failed download?",
    b"<html": "an HTML page, not a vocabulary. Was it saved by a failed download?",
    b"<?xml": "an XML document, not a vocabulary. Was it saved by a failed download?",
    b"pk\x03\x04": "a zip archive, not a vocabulary. Unpack it first",
    b"\xff\xfe": "UTF-16 text. Save it as UTF-8",
    b"\xfe\xff": "UTF-16 text. Save it as UTF-8",
}


@dataclass(frozen=True)
class Options:
    """The arguments of `load` that tell a reader what its file does not."""

    pattern: str | None = None
    special_tokens: Mapping[str, int] | None = None
    preset: str | None = None

    def choose_preset(self, file: "File", presets: tuple[str, ...]) -> str:
        """Among the tokenizers that share one file. The first is the default."""
        if self.preset is not None and self.preset not in presets:
            raise ArgumentError(
                f"{file.name}: {self.preset!r} is not one of its presets: {', '.join(presets)}"
            )
        return self.preset or presets[0]


class Folder(Protocol):
    """A local folder or a hub repository. Its `str` names it in messages."""

    def find(self, name: str) -> Path | None:
        """The local copy of a file, fetched if need be, or None if there is no such file."""

    def names(self, subfolder: str = "") -> list[str]:
        """The files directly in it, or in a subfolder, which need not exist."""


class File:
    """A vocabulary file, read no further than asked. Gzip and a byte order mark are taken off."""

    def __init__(self, path: Path, folder: Folder | None = None, name: str | None = None) -> None:
        self.path = path
        self.folder = folder
        self.name = name or str(path)

    @classmethod
    def within(cls, folder: Folder, name: str) -> "File | None":
        path = folder.find(name)
        if path is None:
            return None
        (file := cls(path, folder, f"{folder}/{name}")).refuse_if_foreign()
        return file

    def refuse_if_foreign(self) -> None:
        """Say what the file is, if no reader could want it."""
        start = self.head.lstrip().lower()
        for signature, what in _FOREIGN.items():
            if start.startswith(signature):
                raise self.malformed("", f"this is {what}")

    def sibling(self, name: str) -> "File | None":
        """Another file of the same folder, for formats that have two."""
        return None if self.folder is None else File.within(self.folder, name)

    @cached_property
    def head(self) -> bytes:
        """The first few thousand bytes."""
        return self.start(_HEAD_BYTES)

    @cached_property
    def data(self) -> bytes:
        """All of it. A reader that needs only the start of a huge file opens `path` itself."""
        size = self.path.stat().st_size
        if size <= limits.MAX_FILE_BYTES:
            data = self.start(None)
            if len(data) <= limits.MAX_FILE_BYTES:
                return data
        raise LimitError(f"{self.name}: larger than the limit of {limits.MAX_FILE_BYTES:,} bytes")

    @cached_property
    def text(self) -> str:
        """All of it, with line ends left as they are."""
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise self.malformed(self.line_at(error.start), "the text is not UTF-8") from None

    @cached_property
    def fields(self) -> dict[str, bytes]:
        """The members of the JSON object that the file holds, each still unparsed."""
        from tokenloom.kernels.reading.entries import EntryError
        from tokenloom.kernels.reading.json import read_members

        try:
            return read_members(self.data)
        except EntryError as error:
            raise self.malformed(self.line_at(error.args[0]), error.args[1]) from None

    def line_at(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def malformed(self, where: str | int, why: str) -> FormatError:
        """The error to raise for a fault in a field or, given a number, in a line."""
        return FormatError(f"{self._place(where)}: {why}")

    def unsupported(self, where: str | int, why: str) -> UnsupportedError:
        """The error to raise for what is well formed but not implemented."""
        return UnsupportedError(f"{self._place(where)}: {why}")

    def _place(self, where: str | int) -> str:
        if isinstance(where, int):
            return f"{self.name}: line {where}"
        return f"{self.name}: {where}" if where else self.name

    def start(self, size: int | None) -> bytes:
        """About the first `size` bytes, or with None all that the limit allows."""
        try:
            # A buffered stream would copy the whole file once more.
            with self.path.open("rb", buffering=0) as stream:
                if stream.read(2) == b"\x1f\x8b":
                    data = self._unpack(size or limits.MAX_FILE_BYTES + 4)
                else:
                    stream.seek(0)
                    data = stream.read(size or -1)
        except OSError as error:
            raise self.malformed("", f"cannot be read: {error.strerror or error}") from None
        return data.removeprefix(codecs.BOM_UTF8)

    def _unpack(self, size: int) -> bytes:
        import gzip
        import zlib

        try:
            with gzip.open(self.path) as stream:
                return stream.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.malformed("", f"the gzip data is truncated or damaged: {error}") from None
