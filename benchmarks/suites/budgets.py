"""Counting, truncating and chunking to a budget of tokens."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks.suite import OURS, Result, Suite, Trial, megabytes_of, touch_memory

BUDGET = 512
LONG_TEXT_CHARS = 20_000
SPLITTERS = ("semchunk", "langchain", "chonkie")


def long_texts(trial: Trial) -> list[str]:
    whole = "\n\n".join(trial.documents())
    return [whole[at : at + LONG_TEXT_CHARS] for at in range(0, len(whole), LONG_TEXT_CHARS)]


def counter(trial: Trial) -> Callable[[str], int]:
    """A peer's quickest way to a count."""
    engine = trial.load()
    if trial.engine.startswith("tokie"):
        return engine.tokenizer.count_tokens
    if trial.engine.startswith("gigatoken"):
        return lambda text, encode=engine.tokenizer.encode: len(encode(text))
    return lambda text: len(next(engine.encode_each([text])))


class Limit(Suite):
    """No peer stops early, so each counts the whole text."""

    name = "limit"
    title = f"count(limit={BUDGET}), texts of {LONG_TEXT_CHARS:,} characters"
    megabytes = 4
    screening_megabytes = 0.3

    def function(self, trial: Trial) -> Callable[[str], Any]:
        if trial.engine == OURS:
            return partial(trial.load().tokenizer.count, limit=BUDGET)
        return counter(trial)

    def measure(self, trial: Trial) -> Result:
        texts, function = long_texts(trial), self.function(trial)
        function("hello")
        touch_memory()
        with self.stopwatch(megabytes_of(texts)) as result:
            deque(map(function, texts), maxlen=0)
        return result


class Truncate(Limit):
    """A peer decodes the first ids, which need not give a prefix of the text."""

    name = "truncate"
    title = f"truncate to {BUDGET} tokens, texts of {LONG_TEXT_CHARS:,} characters"

    def function(self, trial: Trial) -> Callable[[str], Any]:
        engine = trial.load()
        if trial.engine == OURS:
            return partial(engine.tokenizer.truncate, max_tokens=BUDGET)
        return lambda text: next(engine.decode_each([next(engine.encode_each([text]))[:BUDGET]]))


class Chunk(Limit):
    """Each splitter with each of the fast tokenizers that it takes."""

    name = "chunk"
    title = f"chunk to {BUDGET} tokens, texts of {LONG_TEXT_CHARS:,} characters"
    target = 5.0
    rows = ("gpt2", "cl100k", "bert", "xlm-r")
    megabytes = 16

    def peers(self, row: str) -> list[str]:
        usual = ["tiktoken:tiktoken"] if row in ("gpt2", "cl100k") else ["tokenizers-0.23:json"]
        fastest = [p for p in super().peers(row) if p in ("gigatoken:json", "nanotoken:json")]
        return [
            f"{splitter}+{library}"
            for splitter in SPLITTERS
            for library in ["tokie:json", *usual, *fastest]
            if splitter != "chonkie" or library not in fastest
        ]

    def function(self, trial: Trial) -> Callable[[str], Any]:
        if trial.engine == OURS:
            return partial(trial.load().tokenizer.chunk, max_tokens=BUDGET)
        splitter, library = trial.engine.split("+")
        trial = replace(trial, engine=library)
        if splitter == "semchunk":
            import semchunk

            return semchunk.chunkerify(counter(trial), BUDGET)
        if splitter == "langchain":
            from langchain_text_splitters import RecursiveCharacterTextSplitter

            return RecursiveCharacterTextSplitter(
                chunk_size=BUDGET, chunk_overlap=0, length_function=counter(trial)
            ).split_text
        from chonkie import RecursiveChunker

        return RecursiveChunker(trial.load().tokenizer, BUDGET)
