"""Measure a suite's cells: choose the peers worth running, then alternate them with tokenloom."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from benchmarks.processes import Failure, run_fresh
from benchmarks.suite import OURS, Result, Suite, Trial
from benchmarks.work import WORK, remembered, write

# A peer stays in while the fastest is at most so many times faster. A small sample is hard on
# engines that cache, hence the wide margin there.
SCREENING_MARGIN = 2.5
RECORD_MARGIN = 1.5
TRIAL_MARGIN = 1.2


@dataclass(frozen=True)
class Options:
    vocabularies: list[str] | None
    columns: list[str] | None
    engines: list[str] | None
    corpora: str
    megabytes: float | None
    trials: int


@dataclass
class Entry:
    """How one engine did in one cell. `differs` is the share of checks unlike the origin's."""

    rates: list[float] = field(default_factory=list)
    peak_megabytes: float = 0
    differs: float = 0
    failure: str = ""
    from_earlier_run: bool = False

    @property
    def rate(self) -> float:
        """Zero for an engine that failed or is wrong throughout: it sets no bar."""
        return 0 if self.failure or self.differs == 1 else statistics.median(self.rates)


@dataclass
class Cell:
    suite: str
    row: str
    column: str
    entries: dict[str, Entry]

    @property
    def fastest_peer(self) -> str | None:
        rates = {name: entry.rate for name, entry in self.entries.items() if name != OURS}
        return max(near_best(rates, 1), default=None)

    @property
    def ratio(self) -> float | None:
        if self.fastest_peer and OURS in self.entries:
            return self.entries[OURS].rate / self.entries[self.fastest_peer].rate
        return None


def near_best(rates: dict[str, float], margin: float) -> list[str]:
    best = max(rates.values(), default=0)
    return [name for name, rate in rates.items() if rate and rate * margin >= best]


def chosen(names: list[str], wanted: list[str] | None) -> list[str]:
    return [name for name in names if not wanted or name.startswith(tuple(wanted))]


class Contest:
    def __init__(self, suite: Suite, options: Options) -> None:
        self.suite = suite
        self.options = options

    def cells(self) -> Iterator[Cell]:
        for row in chosen(list(self.suite.rows), self.options.vocabularies):
            for column in chosen(list(self.suite.columns), self.options.columns):
                yield self.run_cell(row, column)

    def run_cell(self, row: str, column: str) -> Cell:
        names = chosen([OURS, *self.suite.peers(row)], self.options.engines)
        if not self.options.engines:
            names = [OURS, *self.worth_running(row, column)]
        entries = {name: Entry() for name in names}
        for _ in range(min(self.options.trials, self.suite.most_trials)):
            for name in names:
                self.run_trial(self.trial(row, column, name), entries[name])
            rates = {name: entries[name].rate for name in names if name != OURS}
            names = [OURS] * (OURS in names) + near_best(rates, TRIAL_MARGIN)
        if list(entries) == [OURS]:
            for name, rate in self.records(row, column).items():
                entries[name] = Entry([rate], from_earlier_run=True)
        return Cell(self.suite.name, row, column, entries)

    def trial(self, row: str, column: str, engine: str) -> Trial:
        megabytes = min(self.suite.megabytes, self.options.megabytes or self.suite.megabytes)
        return Trial(row, column, engine, self.options.corpora, megabytes, self.suite.threads)

    def key(self, trial: Trial) -> str:
        cell = f"{trial.row}-{trial.column}-{trial.megabytes:g}"
        return f"results/{trial.corpora}/{self.suite.name}/{cell}"

    def run_trial(self, trial: Trial, entry: Entry) -> None:
        self.suite.prepare(trial)
        (result,) = run_fresh(self.suite.measure, [trial])
        if isinstance(result, Failure):
            entry.failure = result.reason
        else:
            entry.rates.append(result.rate)
            entry.peak_megabytes = max(entry.peak_megabytes, result.peak_megabytes)
            entry.differs = max(entry.differs, self.differs(trial, result))
        if trial.engine == OURS:
            return
        if entry.rate and trial.threads == 1 and result.cpu_seconds:
            # A record keeps peers out of later runs, so other work must not have slowed it.
            self.record(trial, result.amount / result.cpu_seconds)
        elif entry.failure in ("", "timed out"):
            self.record(trial, entry.rate)

    def record(self, trial: Trial, rate: float) -> None:
        best = max(rate, self.records(trial.row, trial.column).get(trial.engine, 0))
        write(WORK / self.key(trial) / trial.engine, str(best).encode())

    def differs(self, trial: Trial, result: Result) -> float:
        if not result.checksums:
            return 0
        trial = replace(trial, engine=self.suite.origin(trial.row), screening=False)

        def ask_origin() -> frozenset[int]:
            self.suite.prepare(trial)
            (answer,) = run_fresh(self.suite.reference, [trial])
            if isinstance(answer, Failure):
                raise SystemExit(f"{trial.engine} gives no reference for {trial}: {answer.reason}")
            return answer

        expected = remembered(f"{self.key(trial)}-origin", ask_origin)
        return len(expected - result.checksums) / len(expected)

    def records(self, row: str, column: str) -> dict[str, float]:
        """The best rate that each peer has had in this cell, on this machine."""
        folder = WORK / self.key(self.trial(row, column, OURS))
        paths = [folder / name for name in self.suite.peers(row)]
        return {path.name: float(path.read_text()) for path in paths if path.exists()}

    def worth_running(self, row: str, column: str) -> list[str]:
        peers = self.suite.peers(row)
        if self.suite.screening_megabytes is None:
            return peers
        records = self.records(row, column)
        rates = {name: self.screen(row, name)[column] for name in peers if records.get(name) != 0}
        untried = [name for name in near_best(rates, SCREENING_MARGIN) if name not in records]
        return near_best(records, RECORD_MARGIN) + untried

    def screen(self, row: str, engine: str) -> dict[str, float]:
        """An engine's rate in each column, on a sample. By CPU time, which other work spares."""
        sample = {"megabytes": self.suite.screening_megabytes, "threads": 1, "screening": True}
        trials = [replace(self.trial(row, each, engine), **sample) for each in self.suite.columns]

        def rate(trial: Trial, result: Result | Failure) -> float:
            if isinstance(result, Failure) and "ModuleNotFoundError" in result.reason:
                raise SystemExit(f"{result.reason}: pip install -r benchmarks/requirements.txt")
            if isinstance(result, Failure) or self.differs(trial, result) == 1:
                return 0
            return result.amount / (result.cpu_seconds or result.seconds)

        def run() -> dict[str, float]:
            for trial in trials:
                self.suite.prepare(trial)
            results = run_fresh(self.suite.measure, trials)
            return dict(zip(self.suite.columns, map(rate, trials, results), strict=True))

        # Suites that share a method, and so differ only in threads, share a screening.
        method = self.suite.measure.__qualname__
        return remembered(f"results/screening/{method}/{row}-{engine}", run)
