"""Runs that are long enough to take the short cuts: skipped scans, repeated parts and tokens."""

import random
from dataclasses import replace

import pytest
import tokenizers
from support import locate, origin
from support.comparing import assert_same_ids
from tokenizers import pre_tokenizers

import tokenloom
from tokenloom.definition import AddedToken
from tokenloom.engine.sequels import digit_group

LONG = 110_003
GROUPS_OF_THREE = r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "google-bert/bert-base-uncased",
        "google-t5/t5-small/spiece.model",
        "cl100k_base.tiktoken",
        "o200k_base.tiktoken",
        "clip_base.json",
    ],
)
def test_published_vocabularies(name):
    runs = ["a", "7", " ", "-", "中", "ab"]
    texts = [f"It is{run * (LONG // len(run.encode()))}, é" for run in runs]
    texts += [" " * LONG + "word", "x  1" + "7" * LONG + "2a"]
    assert_same_ids(tokenloom.load(locate(name)), origin(name), texts)


def splitting_by(pattern, tmp_path, added=()):
    """Every piece is one token or unknown, so the ids show each boundary."""
    pieces = ["?", *("7" * size for size in range(1, 6)), "x7", "x77", "x777", "٣77", "127"]
    theirs = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({piece: i for i, piece in enumerate(pieces)}, "?")
    )
    theirs.pre_tokenizer = pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    theirs.add_tokens(list(added))
    theirs.save(str(path := tmp_path / "tokenizer.json"))
    return tokenloom.load(path), theirs


@pytest.mark.parametrize(
    ("pattern", "added", "group"),
    [
        (GROUPS_OF_THREE, (), 3),
        (GROUPS_OF_THREE, ["<1>"], 3),
        (GROUPS_OF_THREE, ["x7"], 0),
        (r"\d{5}|\D", (), 5),
        (r"x?\d{1,3}", (), 0),
        (r"\d{1,3}(?=\d)", (), 0),
        (r"\d+", (), 0),
    ],
)
def test_a_long_number_is_cut_between_its_groups(pattern, added, group, tmp_path):
    ours, theirs = splitting_by(pattern, tmp_path, added)
    assert digit_group(ours.definition) == group
    texts = [start + "7" * 52_000 + "x" for start in ("", "x", "٣", "é 12", "<1>")]
    expected = [row.ids for row in theirs.encode_batch_fast(texts)]
    assert [ours.encode(text) for text in texts] == expected
    assert ours.encode_batch([text.encode() for text in texts], threads=2).tolist() == expected


def test_a_token_as_long_as_a_number_forbids_groups(tmp_path):
    ours, _ = splitting_by(GROUPS_OF_THREE, tmp_path)
    token = AddedToken(content=f"<{'7' * 2000}>", id=20)
    assert digit_group(replace(ours.definition, added_tokens=(token,))) == 0


@pytest.mark.parametrize("pattern", [r"(?:77)+", r"(?:7{5})+", r"7+x|7{1,4}", r"(?:7{3})+(?=7)|7"])
def test_a_scan_skips_a_run_to_the_right_end(pattern, tmp_path):
    ours, theirs = splitting_by(pattern, tmp_path)
    for size in range(1500, 1513):
        for text in "7" * size, "7" * size + "x7":
            found = ours.analyze(text)
            assert list(found.offsets) == theirs.encode(text).offsets


@pytest.mark.parametrize("seed", range(6))
def test_merging_a_run_whose_tokens_repeat_at_any_distance(seed, tmp_path):
    rng = random.Random(seed)
    unit = rng.choice(["a", "a", "ab", "abb"])
    tokens, merges = ["a", "b", "c"], []
    for _ in range(400):
        left, right = rng.choices(tokens, k=2)
        if left + right in "c" + unit * 25 + "c" and (left, right) not in merges:
            merges.append((left, right))
            tokens = list(dict.fromkeys([*tokens, left + right]))
    model = tokenizers.models.BPE({token: i for i, token in enumerate(tokens)}, merges)
    theirs = tokenizers.Tokenizer(model)
    theirs.save(str(path := tmp_path / "tokenizer.json"))
    text = "cb" + unit * (rng.randrange(70_000, 90_000) // len(unit)) + "ac"
    assert tokenloom.load(path).encode(text) == theirs.encode(text).ids
