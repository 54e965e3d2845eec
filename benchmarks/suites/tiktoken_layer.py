"""`tokenloom.compat.tiktoken` beside tiktoken, through the same calls with their defaults."""

from collections import deque
from typing import Any

from benchmarks.suite import OURS, Result, Suite, Trial, checksums, megabytes_of
from benchmarks.suites.lines import short_lines

CHECKED = 50


def encoding(trial: Trial) -> Any:
    if trial.engine != OURS:
        return trial.load().tokenizer
    from tokenloom.compat.tiktoken import Encoding

    return Encoding._of(trial.row, trial.load().tokenizer.definition)


class Lines(Suite):
    name = "tiktoken-lines"
    title = "compat.tiktoken: encode, one short line a call"
    target = 5.0
    rows = ("cl100k", "o200k")
    megabytes = 8

    def peers(self, row: str) -> list[str]:
        return ["tiktoken:tiktoken"]

    def texts(self, trial: Trial) -> list[str]:
        return short_lines(trial)

    def run(self, encoder: Any, texts: list[str]) -> object:
        return deque(map(encoder.encode, texts), maxlen=0)

    def measure(self, trial: Trial) -> Result:
        texts, encoder = self.texts(trial), encoding(trial)
        self.run(encoder, ["hello |"])
        with self.stopwatch(megabytes_of(texts)) as result:
            kept = self.run(encoder, texts)
        del kept
        result.checksums = checksums(encoder.encode_batch(texts[:CHECKED]))
        return result


class Documents(Lines):
    name = "tiktoken-documents"
    title = "compat.tiktoken: encode, one document a call"

    def texts(self, trial: Trial) -> list[str]:
        return trial.documents()


class Batch(Documents):
    name = "tiktoken-batch"
    title = "compat.tiktoken: encode_batch, on two cores"
    threads = 2

    def run(self, encoder: Any, texts: list[str]) -> object:
        return encoder.encode_batch(texts)
