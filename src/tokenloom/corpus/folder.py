"""The output folder, and the rules that let a job stop at any moment.

- A file is written as a draft and then renamed, so it is there whole or not at all.
- A shard's record is written before its files, so the job knows every file that it made.
- A file is never replaced. Its name must be free, or hold the very same bytes.

Shards are not synced to the disk: a job that resumes, like a reader, goes by their checksums.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.structs import asdict

from tokenloom.corpus.manifest import (
    MANIFEST,
    SHARD_NAME,
    SKIPPED,
    Manifest,
    Shard,
    Stored,
    read_manifest,
    to_json,
)
from tokenloom.errors import ArgumentError

OWN_FILE = re.compile(rf"{SHARD_NAME}\.(bin|idx)|{re.escape(MANIFEST)}|{re.escape(SKIPPED)}")
START_AGAIN = "Choose another folder, or start again with --restart"
_DRAFT = re.compile(r"[0-9a-f]{32}\.draft")
_RECORD = re.compile(rf"({SHARD_NAME}|unit-[0-9]+|skipped)\.jsonl?")

Record = TypeVar("Record", bound=Struct)


class ShardRecord(Struct):
    stamp: str
    """Of the unit's inputs, when the shard was made."""
    shard: Shard


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.work = self.path / ".tokenloom"

    @contextmanager
    def claimed(self, job: Manifest, restart: bool) -> Iterator[None]:
        """Hold the folder for `job`, if it is new or holds the same job."""
        if self.path.exists() and not self.path.is_dir():
            raise ArgumentError(f"{self.path} is a file, and a corpus needs a folder")
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.work / "lock").acquire(blocking=False)
        except Timeout:
            raise ArgumentError(f"another job is writing to {self.path}") from None
        with lock:
            self._delete_work(_DRAFT)
            try:
                self._begin(job, restart)
                yield
            finally:
                self._delete_work(_DRAFT)

    def draft(self) -> Path:
        return self.work / f"{uuid4().hex}.draft"

    def publish(self, draft: Path, name: str, stored: Stored) -> None:
        target = self.path / name
        if not os.path.lexists(target):
            draft.rename(target)
        elif stored.is_at(target):
            draft.unlink()
        else:
            raise _in_the_way(target)

    def holds(self, shard: Shard) -> bool:
        return all(stored.is_at(self.path / name) for name, stored in shard.files.items())

    def recall(self, name: str, kind: type[Record]) -> Record | None:
        try:
            return msgspec.json.decode((self.work / f"{name}.json").read_bytes(), type=kind)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def record(self, name: str, record: Struct) -> None:
        draft = self.draft()
        draft.write_bytes(to_json(record))
        draft.replace(self.work / f"{name}.json")

    def finish(self, manifest: Manifest) -> None:
        self._refuse_files_but({MANIFEST, *manifest.files})
        self._write_manifest(manifest)

    def _begin(self, job: Manifest, restart: bool) -> None:
        earlier = read_manifest(self.path) if os.path.lexists(self.path / MANIFEST) else None
        if earlier and not restart:
            if not (change := _change(earlier, job)):
                return
            if earlier.finished or any(self._recorded_files()):
                raise ArgumentError(f"{self.path} holds another job: {change}. {START_AGAIN}")
        if earlier:
            for name, stored in [*earlier.files.items(), *self._recorded_files()]:
                if stored.is_at(self.path / name):
                    (self.path / name).unlink()
        self._refuse_files_but({MANIFEST})
        self._delete_work(_RECORD)
        self._write_manifest(job)

    def _recorded_files(self) -> Iterator[tuple[str, Stored]]:
        for path in self.work.glob("shard-*.json"):
            if record := self.recall(path.stem, ShardRecord):
                yield from record.shard.files.items()
        if skipped := self.recall("skipped", Stored):
            yield SKIPPED, skipped

    def _refuse_files_but(self, expected: set[str]) -> None:
        for name in sorted(os.listdir(self.path)):
            if OWN_FILE.fullmatch(name.lower()) and name not in expected:
                raise _in_the_way(self.path / name)

    def _write_manifest(self, manifest: Manifest) -> None:
        with (draft := self.draft()).open("wb") as file:
            file.write(to_json(manifest))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.path / MANIFEST)

    def _delete_work(self, names: re.Pattern[str]) -> None:
        for name in filter(names.fullmatch, os.listdir(self.work)):
            (self.work / name).unlink(missing_ok=True)


def _in_the_way(path: Path) -> ArgumentError:
    return ArgumentError(
        f"{path} is in the way: it is damaged, or this job did not write it. "
        "Move or delete it, and run the job again"
    )


def _change(earlier: Manifest, job: Manifest) -> str:
    """The first difference that would make earlier shards wrong for this job."""
    if earlier.tokenizer != job.tokenizer:
        return "the vocabulary is another"
    # A job that stopped at a bad row may go on past it: what it has written had none.
    goes_on = job.options.skip_bad_rows and not earlier.finished
    for name, value in asdict(job.options).items():
        was = getattr(earlier.options, name)
        if was != value and not (goes_on and name == "skip_bad_rows"):
            return f"{name} was {was!r}, and is now {value!r}"
    before, now = ({each.file: each.size for each in run.inputs} for run in (earlier, job))
    for name in before | now:
        if before.get(name) != now.get(name):
            fate = "is new" if name not in before else "has changed" if name in now else "is gone"
            return f"the input {name} {fate}"
    return "the inputs are in another order" if earlier.inputs != job.inputs else ""
