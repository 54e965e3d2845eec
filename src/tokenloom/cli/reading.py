"""The input of a command: files, standard input, or the text itself."""

import io
import mmap
import os
import re
import stat
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tokenloom.errors import ArgumentError, FormatError, TextError
from tokenloom.texts.names import NOT_AN_ARCHIVE, is_compressed, reading, refuse_bundle

# Small enough that a block and all that is made of it stay in the processor's cache.
BLOCK_BYTES = 1 << 17
STANDARD_INPUT = "standard input"


class Input(NamedTuple):
    """One source of UTF-8. A byte order mark at its start is not part of the text."""

    name: str
    path: Path | None = None
    given: bytes | None = None
    """The value of `--text`."""

    @property
    def is_large(self) -> bool:
        """Whether it is a stored file of more than one block."""
        return self.path is not None and self.path.stat().st_size > BLOCK_BYTES

    def view(self) -> memoryview:
        """All of it, unchecked. A large plain file is mapped and not copied."""
        if self.given is not None:
            return memoryview(self.given)
        with self._open() as stream:
            if self.is_large and not is_compressed(self.name):
                data = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            else:
                data = memoryview(stream.read())
        return data[3:] if bytes(data[:3]) == BOM_UTF8 else data

    def read_text(self) -> str:
        """All of it, with its line ends as they are."""
        return decode_utf8(self.view(), self.name)

    def blocks(self) -> Iterator[bytes]:
        """Whole lines, as many as have arrived. Memory follows the longest line."""
        held: list[bytes] = []
        mark = BOM_UTF8
        with self._open() as stream:
            while chunk := stream.read1(BLOCK_BYTES):
                if cut := chunk.rfind(b"\n") + 1:
                    yield b"".join([*held, memoryview(chunk)[:cut]]).removeprefix(mark)
                    held, mark = [], b""
                held.append(chunk[cut:])
        if rest := b"".join(held).removeprefix(mark):
            yield rest

    @contextmanager
    def _open(self) -> Iterator[Any]:
        if self.path is None:
            yield sys.stdin.buffer if self.given is None else io.BytesIO(self.given)
            return
        with reading(self.name), self.path.open("rb") as stored:
            if not is_compressed(self.name):
                yield stored
                return
            from xopen import xopen

            with xopen(stored, "rb", threads=0) as unpacked:
                if unpacked is stored or not stored.peek(1):
                    raise FormatError(f"{self.name}: {NOT_AN_ARCHIVE}")
                yield unpacked


def inputs(files: Sequence[str], text: str | None) -> list[Input]:
    """What a command's FILE... and `--text` name."""
    if text is not None:
        if files:
            raise ArgumentError("give files or --text, not both")
        return [Input("--text", given=text.encode())]
    try:
        return named_inputs(files)
    except FileNotFoundError as error:
        if not re.search(r"[/\\]|\.\w+$", error.filename):
            error.strerror = f"{error.strerror}. To give the text itself, use --text"
        raise


def named_inputs(files: Sequence[str]) -> list[Input]:
    """A wrong name fails now, before any output."""
    if sys.platform == "win32":  # whose shells leave wildcards to the program
        from glob import glob

        found = ([] if os.path.lexists(name) else sorted(glob(name)) for name in files)
        files = [each for name, some in zip(files, found, strict=True) for each in some or [name]]
    return [_standard_input() if name == "-" else _file(name) for name in files or ["-"]]


def _standard_input() -> Input:
    if sys.stdin is None:
        raise ArgumentError("standard input is closed: name a file")
    with suppress(OSError):
        _refuse_if_output(STANDARD_INPUT, os.fstat(sys.stdin.fileno()))
    return Input(STANDARD_INPUT)


def _file(name: str) -> Input:
    status = os.stat(name)
    if stat.S_ISDIR(status.st_mode):
        raise ArgumentError(f"{name} is a directory: name the files in it")
    refuse_bundle(name)
    _refuse_if_output(name, status)
    return Input(str(Path(name)), Path(name))


def _refuse_if_output(name: str, status: os.stat_result) -> None:
    """After `>>` a command would read its own output without end, and after `>` read nothing."""
    with suppress(OSError):
        output = sys.stdout and os.fstat(sys.stdout.fileno())
        if output and stat.S_ISREG(output.st_mode) and os.path.samestat(status, output):
            raise ArgumentError(f"{name} is also the output: send that to another file")


def decode_utf8(data: bytes | memoryview, name: str, first_line: int = 1) -> str:
    try:
        return str(data, "utf-8")
    except UnicodeDecodeError as error:
        line = first_line + error.object.count(b"\n", 0, error.start)
        column = error.start - error.object.rfind(b"\n", 0, error.start)
        raise TextError(
            f"{name}:{line}: byte {column} of the line (0x{data[error.start]:02X}) is not UTF-8. "
            "Save the text as UTF-8."
        ) from None
