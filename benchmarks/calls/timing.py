"""One library's turn at a group of calls, in a process of its own."""

import gc
import pickle
import re
import statistics
import tempfile
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from importlib import import_module
from itertools import chain, count, cycle, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from benchmarks import corpora
from benchmarks.calls.libraries import OPENERS, Names
from benchmarks.calls.table import GROUPS, Call
from benchmarks.suite import OURS, Trial

# After each round, the timing ends if all so far have taken over so many seconds.
ENOUGH = (0.025, 0.004, 0)
NO_GROWING_CACHE = ("kitoken", "sentencepiece", "tokenizers-0.23")
BATCH = 8
MEGABYTES = 6
# How many texts a round takes: lines of 20 to 120 characters, or documents of about 4,000.
SIZES = {"small": 128, "large": 8}


def batches(items: list[Any]) -> list[Any]:
    return [items[at : at + BATCH] for at in range(0, len(items), BATCH)]


def tokens(names: Names, texts: list[str]) -> Iterator[int]:
    return chain.from_iterable(map(names["ids"], texts))


INPUTS: dict[str, Callable[[Names, list[str]], list[Any]]] = {
    "text": lambda _, texts: texts,
    "texts": lambda _, texts: batches(texts),
    "arrow": lambda _, texts: list(map(import_module("pyarrow").array, batches(texts))),
    "batch": lambda names, texts: list(map(names["engine"].encode_batch, batches(texts) * 8)),
    "ids": lambda names, texts: list(filter(None, map(names["ids"], texts))),
    "array": lambda names, texts: [np.array(ids, "u4") for ids in INPUTS["ids"](names, texts)],
    "rows": lambda names, texts: batches(INPUTS["ids"](names, texts)),
    "pieces": lambda names, texts: [list(map(names["piece"], names["ids"](t))) for t in texts],
    "id": lambda names, texts: list(tokens(names, texts)),
    "piece": lambda names, texts: list(map(names["piece"], tokens(names, texts))),
    "nothing": lambda _, texts: [None] * 1_000,
    "path": lambda names, _: [next(names["paths"])],
    "once": lambda *_: [None],
    "start": lambda *_: [None],
    "pickled": lambda names, _: [pickle.dumps(names["t"])],
}
# These make a tokenizer.
START_UP = ("start", "pickled")
ONCE = ("once", *START_UP)
NO_TEXT = ("nothing", "path", *ONCE)
ONE_SIZE = ("id", "piece", *NO_TEXT)


class Place(NamedTuple):
    """A cell of a group's table. `call` is tokenloom's expression."""

    given: str
    call: str
    size: str
    corpus: str


class Timing(NamedTuple):
    """`seconds` is for one call. Two drop-ins that agree have one `checksum`."""

    seconds: float
    checksum: int


def expression(call: Call, library: str) -> str | None:
    return call if isinstance(call, str) else call.get(library.partition(":")[0])


def supplies(kind: str, corpus_set: str) -> dict[str, Iterator[str]]:
    """Lines come from the back of the sample and documents from the front, so they do not meet."""
    documents = corpora.documents(kind, corpus_set, MEGABYTES)
    lines = (line for document in documents[::-1] for line in document.split("\n"))
    return {"small": cycle(x for x in lines if 20 <= len(x) <= 120), "large": cycle(documents)}


def time_group(group: str, kinds: list[str], wanted: str, trial: Trial) -> dict[Place, Timing]:
    names = OPENERS[group.partition("-")[0]](trial)
    names |= {"np": np, "pickle": pickle, "repeat": repeat, "deepcopy": deepcopy}
    found = {}
    gc.disable()
    with tempfile.TemporaryDirectory() as folder:
        names["paths"] = (f"{folder}/{number}" for number in count())
        for kind in kinds:
            supply = supplies(kind, trial.corpora)
            deque(map(names["ids"], islice(supply["large"], 32)), maxlen=0)
            for place, call in places(group, kind, kind == kinds[0]):
                rounds = [list(islice(supply[place.size], SIZES[place.size])) for _ in ENOUGH]
                if not re.search(wanted, place.call):
                    continue
                if own := expression(call, trial.engine):
                    try:
                        found[place] = time_call(own, names, place.given, rounds)
                        continue
                    except Exception:
                        # Another drop-in may lack a call. Anywhere else the table is wrong.
                        if trial.engine not in GROUPS[group].peers[1:]:
                            raise
                # Every library's cache has seen the same text, whichever calls it has.
                if not trial.engine.startswith(NO_GROWING_CACHE):
                    deque(map(names["ids"], chain(*rounds)), maxlen=0)
    return found


def places(group: str, kind: str, is_first: bool) -> Iterator[tuple[Place, Call]]:
    for given, calls in GROUPS[group].calls.items():
        for call in calls if is_first or given not in NO_TEXT else ():
            for size in ["small"] if given in ONE_SIZE else SIZES:
                yield Place(given, expression(call, OURS), size, kind), call


def time_call(code: str, names: Names, given: str, rounds: list[list[str]]) -> Timing:
    exec(f"def once(x): return {code}\ndef loop(inputs):\n for x in inputs: {code}", names)
    checksum, seconds = 0, []
    if given not in ONCE:
        # This also makes the tables that a call builds on first use.
        sample = INPUTS[given](names, ["Héllo there, 世界!", "It's a loom."] * (BATCH // 2))
        checksum = zlib.crc32(repr(plain(names["once"](sample[0]))).encode())
    for texts in rounds[: 1 if given in ONCE else None]:
        inputs = INPUTS[given](names, texts)
        start = time.perf_counter()
        names["loop"](inputs)
        seconds.append((time.perf_counter() - start) / len(inputs))
        if min(seconds) * len(inputs) > ENOUGH[len(seconds) - 1]:
            break
    return Timing(statistics.median_low(seconds), checksum)


def plain(result: Any) -> Any:
    if isinstance(result, Mapping):
        return sorted((key, plain(value)) for key, value in result.items())
    if isinstance(result, list | tuple):
        return list(map(plain, result))
    if isinstance(result, set):
        return sorted(result)
    return result.tolist() if isinstance(result, np.ndarray) else result
