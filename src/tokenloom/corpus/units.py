"""One unit of work, from its input to its shards. Threads and Ray tasks both run this."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import closing, suppress
from typing import BinaryIO, NamedTuple

import msgspec
from msgspec import Struct

from tokenloom.corpus.documents import Encoded, encode_segments
from tokenloom.corpus.folder import START_AGAIN, Folder, ShardRecord
from tokenloom.corpus.manifest import Options, Shard, Span, Stored
from tokenloom.corpus.plan import Unit
from tokenloom.corpus.shards import ShardWriter
from tokenloom.errors import ArgumentError
from tokenloom.tokenizer import Tokenizer

Advance = Callable[[int], object]
"""Is told of each further so many bytes of input that are done."""


class Job(NamedTuple):
    tok: Tokenizer
    """Its template puts every id around a document that the options ask for."""
    options: Options
    folder: Folder


class Outcome(Struct):
    """The record of a finished unit."""

    stamp: str
    shards: list[Shard]
    skipped_rows: int
    skipped: Stored
    lines: int
    """In the last segment. The next unit's bad rows are counted on from there."""


def skipped_name(unit: Unit) -> str:
    return f"unit-{unit.number:05}.jsonl"


def run_unit(job: Job, unit: Unit, threads: int, advance: Advance = id) -> Outcome:
    """Do what is left of the unit. Running it twice, even at the same time, does no harm."""
    run = _Run(job, unit)
    name = f"unit-{unit.number:05}"
    outcome = job.folder.recall(name, Outcome)
    if not (outcome and run.agrees_with(outcome)):
        try:
            outcome = run.complete(threads, advance)
        finally:
            with suppress(OSError):  # a full disk fails once more, and would hide the first error
                run.abandon()
        job.folder.record(name, outcome)
    advance(unit.size - run.bytes_done)
    return outcome


class _Run:
    def __init__(self, job: Job, unit: Unit) -> None:
        self.job, self.folder, self.unit, self.stamp = job, job.folder, unit, unit.stamp()
        self.shards: list[Shard] = []
        self.writer: ShardWriter | None = None
        self.bytes_done = 0
        while record := self.folder.recall(self.next_name, ShardRecord):
            if record.stamp != self.stamp or not self.folder.holds(record.shard):
                break
            self.shards.append(record.shard)

    @property
    def next_name(self) -> str:
        return f"shard-{self.unit.number:05}-{len(self.shards):05}"

    def agrees_with(self, outcome: Outcome) -> bool:
        listed = self.folder.work / skipped_name(self.unit)
        is_listed = not outcome.skipped_rows or outcome.skipped.is_at(listed)
        return is_listed and (outcome.stamp, outcome.shards) == (self.stamp, self.shards)

    def complete(self, threads: int, advance: Advance) -> Outcome:
        draft = self.folder.draft()
        with draft.open("wb") as skipped:
            skipped_rows, lines = self._write_shards(threads, advance, skipped)
        stored = Stored.of(draft)
        if skipped_rows:
            draft.replace(self.folder.work / skipped_name(self.unit))
        draft.unlink(missing_ok=True)
        return Outcome(self.stamp, self.shards, skipped_rows, stored, lines)

    def abandon(self) -> None:
        if self.writer:
            self.writer.close()

    def _write_shards(self, threads: int, advance: Advance, skipped: BinaryIO) -> tuple[int, int]:
        written = sum(shard.documents for shard in self.shards)
        tok, options, _ = self.job
        segment, block, seen, skipped_rows = None, None, 0, 0
        with closing(encode_segments(tok, options, self.unit.segments, written, threads)) as blocks:
            for encoded in blocks:
                seen = (seen if encoded.segment is segment else 0) + encoded.passed
                segment, block = encoded.segment, encoded.block
                self._add(encoded, seen)
                seen += len(encoded.batch)
                skipped.write(msgspec.json.Encoder().encode_lines(encoded.bad_rows))
                skipped_rows += len(encoded.bad_rows)
                step = min(block.stored_size, self.unit.size - self.bytes_done)
                self.bytes_done += step
                advance(step)
        for file, _, _ in self.unit.segments:
            if not file.is_unchanged():
                raise ArgumentError(f"the input {file.name} changed while the job ran")
        if self.writer:
            self._commit(self.writer)
        is_last = segment is self.unit.segments[-1]
        return skipped_rows, block.lines_read() if block and is_last else 0

    def _add(self, encoded: Encoded, seen: int) -> None:
        """A shard ends before the document that would overfill it, so blocks leave no trace."""
        (file, start, end), batch, options = encoded.segment, encoded.batch, self.job.options
        (ids, starts), first = batch.buffers(), 0
        while first < len(batch):
            if not self.writer:
                self.writer = ShardWriter(options, (self.folder.draft(), self.folder.draft()))
            room = options.shard_tokens - self.writer.tokens
            last = bisect_right(starts, starts[first] + room) - 1
            last = max(last, first + (not self.writer.documents))
            if last > first:
                span = Span(file.name, start, end, seen + first, last - first)
                self.writer.add(ids, starts[first : last + 1], span)
            if (first := last) < len(batch):
                self._commit(self.writer)

    def _commit(self, writer: ShardWriter) -> None:
        shard = writer.finish(self.next_name)
        # Inputs that were touched or copied are encoded again, and must give the same shard.
        if (earlier := self.folder.recall(shard.name, ShardRecord)) and earlier.shard != shard:
            names = " or ".join(span.file for span in shard.inputs[:5])
            names += " or one after it" * (len(shard.inputs) > 5)
            raise ArgumentError(
                f"{self.folder.path} holds another job: the input {names} has changed since "
                f"{shard.name} was written. {START_AGAIN}"
            )
        self.folder.record(shard.name, ShardRecord(self.stamp, shard))
        for draft, (name, stored) in zip(writer.drafts, shard.files.items(), strict=True):
            self.folder.publish(draft, name, stored)
        self.shards.append(shard)
        self.writer = None
