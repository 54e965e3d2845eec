"""Which files a job reads, and how they are shared out as units of work.

The plan follows from the files' sizes and the options alone, never from the number of workers.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from xxhash import xxh3_128_hexdigest

from tokenloom.corpus.folder import OWN_FILE
from tokenloom.corpus.manifest import Options
from tokenloom.errors import ArgumentError, NotFoundError
from tokenloom.texts import layout_of
from tokenloom.texts.names import holds_texts, is_compressed, refuse_bundle
from tokenloom.texts.remote import InputFile, find_files

# At four bytes of text a token, a unit fills about four shards.
UNIT_BYTES_PER_TOKEN = 16
LEAST_UNIT_BYTES = 1 << 16


class Segment(NamedTuple):
    """The documents that start within these bytes of a file."""

    file: InputFile
    start: int
    end: int


class Unit(NamedTuple):
    number: int
    segments: list[Segment]

    @property
    def size(self) -> int:
        return sum(segment.end - segment.start for segment in self.segments)

    def stamp(self) -> str:
        """While this stays the same, so does the unit's text."""
        stamps = (segment.file.stamp or uuid4().hex for segment in self.segments)
        return xxh3_128_hexdigest("\n".join(stamps).encode())


def is_whole(name: str, options: Options) -> bool:
    """Whether all of the file is one document."""
    return options.whole_files and layout_of(name, options.field).field is None


def list_inputs(
    patterns: Iterable[str], out: Path, options: Options, on_left_out: Callable[[str], object]
) -> list[InputFile]:
    files: dict[str, InputFile] = {}
    own = re.compile(re.escape(str(out.resolve() / "_")[:-1]) + f"({OWN_FILE.pattern})")
    for pattern in patterns:
        before = len(files)
        for file, in_folder in find_files(pattern):
            if own.fullmatch(file.location):
                continue
            if in_folder and not options.whole_files and not holds_texts(file.name):
                on_left_out(file.name)
                continue
            if not options.whole_files:
                refuse_bundle(file.name)
            if (first := files.setdefault(file.location, file)) is not file:
                again = "" if first.name == file.name else f", as {first.name}"
                raise ArgumentError(f"{file.name} is among the inputs already{again}")
        if len(files) == before:
            raise NotFoundError(f"{pattern} holds no .txt, .jsonl or .parquet files")
    if not files:
        raise ArgumentError("a corpus needs at least one input")
    return list(files.values())


def plan_units(files: list[InputFile], options: Options) -> list[Unit]:
    return [Unit(*each) for each in enumerate(_share_out(files, options))]


def _share_out(files: list[InputFile], options: Options) -> Iterator[list[Segment]]:
    unit_bytes = max(options.shard_tokens * UNIT_BYTES_PER_TOKEN, LEAST_UNIT_BYTES)
    segments: list[Segment] = []
    room = unit_bytes
    for file in files:
        divides = not is_compressed(file.name) and not is_whole(file.name, options)
        start, more = 0, True
        while more:
            if room <= 0:
                yield segments
                segments, room = [], unit_bytes
            end = min(start + room, file.size) if divides else file.size
            segments.append(Segment(file, start, end))
            start, room, more = end, room - (end - start), end < file.size
    yield segments
