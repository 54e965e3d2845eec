"""Cuts files and streams into blocks of whole lines."""

import io
import os
import sys
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache, partial
from typing import IO, Any, BinaryIO

from tokenloom import limits
from tokenloom.errors import ArgumentError, FormatError, LimitError
from tokenloom.kernels.texts.lines import count_newlines
from tokenloom.texts.blocks import BadRow, Block, Layout
from tokenloom.texts.names import (
    JSON_SUFFIXES,
    NOT_AN_ARCHIVE,
    is_compressed,
    is_parquet,
    reading,
    refuse_bundle,
    unpacked_name,
)

BLOCK_BYTES = 1 << 20
# A decompressor that meets damage loses what the same call had unpacked, so reads are small.
_READ_BYTES = 1 << 16


def layout_of(name: str, field: str | None = None, *, keep_ends: bool = False) -> Layout:
    """Rows with fields if the name says so, or if there is a field and the name is no .txt."""
    unpacked = unpacked_name(name)
    is_asked = field is not None and not unpacked.endswith(".txt")
    if is_asked or is_parquet(name) or unpacked.endswith(JSON_SUFFIXES):
        return Layout("text" if field is None else field)
    return Layout(None, keep_ends)


def read_file(path: str | os.PathLike[str], layout: Layout) -> Iterator[Block]:
    """`read_stream` on a local file."""
    refuse_bundle(name := os.fspath(path))
    with reading(name), open(name, "rb") as stream:
        yield from read_stream(stream, name, layout)


def read_stream(stream: BinaryIO, name: str, layout: Layout) -> Iterator[Block]:
    """Blocks of about BLOCK_BYTES. Compression is recognised, and the stream is left open."""
    if is_parquet(name):
        yield from read_range(lambda: nullcontext(stream), name, layout, 0, sys.maxsize)
        return
    stored = _Counted(stream)
    with io.BufferedReader(stored) as packed, _unpacked(packed, name) as unpacked:
        if unpacked is packed and is_compressed(name):
            damage = BadRow(name, 1, NOT_AN_ARCHIVE)
            yield Block(name, layout, bytearray(), 1, stored.count, damage)
        else:
            yield from _blocks(unpacked, stored, name, layout, at_file_start=True)


def read_range(
    open_file: Callable[[], AbstractContextManager[BinaryIO]],
    name: str,
    layout: Layout,
    start: int,
    end: int,
) -> Iterator[Block]:
    """The lines that start within bytes `start` to `end` of an uncompressed file.

    Ranges that tile a file give each of its lines once. `open_file` is called again only to find
    the number of a bad row's line.
    """
    if is_compressed(name):
        raise ArgumentError(f"{name} is compressed, so it cannot be read in ranges")
    if is_parquet(name):
        from tokenloom.texts.parquet import read_parquet

        with open_file() as stream:
            yield from read_parquet(stream, name, layout, start, end)
        return

    @cache
    def lines_skipped() -> int:
        with open_file() as again:
            before = partial(io.BufferedReader(_Counted(again, start)).read, BLOCK_BYTES)
            return sum(map(count_newlines, iter(before, b"")))

    with open_file() as stream:
        start, end = _line_start(stream, start), _line_start(stream, end)
        stream.seek(start)
        stored = _Counted(stream, max(end - start, 0))
        for block in _blocks(io.BufferedReader(stored), stored, name, layout, start == 0):
            yield replace(block, lines_skipped=lines_skipped)


class _Counted(io.RawIOBase):
    """Counts what is read from a stream, up to a limit. Closing it leaves the stream open."""

    def __init__(self, stream: BinaryIO, limit: int = sys.maxsize) -> None:
        self.stream, self.limit, self.count = stream, limit, 0
        self.failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self.stream.read(min(len(buffer), self.limit - self.count))
        except Exception as error:
            self.failure = error
            raise
        buffer[: len(data)] = data
        self.count += len(data)
        return len(data)


def _unpacked(packed: BinaryIO, name: str) -> BinaryIO:
    if name.lower().endswith((".txt", *JSON_SUFFIXES)):
        return packed
    from xopen import xopen

    return xopen(packed, "rb", threads=0)


def _line_start(stream: BinaryIO, offset: int) -> int:
    """Where the first line at or after `offset` starts, or else the end of the file."""
    if offset <= 0:
        return 0
    stream.seek(min(offset, stream.seek(0, os.SEEK_END) or 1) - 1)
    while (data := stream.read(_READ_BYTES)) and b"\n" not in data:
        pass
    return stream.tell() - len(data.partition(b"\n")[2])


def _blocks(
    unpacked: IO[bytes], stored: _Counted, name: str, layout: Layout, at_file_start: bool
) -> Iterator[Block]:
    lines, line, accounted, more = bytearray(), 1, 0, True
    while more:
        damage = None
        try:
            more = _read_lines(unpacked, lines)
        except Exception as error:  # each decompressor has error classes of its own
            if stored.failure or isinstance(error, MemoryError):
                raise
            more, damage = False, f"the archive is cut short or damaged: {error}"
        end = lines.rfind(b"\n") + 1 if more or damage else len(lines)
        if len(lines) > limits.MAX_UNCUT_BYTES:
            line += count_newlines(lines[:BLOCK_BYTES])
            raise LimitError(f"{name}:{line}: a line is over {limits.MAX_UNCUT_BYTES:,} bytes long")
        rest = lines[end:]
        del lines[end:]
        if at_file_start and line == 1:
            _drop_mark(lines, name, layout)
        next_line = line + count_newlines(lines)
        bad_row = BadRow(name, next_line, damage) if damage else None
        yield Block(name, layout, lines, line, stored.count - accounted, bad_row)
        lines, line, accounted = rest, next_line, stored.count


def _drop_mark(lines: bytearray, name: str, layout: Layout) -> None:
    if lines.startswith(BOM_UTF8):
        del lines[: len(BOM_UTF8)]
    # Not one bad row to skip: most of the lines after it would pass for UTF-8, as garbage.
    elif lines.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and layout == Layout():
        raise FormatError(f"{name}: this is UTF-16 text. Save it as UTF-8")


def _read_lines(unpacked: IO[bytes], lines: bytearray) -> bool:
    """Extend `lines` to a block's size and past a newline, or to the limit. False at the end."""
    while data := unpacked.read(_READ_BYTES):
        lines += data
        if len(lines) >= BLOCK_BYTES and (b"\n" in data or len(lines) > limits.MAX_UNCUT_BYTES):
            return True
    return False
