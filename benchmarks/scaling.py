"""Each feature at its usual size and at ten times that: `python -m benchmarks.scaling [WORD...]`.

Words choose among the cases by name. It fails if processor time or peak memory grows over twice
as much as the input does. Needs Linux.
"""

import base64
import json
import multiprocessing
import pickle
import re
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from itertools import islice, product
from pathlib import Path
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any
from warnings import catch_warnings

import tokenloom
from benchmarks.corpora import documents
from benchmarks.suites.chat import MODEL, WITH_TAGS
from benchmarks.vocabularies import vocabulary_file
from tokenloom import Tokenizer
from tokenloom import definition as d

Job = Callable[[], object]
Case = Callable[[int], Job]
"""Given the scale, prepares what is to be measured. The current folder is its own."""

MOST_GROWTH = 20
# Below these, noise is most of a figure.
LEAST_SECONDS, LEAST_MEGABYTES = 0.005, 4


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def load(vocabulary: str) -> Tokenizer:
    return tokenloom.load(vocabulary_file(vocabulary))


def prose(size: int) -> str:
    return "\n\n".join(documents("english", megabytes=size / 1e6 * 1.2))[:size]


def stream(tok: Tokenizer, text: str) -> object:
    decoder = tok.stream_decoder(stop=["never said"])
    return [*map(decoder.step, tok.encode(text))]


