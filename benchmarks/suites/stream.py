"""Streaming decode: one id a step, a new stream for each document."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat

from benchmarks.suite import OURS, PerCall, Result, Trial
from benchmarks.suites import decode


def stepper(trial: Trial) -> Callable[[list[int]], Iterator[str | None]]:
    tokenizer = trial.load().tokenizer
    if trial.engine == OURS:
        return lambda ids: map(tokenizer.stream_decoder().step, ids)
    from tokenizers.decoders import DecodeStream

    return lambda ids: map(DecodeStream().step, repeat(tokenizer), ids)


class Stream(PerCall, decode.Decode):
    name = "stream"
    title = "stream_decoder, one id a step"
    core = False
    megabytes = 0.3
    screening_megabytes = None

    def peers(self, row: str) -> list[str]:
        return ["tokenizers-0.23:json"]

    def measure(self, trial: Trial) -> Result:
        rows, steps = self.origin_ids(trial), stepper(trial)
        list(steps(rows[0][:1]))
        with self.stopwatch(sum(map(len, rows))) as result:
            for ids in rows:
                deque(steps(ids), maxlen=0)
        texts = ("".join(filter(None, steps(ids))) for ids in rows[: decode.CHECKED_ROWS])
        result.checksums = frozenset(map(decode.checksum, texts))
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        return decode.Decode().measure(trial).checksums
