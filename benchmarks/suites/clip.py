"""`tokenloom.compat.clip` on captions, beside the other ways to tokenize for CLIP.

OpenAI's own tokenizer takes part if its repository, openai/CLIP, is installed or on PYTHONPATH.
"""

import importlib.util
import os
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.suite import OURS, PerCall, Result, Trial, checksums
from benchmarks.suites.lines import CHECKED_LINES, short_lines
from benchmarks.vocabularies import vocabulary_file

SENTENCE = "If yes I'm happy to send in a PR!"
CAPTIONS = 16_384


def merges_file() -> Path:
    path = Path(os.getenv("TOKENLOOM_VOCAB_DIR", ""), "bpe_simple_vocab_16e6.txt.gz")
    if path.exists():
        return path
    from tokenloom import sources

    return sources.locate("clip").path


def open_calls(engine: str, preset: str) -> tuple[Callable, Callable]:
    """The calls for one text, and for a list of texts as a padded array."""
    if engine == OURS:
        from tokenloom.compat import clip

        if preset == "openai":
            ours = clip.SimpleTokenizer(merges_file())
            return ours.encode, partial(ours.tokenize, truncate=True)
        ours = clip.Tokenizer(merges_file())
        return ours.encode, ours.tokenize_batch
    if engine == "instant-clip":
        import instant_clip_tokenizer

        instant = instant_clip_tokenizer.Tokenizer()
        return instant.encode, instant.tokenize_batch
    if engine == "transformers":
        from transformers import PreTrainedTokenizerFast

        fast = PreTrainedTokenizerFast(
            tokenizer_file=str(vocabulary_file("clip")), pad_token="<|endoftext|>"
        )
        shape = {"padding": "max_length", "max_length": 77, "truncation": True}
        return partial(fast.encode, add_special_tokens=False), partial(
            fast, **shape, return_tensors="np"
        )
    import numpy as np

    from tokenloom.cli.origins import openai_clip

    encode = openai_clip(merges_file()).encode

    def pad(texts: list[str]) -> np.ndarray:
        rows = np.zeros((len(texts), 77), np.int32)
        for row, text in zip(rows, texts, strict=True):
            ids = [49406, *encode(text)[:75], 49407]
            row[: len(ids)] = ids
        return rows

    return encode, pad


def captions(trial: Trial) -> list[str]:
    """Short English lines, each seen once."""
    return short_lines(replace(trial, column="english"))[:CAPTIONS]


class Clip(PerCall):
    name = "clip"
    title = "CLIP captions: one sentence again and again, one unseen caption a call, padded batches"
    unit = "µs a caption"
    target = 3.0
    rows = ("instant", "openai")
    columns = ("sentence", "unseen", "batch-8", "batch-256", "batch-4096")

    def peers(self, row: str) -> list[str]:
        return ["instant-clip", "transformers", *["CLIP"] * bool(importlib.util.find_spec("clip"))]

    def origin(self, row: str) -> str:
        return "instant-clip"

    def prepare(self, trial: Trial) -> None:
        merges_file()
        captions(trial)

    def measure(self, trial: Trial) -> Result:
        encode, pad = open_calls(trial.engine, trial.row)
        texts = [SENTENCE] * CAPTIONS if trial.column == "sentence" else captions(trial)
        call, items = encode, texts
        if size := int(trial.column.partition("-")[2] or 0):
            call, items = pad, [texts[i : i + size] for i in range(0, len(texts), size)]
        # The entity makes the OpenAI preset import ftfy, which is part of its start-up.
        call(["hello &#48;"] if size else "hello &#48;")
        with self.stopwatch(len(texts)) as result:
            deque(map(call, items), maxlen=0)
        # The peers clean text in other ways, so only the two that claim the same ids are compared.
        if trial.row == "instant" and trial.engine in (OURS, "instant-clip"):
            sample = texts[:CHECKED_LINES]
            result.checksums = checksums(pad(sample) if size else map(encode, sample))
        return result