# By name: the usual size of the text, and the call.
CALLS: dict[str, tuple[int, Callable[[Tokenizer, str], object]]] = {
    "encode": (1_000_000, Tokenizer.encode),
    "count": (1_000_000, Tokenizer.count),
    "batch": (1_000_000, lambda tok, text: tok.encode_batch(text.splitlines(), threads=1)),
    "pieces": (100_000, Tokenizer.pieces),
    "decode": (1_000_000, lambda tok, text: tok.decode(tok.encode(text))),
    "stream": (50_000, stream),
    "analyze": (100_000, lambda tok, text: tok.analyze(text).offsets),
    "windows": (
        100_000,
        lambda tok, text: tok.model_inputs(
            [text], max_length=128, overflow=True, stride=16, offsets=True, pad_id=0
        ),
    ),
    "truncate": (300_000, lambda tok, text: tok.truncate(text, len(text) // 8)),
    "chunk": (100_000, lambda tok, text: tok.chunk(text, 256, overlap=32)),
}
RANDOM_CALLS: dict[tuple[str, str], Callable[[Tokenizer, str], object]] = {
    ("sample", "gpt2"): partial(Tokenizer.sample, dropout=0.1, seed=0),
    ("sample", "llama2"): partial(Tokenizer.sample, dropout=0.1, seed=0),
    ("sample", "t5"): partial(Tokenizer.sample, alpha=0.1, seed=0),
    ("nbest", "t5"): partial(Tokenizer.nbest, n=16),
}
TEXTS: dict[str, Callable[[int], str]] = {"prose": prose, "one word": lambda size: "a" * size}


def on_text(vocabulary: str, kind: str, size: int, call: Callable[..., object], scale: int) -> Job:
    call(tok := load(vocabulary), "So that nothing is built while the clock runs. " * 2)
    return partial(call, tok, TEXTS[kind](size * scale))


def chat(template: str | None, content: str, scale: int) -> Job:
    tok = tokenloom.load(MODEL)
    turns = [{"role": role, "content": content} for role in ("user", "assistant")]

    def mask(messages: list[dict[str, str]]) -> object:
        return tok.encode_chat(messages, template=template).assistant_mask

    mask(turns)
    return partial(mask, turns * 50 * scale)


def words(count: int) -> list[str]:
    """Shortest first, so that each is an earlier one and a letter."""
    spelled = ("".join(w) for size in range(1, 6) for w in product(ascii_lowercase, repeat=size))
    return list(islice(spelled, count))


def vocabulary_as(kind: str, count: int) -> str:
    tokens = words(count)
    if kind == "vocab.txt":
        return "\n".join(["[UNK]", *tokens, *(f"##{token}" for token in tokens)])
    if kind == "ranks":
        raw = [*(bytes([byte]) for byte in range(256)), *map(str.encode, tokens[26:])]
        return "".join(f"{base64.b64encode(t).decode()} {rank}\n" for rank, t in enumerate(raw))
    merges = [[token[:-1], token[-1]] for token in tokens[26:]]
    models = {
        "BPE": {"vocab": {token: at for at, token in enumerate(tokens)}, "merges": merges},
        "Unigram": {"vocab": [[token, -len(token) - 1.5] for token in tokens], "unk_id": 0},
    }
    return json.dumps({"model": {"type": kind, **models[kind]}})


def open_vocabulary(kind: str, scale: int) -> Callable[[], Tokenizer]:
    Path("vocabulary").write_text(vocabulary_as(kind, 50_000 * scale))

    def use() -> Tokenizer:
        tok = tokenloom.load("vocabulary", pattern="r50k" if kind == "ranks" else None)
        tok.decode(tok.encode("hello"))
        return tok

    return use


def convert(kind: str, suffix: str, scale: int) -> Job:
    tok = open_vocabulary(kind, scale)()
    options: dict[str, Any] = {"pattern": "r50k"} if suffix == ".tiktoken" else {}
    return lambda: (tok.save(f"a{suffix}", lossy=True), tokenloom.load(f"a{suffix}", **options))


def pickling(scale: int) -> Job:
    tok = open_vocabulary("BPE", scale)()
    return lambda: pickle.loads(pickle.dumps(tok))


def added_tokens(special: bool, scale: int) -> Job:
    tok, tokens = tokenloom.load(MODEL), [f"<|{word}|>" for word in words(2_000 * scale)]

    def use() -> object:
        larger = tok.with_tokens(tokens, special=special)
        chatted = larger.encode_chat([{"role": "user", "content": "".join(tokens)}])
        return larger.decode(chatted.ids), chatted.assistant_mask

    return use


def long_pattern(count: int, ending: str, scale: int) -> Job:
    """Each engine by itself: a pattern that outgrows the automaton takes a step up in cost."""
    split = d.Split(d.Regex("|".join(words(count * scale)[::-1]) + ending))
    model = d.WordLevel(d.Vocabulary.from_tokens(["<unk>"]), 0)
    return lambda: Tokenizer(d.Definition(model, splitters=(split,))).encode("hello")


def training(algorithm: Any, kind: str, scale: int) -> Job:
    texts = TEXTS[kind](200_000 * scale).splitlines()
    return partial(tokenloom.train, texts, vocab_size=2_000, algorithm=algorithm, threads=1)


def extending(scale: int) -> Job:
    texts = prose(200_000 * scale).splitlines()
    return partial(tokenloom.extend, load("gpt2"), texts, new_tokens=100 * scale, threads=1)


def corpus(files: int, size: int, scale: int) -> Job:
    """Each file has a shard of its own. One of the two sizes grows."""
    count, text = (files * scale, prose(size)) if files > 1 else (1, prose(size * scale))
    Path("in").mkdir()
    for number in range(count):
        Path("in", f"{number}.txt").write_text(text)
    write = partial(tokenloom.write_corpus, load("gpt2"), shard_tokens=size // 4, threads=1)
    return lambda: (write("in", "out"), sum(map(len, tokenloom.open_corpus("out"))))


def command(name: str, scale: int) -> Job:
    Path("in.txt").write_text(
        "12 345 6789\n" * 99_000 * scale if name == "decode" else prose(10**6 * scale)
    )
    arguments = [sys.executable, "-m", "tokenloom", name, str(vocabulary_file("gpt2")), "in.txt"]
    return partial(subprocess.run, arguments, stdout=subprocess.DEVNULL, check=True)


def cases() -> Iterator[tuple[str, Case]]:
    for name, vocabulary, kind in product(CALLS, ("gpt2", "llama2", "t5", "bert"), TEXTS):
        size, call = CALLS[name]
        size = size if kind == "prose" else min(size, 100_000)
        yield f"{name}, {vocabulary}, {kind}", partial(on_text, vocabulary, kind, size, call)
    for (name, vocabulary), kind in product(RANDOM_CALLS, TEXTS):
        call = RANDOM_CALLS[name, vocabulary]
        yield f"{name}, {vocabulary}, {kind}", partial(on_text, vocabulary, kind, 20_000, call)
    yield "chat mask, tagged", partial(chat, WITH_TAGS, "Some words. " * 30)
    yield "chat mask, untagged", partial(chat, None, "Some words. " * 30)
    yield "chat mask, spelled control tokens", partial(chat, None, "Some <|im_end|> " * 20)
    for kind in "BPE", "Unigram", "ranks", "vocab.txt":
        yield f"load, {kind}", partial(open_vocabulary, kind)
    for kind, suffix in (
        ("BPE", ".loom"),
        ("ranks", ".json"),
        ("BPE", ".model"),
        ("ranks", ".tiktoken"),
    ):
        yield f"save and load, {kind} as {suffix}", partial(convert, kind, suffix)
    yield "pickle", pickling
    yield "added tokens", partial(added_tokens, False)
    yield "added tokens, special", partial(added_tokens, True)
    yield "long pattern, automaton", partial(long_pattern, 500, "")
    yield "long pattern, backtracking", partial(long_pattern, 1_000, r"|(.)\1")
    for algorithm, kind in product(("bpe", "unigram", "wordpiece"), TEXTS):
        yield f"train, {algorithm}, {kind}", partial(training, algorithm, kind)
    yield "extend", extending
    yield "corpus, one file", partial(corpus, 1, 1_000_000)
    yield "corpus, many files", partial(corpus, 50, 2_000)
    for name in "encode", "decode", "count", "chunk":
        yield f"command, {name}", partial(command, name)


def measure(name: str, scale: int) -> tuple[float, float]:
    """Processor seconds, and the megabytes by which the process or its child grew."""
    with TemporaryDirectory() as folder, chdir(folder), catch_warnings(action="ignore"):
        job = dict(cases())[name](scale)
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        size, started = megabytes("VmRSS"), time.process_time()
        job()
        child = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = time.process_time() - started + child.ru_utime + child.ru_stime
        return seconds, max(megabytes("VmHWM") - size, child.ru_maxrss / 1024)


def measure_apart(name: str, scale: int) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(measure, name, scale).result()


def main() -> int:
    steep = []
    print(f"{'':40}{'ms':>9}{'ms, x10':>9}{'MB':>7}{'MB, x10':>9}")
    for name in (name for name, _ in cases() if all(word in name for word in sys.argv[1:])):
        (seconds, size), (later, larger) = (measure_apart(name, scale) for scale in (1, 10))
        growth = max(later / max(seconds, LEAST_SECONDS), larger / max(size, LEAST_MEGABYTES))
        steep += [name] * (growth > MOST_GROWTH)
        figures = f"{seconds * 1e3:9.1f}{later * 1e3:9.1f}{size:7.0f}{larger:9.0f}"
        print(f"{name:40}{figures}{'  not linear' * (name in steep)}", flush=True)
    return bool(steep)


if __name__ == "__main__":
    sys.exit(main())
