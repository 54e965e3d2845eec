"""Text that defeats caches and quadratic algorithms: one character, or no word twice."""

import random
from dataclasses import replace
from string import ascii_lowercase

from benchmarks.suite import OURS, Result, Suite, Trial, checksums
from benchmarks.suites.batch import time_batch
from benchmarks.work import remembered

RUNS = {"letter": "a", "digit": "7", "space": " ", "emoji": "🧵"}
CHECKED_MEGABYTES = 0.005  # tiktoken fails on long runs of spaces


def stress_text(column: str, megabytes: float) -> str:
    size = int(megabytes * 1e6)
    if column in RUNS:
        return RUNS[column] * (size // len(RUNS[column].encode()))
    return remembered(f"corpora/distinct-{megabytes:g}", lambda: distinct_words(size))


def distinct_words(size: int) -> str:
    chooser, words = random.Random(0), {}
    while len(words) * 8 < size:
        words["".join(chooser.choices(ascii_lowercase, k=chooser.randint(6, 10)))] = None
    return " ".join(words)[:size]


class Stress(Suite):
    name = "stress"
    title = "4 MB of one character, or of distinct words"
    target = 1.0
    core = True
    columns = (*RUNS, "distinct")
    megabytes = 4
    screening_megabytes = 0.1
    timeout = 10

    def measure(self, trial: Trial) -> Result:
        result, _ = time_batch(self, trial, [stress_text(trial.column, trial.megabytes)])
        result.checksums = self.reference(trial)
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        return checksums(trial.load().encode_each([stress_text(trial.column, CHECKED_MEGABYTES)]))


class Growth(Suite):
    name = "growth"
    title = "40 MB of the same, against a tenth of it"
    target = 0.5
    core = True
    columns = Stress.columns
    megabytes = 40
    most_trials = 1
    timeout = 60

    def peers(self, row: str) -> list[str]:
        return ["a tenth"]

    def measure(self, trial: Trial) -> Result:
        text = stress_text(trial.column, trial.megabytes / (1 if trial.engine == OURS else 10))
        return time_batch(self, replace(trial, engine=OURS), [text])[0]
