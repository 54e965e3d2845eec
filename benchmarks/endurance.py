"""One text of over 2 GiB, ten million calls, and 500 MB of distinct words.

`python -m benchmarks.endurance [VOCABULARY...]` fails on a wrong id, or if memory keeps growing.
Needs Linux and 10 GB of memory.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import cycle, islice

import numpy as np

import tokenloom
from benchmarks.scaling import megabytes, prose
from benchmarks.vocabularies import vocabulary_file
from tokenloom import Tokenizer

MOST_LATE_MEGABYTES = 4
CALLS = 10_000_000


def huge_text(tok: Tokenizer) -> bool:
    """One block over and over. It starts a word and ends one, so its ids repeat too."""
    block = f" {prose(1_000_000).strip()} end".encode()
    repeats = 2**31 // len(block) + 50
    first = tok.encode(block, add_special_tokens=False)
    later = np.array(tok.encode(block * 2, add_special_tokens=False)[len(first) :])
    text, started = block * repeats, time.process_time()
    ids = tok.encode_batch([text], add_special_tokens=False).ids
    count = tok.count(text, add_special_tokens=False)
    seconds = time.process_time() - started
    print(f"  {len(text):,} bytes, {count:,} ids: encoded and counted in {seconds:.1f} s")
    return (
        count == len(ids) == len(first) + len(later) * (repeats - 1)
        and ids[: len(first)].tolist() == first
        and all((row == later).all() for row in ids[len(first) :].reshape(-1, len(later)))
    )


def stays_flat(what: str, tenth: Callable[[int], object]) -> bool:
    """Caches may fill in the first half."""
    sizes = [megabytes("VmRSS")]
    for number in range(10):
        tenth(number)
        sizes.append(megabytes("VmRSS"))
    print(f"  {what}: MB after each tenth:", *(f"{size - sizes[0]:.0f}" for size in sizes[1:]))
    return sizes[-1] - sizes[5] < MOST_LATE_MEGABYTES


def many_calls(tok: Tokenizer) -> bool:
    words = prose(100_000).split()
    texts = [" ".join(words[at : at + 5]) for at in range(0, 5_000, 5)]

    def tenth(_: int) -> None:
        for _ in range(CALLS // 10 // (4 * len(texts))):
            for text in texts:
                ids = tok.encode(text)
                tok.decode(ids), tok.decode_bytes(ids), tok.count(text)

    return stays_flat(f"{CALLS:,} calls", tenth)


def other_calls(tok: Tokenizer) -> bool:
    texts = prose(100_000).split(".")

    def tenth(_: int) -> None:
        for text in islice(cycle(text[:60] for text in texts), 5_000):
            tok.decode_batch(tok.encode_batch([text]))
            tok.analyze(text), tok.model_inputs([text], pad_id=0), tok.stream_decoder().step(500)
            tok.truncate(text, 8), tok.chunk(text, 16), tok.pieces(text)
            tok.encode_chat([{"role": "user", "content": text}], template="{{ messages }}")
            with suppress(tokenloom.TextError):
                tok.encode(text.encode() + b"\xff")

    return stays_flat("50,000 of each other call", tenth)


def distinct_words(tok: Tokenizer) -> bool:
    """A word spells its number times an odd constant, which repeats only after 16 ** 9 words."""
    count, shifts = 100_000, np.arange(0, 40, 4, dtype=np.uint64)

    def tenth(number: int) -> None:
        for first in range(number * 50 * count, (number + 1) * 50 * count, count):
            values = np.arange(first, first + count, dtype=np.uint64) * np.uint64(0x9E3779B97)
            letters = (values[:, None] >> shifts).astype(np.uint8) % 16 + ord("a")
            letters[:, -1] = ord(" ")
            tok.count(letters.tobytes())

    return stays_flat("500 MB of distinct words", tenth)


def main() -> int:
    failed = False
    for name in sys.argv[1:] or ["gpt2", "llama2", "xlm-r", "bert"]:
        print(name)
        for check in many_calls, other_calls, distinct_words, huge_text:
            if not check(tokenloom.load(vocabulary_file(name))):
                print(f"  FAILED: {check.__name__}")
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
