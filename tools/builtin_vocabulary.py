"""The recipe of the built-in vocabulary. Needs Debian 12, after `apt-get update`.

`python -m tools.builtin_vocabulary` trains it and writes src/tokenloom/data/builtin.loom.
With `--compare VOCAB...` it prints how vocabularies compress held-out text instead.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import tokenloom
from benchmarks.corpora import first_megabytes
from tools.builtin_texts import HELD_OUT, TRAINING, paragraphs_by_language

TARGET = Path(__file__).parent.parent / "src" / "tokenloom" / "data" / "builtin.loom"
# No language may crowd out the others. One with less text than this gives all that it has.
MEGABYTES = 3
MORE_MEGABYTES = {"en": 24, "zh": 6}
COMPARED = "en de es fr pl ru tr ar zh ja ko"


def balanced_corpus() -> Iterator[str]:
    for language, paragraphs in paragraphs_by_language(TRAINING).items():
        for paragraph in first_megabytes(paragraphs, MORE_MEGABYTES.get(language, MEGABYTES)):
            yield f"{paragraph}\n\n"


def build() -> None:
    tokenizer = tokenloom.train(
        balanced_corpus(), vocab_size=100_000, special_tokens=["<|endoftext|>"], longest_token=32
    )
    tokenizer.save(TARGET)
    print(f"{TARGET}: {TARGET.stat().st_size:,} bytes")


def compare(names: list[str]) -> None:
    held_out = paragraphs_by_language(HELD_OUT)
    print("| Characters a token", *COMPARED.split(), sep=" | ", end=" |\n")
    print("|---" * (len(COMPARED.split()) + 1), end="|\n")
    for name in names:
        tokenizer, ratios = tokenloom.load(name), []
        for language in COMPARED.split():
            texts = [" ".join(paragraph.split()) for paragraph in held_out[language]]
            tokens = len(tokenizer.encode_batch(texts, add_special_tokens=False).ids)
            ratios.append(f"{sum(map(len, texts)) / tokens:.2f}")
        print(f"| {Path(name).name}", *ratios, sep=" | ", end=" |\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compare", nargs="+", metavar="VOCAB")
    if names := parser.parse_args().compare:
        compare(names)
    else:
        build()
