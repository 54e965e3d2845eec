"""Lists of ids to `str`: a document a call, and a few ids a call."""

import zlib
from collections import deque
from dataclasses import replace

from benchmarks.processes import run_fresh
from benchmarks.suite import PerCall, Result, Suite, Trial, as_list, megabytes_of
from benchmarks.work import remembered

FEW = 4
CHECKED_ROWS = 50


def encode_documents(trial: Trial) -> list[list[int]]:
    engine = trial.load()
    batch = engine.encode_batch(documents := trial.documents())
    return [as_list(engine.row(batch, index)) for index in range(len(documents))]


class Decode(Suite):
    name = "decode"
    title = "decode, a document a call"
    core = True
    megabytes = 4
    screening_megabytes = 0.3

    def prepare(self, trial: Trial) -> None:
        super().prepare(trial)
        self.origin_ids(trial)

    def origin_ids(self, trial: Trial) -> list[list[int]]:
        trial = replace(trial, engine=self.origin(trial.row))
        name = f"corpora/{trial.corpora}/ids/{trial.row}-{trial.column}-{trial.megabytes:g}"
        return remembered(name, lambda: run_fresh(encode_documents, [trial])[0])

    def measure(self, trial: Trial) -> Result:
        return self.time_rows(trial, self.origin_ids(trial), megabytes_of(trial.documents()))

    def time_rows(self, trial: Trial, rows: list[list[int]], amount: float) -> Result:
        engine = trial.load()
        list(engine.decode_each([rows[0][:1]]))
        with self.stopwatch(amount) as result:
            deque(engine.decode_each(rows), maxlen=0)
        result.checksums = frozenset(map(checksum, engine.decode_each(rows[:CHECKED_ROWS])))
        return result


class DecodeFew(PerCall, Decode):
    name = "decode-few"
    title = f"decode, {FEW} ids a call"
    megabytes = 0.3
    screening_megabytes = 0.3

    def measure(self, trial: Trial) -> Result:
        documents = self.origin_ids(trial)
        rows = [ids[at : at + FEW] for ids in documents for at in range(0, len(ids), FEW)]
        return self.time_rows(trial, rows, len(rows))


def checksum(text: str | None) -> int:
    """Spacing is left out: libraries have their own habits, and still do the same work."""
    return zlib.crc32("".join((text or "").replace("</w>", " ").split()).encode())
