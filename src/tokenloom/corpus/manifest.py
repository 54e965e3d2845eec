"""manifest.json: what a corpus was made from, and what it holds.

Stored folders must open in every later release. A new field needs a default, and a change of
meaning needs a new version.
"""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from xxhash import xxh3_128

from tokenloom.errors import FormatError, UnsupportedError

KIND, VERSION = "tokenloom-corpus", 1
MANIFEST, SKIPPED = "manifest.json", "skipped.jsonl"
SHARD_NAME = r"shard-[0-9]+-[0-9]+"

Format = Literal["megatron", "nanogpt", "llmc"]
Count = Annotated[int, Meta(ge=0)]


class Stored(Struct, frozen=True):
    """A file's size, and the checksum that `xxh128sum` prints."""

    size: Count
    xxh128: str

    @classmethod
    def of(cls, path: Path) -> "Stored":
        checksum, room = xxh3_128(), memoryview(bytearray(1 << 18))
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(room):
                checksum.update(room[:size])
            return cls(file.tell(), checksum.hexdigest())

    def is_at(self, path: Path) -> bool:
        return path.is_file() and path.stat().st_size == self.size and self.of(path) == self


class Options(Struct, frozen=True):
    """Everything but the inputs and the vocabulary that decides the output's bytes."""

    format: Format
    dtype: Literal["uint16", "int32", "uint32"]
    shard_tokens: Count
    field: str | None
    whole_files: bool
    eos_id: Count | None
    add_special_tokens: bool
    skip_bad_rows: bool


class Input(Struct, frozen=True):
    file: str
    size: Count


class Span(Struct):
    """Of the documents that start in these bytes of a file: `documents`, after `skip` others."""

    file: str
    start: Count
    end: Count
    skip: Count
    documents: Count


class Shard(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=rf"\A{SHARD_NAME}\Z")]
    documents: Count
    tokens: Count
    bin: Stored
    idx: Stored
    inputs: list[Span]

    @property
    def files(self) -> dict[str, Stored]:
        """The index is last: a reader that finds it finds the ids too."""
        return {f"{self.name}.bin": self.bin, f"{self.name}.idx": self.idx}


class Manifest(Struct, frozen=True, kw_only=True):
    """What a corpus folder holds, and how it was made."""

    kind: str = KIND
    version: int = VERSION
    finished: bool = False
    tokenizer: str
    """The fingerprint."""
    vocab_size: Count
    options: Options
    documents: Count = 0
    tokens: Count = 0
    skipped_rows: Count = 0
    skipped: Stored | None = None
    inputs: list[Input]
    shards: list[Shard] = []

    @property
    def files(self) -> dict[str, Stored]:
        """The record of each file that the job wrote, by name."""
        files = {name: stored for shard in self.shards for name, stored in shard.files.items()}
        return files | ({SKIPPED: self.skipped} if self.skipped else {})


class _Heading(Struct):
    kind: Literal["tokenloom-corpus"]
    version: int


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    data = path.read_bytes()
    try:
        if (version := msgspec.json.decode(data, type=_Heading).version) == VERSION:
            return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise FormatError(f"{path} is damaged, or is not a corpus's manifest: {error}") from None
    raise UnsupportedError(f"{path} has version {version}, which needs a later tokenloom")


def to_json(record: Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"
