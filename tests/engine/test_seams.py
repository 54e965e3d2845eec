"""Cuts inside runs of CJK letters, on vocabularies whose tokens span what a pattern would split."""

import random

import pytest
import tiktoken

from tokenloom import Tokenizer
from tokenloom.definition import BPE, Definition, Regex, Split, Vocabulary
from tokenloom.formats.tiktoken.encodings import PATTERNS

LETTERS = "中文字あ한"
OTHERS = ["a", "A", "Ab", "'s", " ", "\n", "1", "。", "\u0301", "ก", "𠀀", "𐐨", "\0"]


@pytest.mark.parametrize(
    "pattern",
    [
        *sorted(set(PATTERNS.values())),
        r"\p{L}{1,3}|[\s\S]",
        r"\p{Lo}+A|[\s\S]",
        r"a\p{Lo}|\p{L}+|.",
    ],
    ids=lambda pattern: pattern[:20],
)
@pytest.mark.parametrize("seed", range(4))
def test_ids_equal_tiktokens(pattern, seed):
    rng = random.Random(seed)

    def text(parts, longest_run):
        runs = ("".join(rng.choices(LETTERS, k=rng.randint(0, longest_run))) for _ in range(parts))
        return "".join(run + rng.choice(OTHERS) for run in runs)

    tokens = [bytes([byte]) for byte in range(256)]
    for word in [*LETTERS, *(letter + "A" for letter in LETTERS), *(text(1, 2) for _ in range(9))]:
        tokens += [word.encode()[:size] for size in range(2, len(word.encode()) + 1)]
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys(tokens))}
    theirs = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    model = BPE(Vocabulary.from_tokens(ranks), byte_level=True)
    split = Split(Regex(pattern, "fancy"), "removed", invert=True)
    ours = Tokenizer(Definition(model, splitters=(split,)))
    texts = [text(8, rng.choice([2, 5, 50])) for _ in range(60)]
    expected = list(map(theirs.encode_ordinary, texts))
    assert list(map(ours.encode, texts)) == ours.encode_batch(texts).tolist() == expected
