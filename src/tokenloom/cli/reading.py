"""The input of a command: files, standard input, or the text itself."""

import io
import mmap
import os
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tokenloom.errors import ArgumentError, FormatError, TextError

# Small enough that a block and all that is made of it stay in the processor's cache.
BLOCK_BYTES = 1 << 17
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


class Input(NamedTuple):
    """One source of UTF-8. A byte order mark at its start is not part of the text."""

    name: str
    path: Path | None = None
    given: bytes | None = None
    """The value of `--text`."""

    def read_bytes(self) -> bytes:
        """All of it, unchecked."""
        if self.given is not None:
            return self.given
        with self._open() as stream:
            return bytes(stream.read().removeprefix(BOM_UTF8))

    def view(self) -> memoryview:
        """As `read_bytes`, but a large plain file is mapped and not copied."""
        if not self.path or self._is_compressed or self.path.stat().st_size <= BLOCK_BYTES:
            return memoryview(self.read_bytes())
        with self._open() as stream:
            data = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
        return data[3:] if bytes(data[:3]) == BOM_UTF8 else data

    def read_text(self) -> str:
        """All of it, with its line ends as they are."""
        return decode_utf8(self.read_bytes(), self.name)

    def blocks(self, scale: int = 1) -> Iterator[bytes]:
        """Whole lines, as many as have arrived. Memory follows the longest line."""
        held: list[bytes] = []
        mark = BOM_UTF8
        with self._open() as stream:
            while chunk := stream.read1(scale * BLOCK_BYTES):
                if cut := chunk.rfind(b"\n") + 1:
                    yield b"".join([*held, memoryview(chunk)[:cut]]).removeprefix(mark)
                    held, mark = [], b""
                held.append(chunk[cut:])
        if rest := b"".join(held).removeprefix(mark):
            yield rest

    @property
    def _is_compressed(self) -> bool:
        return self.path is not None and self.path.suffix.lower() in COMPRESSED

    @contextmanager
    def _open(self) -> Iterator[Any]:
        if self.given is not None:
            yield io.BytesIO(self.given)
        elif self.path is None:
            if sys.stdin is None:
                raise ArgumentError("standard input is closed: name a file, or give --text")
            yield sys.stdin.buffer
        elif self._is_compressed:
            from xopen import xopen

            try:
                with xopen(self.path, "rb", threads=0) as stream:
                    yield stream
            except Exception as error:  # Each codec has errors of its own.
                raise FormatError(f"{self.name}: cannot be read: {error}") from error
        else:
            with self.path.open("rb") as stream:
                yield stream


def inputs(files: Sequence[Path] | None, text: str | None = None) -> list[Input]:
    """What a command's FILE... and `--text` name. A missing file fails now, before any output."""
    if text is not None:
        if files:
            raise ArgumentError("give files or --text, not both")
        return [Input("--text", given=os.fsencode(text))]
    found = []
    for path in files or [Path("-")]:
        if str(path) == "-":
            found.append(Input("standard input"))
        else:
            path.stat()
            found.append(Input(str(path), path))
    return found


def decode_utf8(data: bytes, name: str, first_line: int = 1) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        column = error.start - data.rfind(b"\n", 0, error.start)
        raise TextError(
            f"{name}:{line}: byte {column} of the line (0x{data[error.start]:02X}) is not UTF-8. "
            "Save the text as UTF-8."
        ) from None
