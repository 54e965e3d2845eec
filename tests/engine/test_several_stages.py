"""Seams and plain chunks behind several split steps and added tokens, against tokenizers."""

import random

import pytest
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, pre_tokenizers

import tokenloom
from tokenloom.engine.plain import build_plain_chunks
from tokenloom.engine.seams import find_seams
from tokenloom.kernels.charsets import EVERYTHING

ALPHABET = "abB1. \n中文字あ한。"
PATTERNS = [
    r"\p{N}{1,3}",
    r"[一-龥\x{3040}-\x{30ff}]+",
    r" ?\p{L}+|\s+(?!\S)|\s+",
    r" ?[^\s.。]+",
    r"[.。]",
    r"a*b",
    r"ab|1文",
    r"[a-z]+\p{Lo}*|\p{Lo}+B?",
    r"\p{L}{2}",
    r"[あ1](?!中)",
]
BEHAVIORS = ["isolated"] * 6 + ["removed", "contiguous", "merged_with_next", "merged_with_previous"]


def random_tokenizer(rng):
    merges = rng.sample([(left, right) for left in ALPHABET for right in ALPHABET], 90)
    tokens = [*ALPHABET, *map("".join, merges)]
    origin = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    origin.normalizer = rng.choice([None, None, normalizers.NFC(), normalizers.Lowercase()])
    origin.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), rng.choice(BEHAVIORS), rng.random() < 0.15)
            for pattern in rng.sample(PATTERNS, rng.randint(1, 3))
        ]
    )
    for content in rng.sample(["  ", "aB", "b", " ab", "1.", "bab"], rng.randrange(3)):
        flags = {flag: rng.random() < 0.2 for flag in ("lstrip", "single_word")}
        origin.add_tokens([AddedToken(content, **flags)])
    return origin


@pytest.mark.parametrize("seed", range(3))
def test_ids_equal_tokenizers(tmp_path, seed):
    rng, with_seams, with_plain_chunks = random.Random(seed), 0, 0
    for _ in range(40):
        origin = random_tokenizer(rng)
        origin.save(str(tmp_path / "tokenizer.json"))
        ours = tokenloom.load(tmp_path / "tokenizer.json")
        with_seams += find_seams(ours.definition, EVERYTHING) is not None
        with_plain_chunks += build_plain_chunks(ours.definition) is not None
        runs = ["".join(rng.choices(part, k=3)) for part in ["abB", "中文字あ", ALPHABET] * 15]
        texts = ["".join(rng.choices([*runs, *" " * 20], k=rng.randrange(12))) for _ in range(40)]
        expected = [row.ids for row in origin.encode_batch_fast(texts)]
        assert list(map(ours.encode, texts)) == expected, origin.to_str()
        assert tokenloom.Tokenizer(ours.definition).encode_batch(texts).tolist() == expected
    assert with_seams >= 4
    assert with_plain_chunks >= 20
