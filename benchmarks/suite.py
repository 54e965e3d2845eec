"""What a suite is. To add one, subclass `Suite` in a new module of `benchmarks/suites/`."""

import functools
import gc
import mmap
import re
import signal
import time
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import corpora
from benchmarks.engines import ENGINES, ORIGINS, PEERS, Engine
from benchmarks.vocabularies import VOCABULARIES, formats, vocabulary_file

OURS = "tokenloom"
TOUCHED_BYTES = 800 << 20


@dataclass(frozen=True)
class Trial:
    """One engine's turn at one cell. `engine` is a name, or a name and a format: "tokie:json"."""

    row: str
    column: str
    engine: str
    corpora: str
    megabytes: float
    threads: int
    screening: bool = False

    def documents(self) -> list[str]:
        return corpora.documents(self.column, self.corpora, self.megabytes)

    def file(self) -> Path:
        return vocabulary_file(self.row, self.engine.partition(":")[2])

    def load(self) -> Engine:
        """The engine, with the row's vocabulary, after it has encoded one word."""
        return load_engine(self.engine.partition(":")[0], str(self.file()), self.threads)


@dataclass
class Result:
    """`amount` is the work done, in megabytes or calls. Engines are compared by its rate."""

    amount: float
    seconds: float = 0
    cpu_seconds: float = 0
    peak_megabytes: float = 0
    checksums: frozenset[int] = frozenset()

    @property
    def rate(self) -> float:
        return self.amount / self.seconds


class Suite:
    """A table of cells. `measure` and `reference` run in a fresh process, the rest in the first.

    A module of suites imports engines inside those two methods only.
    """

    name: str
    title: str
    unit = "MB/s"
    target: float | None = 2.0
    """The ratio to the fastest peer that each cell should reach."""
    core = False
    """Runs when no suite is named."""
    rows: Sequence[str] = VOCABULARIES
    columns: Sequence[str] = corpora.KINDS
    threads = 1
    megabytes: float = corpora.MOST_MEGABYTES
    screening_megabytes: float | None = None
    """If set, all peers first run on this much, and only the fast ones in full."""
    most_trials = 1_000
    timeout = 600
    """Seconds of CPU time that the timed part may take."""

    def peers(self, row: str) -> list[str]:
        """By default, every library with each format of the vocabulary that it reads."""
        return [
            f"{name}:{file_format}"
            for name, engine in PEERS.items()
            for file_format in formats(row)
            if file_format in engine.formats and row in (engine.vocabularies or VOCABULARIES)
        ]

    def origin(self, row: str) -> str:
        """The engine that `reference` is given."""
        return f"{ORIGINS[formats(row)[0]]}:{formats(row)[0]}"

    def prepare(self, trial: Trial) -> None:
        """Make the files that the trial needs."""
        if trial.row in VOCABULARIES:
            trial.file()
        if trial.column in corpora.KINDS:
            corpora.corpus_file(trial.column, trial.corpora)

    def measure(self, trial: Trial) -> Result:
        raise NotImplementedError

    def reference(self, trial: Trial) -> frozenset[int]:
        """Checksums that a right result has. Asked only if `measure` gives some."""
        return self.measure(trial).checksums

    def figure(self, rate: float) -> float:
        """A rate in the suite's unit."""
        return rate

    def reaches_target(self, rate: float, peer_rate: float) -> bool:
        return self.target is None or rate >= self.target * peer_rate

    @contextmanager
    def stopwatch(self, amount: float) -> Iterator[Result]:
        """Time a block, and find how far it makes the process grow."""
        result = Result(amount)
        gc.disable()
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = memory_megabytes("VmRSS")
        signal.setitimer(signal.ITIMER_PROF, self.timeout)  # ends the process, even in native code
        cpu_start, start = time.process_time(), time.perf_counter()
        yield result
        result.seconds = time.perf_counter() - start
        result.cpu_seconds = time.process_time() - cpu_start
        signal.setitimer(signal.ITIMER_PROF, 0)
        result.peak_megabytes = memory_megabytes("VmHWM") - before
        gc.enable()


class PerCall(Suite):
    """A suite whose amount is a number of calls."""

    unit = "µs a call"

    def figure(self, rate: float) -> float:
        return 1e6 / rate


@functools.cache
def load_engine(name: str, path: str, threads: int) -> Engine:
    engine = ENGINES[name](path, threads)
    list(engine.encode_each(["hello"]))
    return engine


def memory_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def touch_memory() -> None:
    """A virtual machine's first touch of a page can cost more than encoding, so pay it first."""
    with mmap.mmap(-1, TOUCHED_BYTES, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        memory[:: mmap.PAGESIZE] = bytes(TOUCHED_BYTES // mmap.PAGESIZE)


def megabytes_of(texts: Iterable[str]) -> float:
    return sum(len(text) if text.isascii() else len(text.encode()) for text in texts) / 1e6


def as_list(ids: Sequence[int]) -> list[int]:
    return ids.tolist() if hasattr(ids, "tolist") else list(ids)


def checksums(rows: Iterable[Sequence[int]]) -> frozenset[int]:
    return frozenset(zlib.crc32(array("I", as_list(row))) for row in rows)
