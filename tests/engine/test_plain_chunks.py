"""New ASCII words that skip the pipeline give the ids that tokenizers gives."""

import random

import pytest
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

import tokenloom
from tokenloom.engine.plain import build_plain_chunks

ALPHABET = "abAB@[Zz'1 é"


@pytest.mark.parametrize("lowers", [False, True])
@pytest.mark.parametrize("behavior", ["removed", "isolated"])
@pytest.mark.parametrize("pattern", [r"'a|[a-z]+|\d|[^\sa-z\d]+", r" ?[a-z]+|[A-Z]b", r"[A-Z]+|a"])
def test_case_and_a_leading_space(tmp_path, pattern, behavior, lowers):
    merges = [(left, right) for left in ALPHABET for right in "aB"]
    tokens = [*ALPHABET, *map("".join, merges)]
    origin = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    if lowers:
        origin.normalizer = normalizers.Lowercase()
    origin.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), behavior, behavior == "removed")
    origin.add_tokens(["z z1"] * (" ?" in pattern))
    origin.save(str(tmp_path / "tokenizer.json"))
    ours = tokenloom.load(tmp_path / "tokenizer.json")
    assert build_plain_chunks(ours.definition) is not None
    chooser = random.Random(0)
    for _ in range(400):
        text = "".join(chooser.choices(ALPHABET + "  ab", k=chooser.randrange(30)))
        assert ours.encode(text) == origin.encode(text).ids, text


@pytest.mark.parametrize("behavior", ["removed", "isolated"])
@pytest.mark.parametrize("second", [r" ?[a-z]+|\S", r"[a-z]{1,2}", r"a+$|b+(?=a)|.", r"[ab]+\d?"])
def test_two_stages_after_collapsing_spaces(tmp_path, second, behavior):
    merges = [(left, right) for left in ALPHABET for right in "ab1"]
    tokens = [*ALPHABET, *map("".join, merges)]
    origin = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, merges))
    collapse = normalizers.Replace(Regex(r"\s+"), " ")
    origin.normalizer = normalizers.Sequence([collapse, normalizers.Lowercase()])
    origin.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"'a|[a-z\d]+|[^\sa-z\d]+"), "removed", True),
            pre_tokenizers.Split(Regex(second), behavior, behavior == "removed"),
        ]
    )
    origin.save(str(tmp_path / "tokenizer.json"))
    ours = tokenloom.load(tmp_path / "tokenizer.json")
    assert build_plain_chunks(ours.definition) is not None
    chooser = random.Random(0)
    for _ in range(400):
        text = "".join(chooser.choices(ALPHABET + "  \tabab", k=chooser.randrange(30)))
        assert ours.encode(text) == origin.encode(text).ids, text
