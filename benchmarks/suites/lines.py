"""One short line a call."""

from collections import deque
from itertools import islice

from benchmarks import corpora
from benchmarks.suite import PerCall, Result, Trial, checksums
from benchmarks.work import remembered

LINES = 20_000
CHECKED_LINES = 500


def short_lines(trial: Trial) -> list[str]:
    def select() -> list[str]:
        documents = corpora.documents(trial.column, trial.corpora)
        lines = (line for document in documents for line in document.split("\n"))
        return list(islice((line for line in lines if 20 <= len(line) <= 120), LINES))

    lines = remembered(f"corpora/{trial.corpora}/{trial.column}-lines", select)
    return list(corpora.first_megabytes(lines, trial.megabytes))


class Lines(PerCall):
    name = "lines"
    title = "encode, one short line a call"
    core = True
    screening_megabytes = 0.3

    def measure(self, trial: Trial) -> Result:
        lines, engine = short_lines(trial), trial.load()
        with self.stopwatch(len(lines)) as result:
            deque(engine.encode_each(lines), maxlen=0)
        result.checksums = self.reference(trial)
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        return checksums(trial.load().encode_each(short_lines(trial)[:CHECKED_LINES]))
