"""Random and n-best encodings, one short line a call. tokenizers 1.0 has neither."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.suite import OURS, PerCall, Result, Trial, checksums
from benchmarks.suites.lines import CHECKED_LINES, short_lines

AMOUNT = 0.1
BEST = 16
SENTENCEPIECE, TOKENIZERS = "sentencepiece:model", "tokenizers-0.23:json"
PEERS = {
    "gpt2 dropout": [TOKENIZERS],
    "llama2 dropout": [SENTENCEPIECE, TOKENIZERS],
    "t5 alpha": [SENTENCEPIECE, TOKENIZERS],
    "xlm-r alpha": [TOKENIZERS],
    "t5 among-best": [SENTENCEPIECE],
    "t5 nbest": [SENTENCEPIECE],
}


def plain(trial: Trial) -> Trial:
    return replace(trial, row=trial.row.split()[0])


def sampler(trial: Trial) -> Callable[[str], object]:
    tokenizer, way = plain(trial).load().tokenizer, trial.row.split()[1]
    if trial.engine == TOKENIZERS:
        setattr(tokenizer.model, way, AMOUNT)
        return lambda text: tokenizer.encode(text).ids
    if way == "nbest":
        if trial.engine == OURS:
            return partial(tokenizer.nbest, n=BEST)
        return partial(tokenizer.nbest_encode, nbest_size=BEST)
    best = BEST if way == "among-best" else None
    if trial.engine == SENTENCEPIECE:
        return partial(tokenizer.encode, enable_sampling=True, alpha=AMOUNT, nbest_size=best or -1)
    if way == "dropout":
        return partial(tokenizer.sample, dropout=AMOUNT)
    return partial(tokenizer.sample, alpha=AMOUNT, nbest=best)


class Sampling(PerCall):
    name = "sampling"
    title = "sample and nbest, one short line a call"
    rows = tuple(PEERS)
    megabytes = 0.3

    def peers(self, row: str) -> list[str]:
        return PEERS[row]

    def origin(self, row: str) -> str:
        return PEERS[row][0]

    def prepare(self, trial: Trial) -> None:
        super().prepare(plain(trial))

    def measure(self, trial: Trial) -> Result:
        lines, sample = short_lines(trial), sampler(trial)
        sample("hello")
        with self.stopwatch(len(lines)) as result:
            deque(map(sample, lines), maxlen=0)
        if trial.row.endswith("nbest"):
            rows = (row for line in lines[:CHECKED_LINES] for row in sample(line))
            result.checksums = checksums(rows)
        return result
