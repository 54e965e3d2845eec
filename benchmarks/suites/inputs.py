"""Offsets and model inputs, beside the libraries that have them."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from benchmarks.suite import OURS, PerCall, Result, Suite, Trial, checksums, megabytes_of
from benchmarks.suites.lines import short_lines
from benchmarks.vocabularies import formats

CHECKED = 100
BATCH = 32
MAX_LENGTH = 512


def analyzer(trial: Trial) -> Callable[[str], Any]:
    tokenizer = trial.load().tokenizer
    if trial.engine.startswith("sentencepiece"):
        return lambda text: tokenizer.encode(text, return_type="offset_mapping")
    call = tokenizer.analyze if trial.engine.startswith(OURS) else tokenizer.encode
    return lambda text: call(text, add_special_tokens=False)


def ids_and_offsets(found: Any) -> tuple[list[int], list[tuple[int, int]]]:
    if isinstance(found, dict):
        return found["ids"], found["offsets"]
    return found.ids, found.offsets


class Analyze(Suite):
    name = "analyze"
    title = "analyze, one document a call"
    target = 10.0
    megabytes = 4

    def peers(self, row: str) -> list[str]:
        return ["tokenizers-0.23:json", *["sentencepiece:model"] * ("model" in formats(row))]

    def origin(self, row: str) -> str:
        return "sentencepiece:model" if formats(row)[0] == "model" else "tokenizers-0.23:json"

    def job(self, trial: Trial) -> Callable[[str], Any]:
        return analyzer(trial)

    def texts(self, trial: Trial) -> list[str]:
        return trial.documents()

    def amount(self, texts: list[str]) -> float:
        return megabytes_of(texts)

    def measure(self, trial: Trial) -> Result:
        texts, job = self.texts(trial), self.job(trial)
        job("hello")
        with self.stopwatch(self.amount(texts)) as result:
            deque(map(job, texts), maxlen=0)
        # Each peer is the origin of its own format's offsets, so neither can be wrong.
        if trial.engine.startswith(OURS):
            result.checksums = self.reference(trial)
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        found = map(ids_and_offsets, map(analyzer(trial), self.texts(trial)[:CHECKED]))
        return checksums([*ids, *(end for _, end in offsets)] for ids, offsets in found)


class AnalyzeLists(Analyze):
    name = "analyze-lists"
    title = "analyze, one document a call, and its ids and offsets read as Python lists"

    def job(self, trial: Trial) -> Callable[[str], Any]:
        analyze = analyzer(trial)
        return lambda text: ids_and_offsets(analyze(text))


class AnalyzeLines(PerCall, Analyze):
    name = "analyze-lines"
    title = "analyze, one short line a call"

    def texts(self, trial: Trial) -> list[str]:
        return short_lines(trial)

    def amount(self, texts: list[str]) -> float:
        return len(texts)


def input_builder(trial: Trial) -> Callable[[Sequence[str]], Any]:
    """From texts to padded ids and an attention mask, as int64 arrays."""
    import numpy as np

    tokenizer = trial.load().tokenizer
    if trial.engine.startswith(OURS):
        return lambda texts: tokenizer.model_inputs(
            texts, max_length=MAX_LENGTH, pad_id=0, add_special_tokens=False, threads=trial.threads
        )
    if trial.engine.startswith("tokenizers-1.0"):
        from tokenizers import Padding, Truncation

        shape = {"padding": Padding(), "truncation": Truncation(MAX_LENGTH)}
        encode = partial(tokenizer.encode_batch, **shape)
    else:
        tokenizer.enable_truncation(MAX_LENGTH)
        tokenizer.enable_padding()
        encode = tokenizer.encode_batch_fast

    def stack(rows: list[Any]) -> Any:
        return np.array(list(map(np.from_dlpack, rows)), np.int64)

    def build(texts: Sequence[str]) -> Any:
        rows = encode(texts, add_special_tokens=False)
        if len(rows) > 1 and hasattr(rows[0], "ids_dlpack"):
            return {
                "input_ids": stack([row.ids_dlpack for row in rows]),
                "attention_mask": stack([row.attention_mask_dlpack for row in rows]),
            }
        return {
            "input_ids": np.array([row.ids for row in rows], np.int64),
            "attention_mask": np.array([row.attention_mask for row in rows], np.int64),
        }

    return build


class ModelInputs(Suite):
    name = "inputs"
    title = f"model_inputs, {BATCH} documents a call, cut to {MAX_LENGTH} tokens"
    target = 3.0
    megabytes = 4

    def peers(self, row: str) -> list[str]:
        return ["tokenizers-0.23:json", "tokenizers-1.0:json"]

    def origin(self, row: str) -> str:
        return "tokenizers-0.23:json"

    def batches(self, trial: Trial) -> list[list[str]]:
        documents = trial.documents()
        return [documents[at : at + BATCH] for at in range(0, len(documents), BATCH)]

    def amount(self, batches: list[list[str]]) -> float:
        return sum(map(megabytes_of, batches))

    def measure(self, trial: Trial) -> Result:
        batches, build = self.batches(trial), input_builder(trial)
        build(["hello"])
        with self.stopwatch(self.amount(batches)) as result:
            deque(map(build, batches), maxlen=0)
        return result


class ModelInputsLines(PerCall, ModelInputs):
    name = "inputs-lines"
    title = "model_inputs, one short line a call"

    def batches(self, trial: Trial) -> list[list[str]]:
        return [[line] for line in short_lines(trial)]

    def amount(self, batches: list[list[str]]) -> float:
        return len(batches)
