"""Published split patterns that need backtracking, over GPT-2's vocabulary, beside tokenizers.

python -m benchmarks.backtracking
"""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

from tokenizers import Regex, Tokenizer, pre_tokenizers

import tokenloom
from benchmarks.corpora import documents
from benchmarks.suite import megabytes_of
from benchmarks.vocabularies import JSON_PATTERNS, vocabulary_file
from benchmarks.work import WORK, write

WORDS = JSON_PATTERNS["cl100k_base"]
SEQUENCES = {
    "digit groups": [r"\d{1,3}(?=(?:\d{3})*\b)", WORDS],
    "digit groups in three steps": [
        r"\p{Nd}{1,510}(?=(?>\p{Nd}{510})*(?:\P{Nd}|$))|\G\p{Nd}{510}",
        r"\A\p{Nd}{1,2}(?=\p{Nd}{3}+\z)",
        r"\A\p{Nd}{3}|\G\p{Nd}{3}",
        WORDS,
    ],
    "digit groups in one pattern": [
        WORDS.replace("{1,3}", r"{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}{1,2}")
    ],
    "repeated marks": [r"[()\[\]{}]|([!-/:-@])\1*", WORDS],
}


def timed(encode: Callable[[list[str]], Any], texts: list[str]) -> tuple[float, Any]:
    """MB a second of processor time, and the result."""
    encode(["hello"])
    start = process_time()
    result = encode(texts)
    return megabytes_of(texts) / (process_time() - start), result


def main() -> None:
    path = WORK / "vocabularies/backtracking.json"
    for name, patterns in SEQUENCES.items():
        for corpus in "english", "code":
            origin = Tokenizer.from_file(str(vocabulary_file("gpt2")))
            steps = [pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in patterns]
            spelling = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
            origin.pre_tokenizer = pre_tokenizers.Sequence([*steps, spelling])
            write(path, origin.to_str().encode())
            texts = documents(corpus, megabytes=1)
            encode = tokenloom.load(path).encode_batch
            ours, batch = timed(partial(encode, threads=1, parse_special_tokens=True), texts)
            theirs, rows = timed(origin.encode_batch_fast, texts)
            verdict = "" if batch.tolist() == [row.ids for row in rows] else ", OTHER IDS"
            print(f"{name}, {corpus}: {ours / theirs:.1f}x, {ours:.1f} MB/s{verdict}")


if __name__ == "__main__":
    main()
