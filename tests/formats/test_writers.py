"""A writer passes if the target's own library loads the file and gives the source's ids."""

import json
import os
import random
from dataclasses import replace

import pytest
import tiktoken
import tokenizers
from support.origins import origin
from support.texts import TRICKY, long_text
from tokenizers import pre_tokenizers

from tokenloom import Tokenizer
from tokenloom import definition as d
from tokenloom.errors import ArgumentError, NotFoundError, TokenloomError, UnsupportedError
from tokenloom.formats.tiktoken.encodings import PATTERNS
from tokenloom.formats.tokenizer_json.oniguruma import to_oniguruma
from tokenloom.loading import load_definition
from tokenloom.saving import save

TEXTS = [*TRICKY, *(long_text(60, seed) for seed in range(60)), "  ▁ a▁ ▁", "a" + " " * 53 + "b"]
PLAIN = {"normalization_rule_name": "identity"}


def assert_same_ids(source, target, **options):
    for text in TEXTS:
        assert target.encode(text, **options) == source.encode(text, **options), text


@pytest.mark.parametrize(
    "name",
    [
        *("llama2.json", "mistral03.json", "gte.json", "modernbert.json", "xlnet_base_cased.json"),
        *("sqlpilot.json", "hw_doc_summarizer.json", "clip_base.json"),
        *("mistral03.model", "xlnet_base_cased.model", "p50k_base.tiktoken"),
    ],
)
def test_a_published_file_keeps_its_meaning(vocab_file, tmp_path, name):
    definition = load_definition(vocab_file(name))
    assert save(definition, tmp_path / name) == []
    # Padding is not kept, and the sep and cls roles are known only from some post-processors.
    assert replace(load_definition(tmp_path / name), roles=definition.roles) == definition
    assert_same_ids(origin(vocab_file(name)), origin(tmp_path / name))


@pytest.mark.parametrize("name", ["cl100k_base.tiktoken", "llama2.model", "mistral01.model"])
def test_a_published_file_becomes_json(vocab_file, tmp_path, name):
    save(load_definition(vocab_file(name)), tmp_path / "out.json")
    source, target = origin(vocab_file(name)), origin(tmp_path / "out.json")
    assert_same_ids(source, target)
    if name.endswith(".tiktoken"):
        assert_same_ids(source, target, parse_special_tokens=True)


def test_json_to_ranks_and_back(byte_level_text, write, tmp_path):
    source = write(byte_level_text, "source.json")
    ranks, settings = tmp_path / "out.TIKTOKEN", {"special_tokens": {"<s>": 0}}
    save(load_definition(source), ranks)
    target = origin(ranks, pattern=d.GPT2_PATTERN.source, **settings)
    assert_same_ids(origin(source), target, parse_special_tokens=True)
    save(load_definition(ranks, pattern="cl100k", **settings), tmp_path / "back.json")
    target = origin(ranks, pattern=PATTERNS["cl100k"], **settings)
    assert_same_ids(origin(tmp_path / "back.json"), target, parse_special_tokens=True)


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "word", "char"])
def test_model_to_model(train_sentencepiece, write, tmp_path, model_type):
    options = {"user_defined_symbols": ["ing"], "bos_piece": "[B]", "unk_surface": "?", **PLAIN}
    source = write(train_sentencepiece(model_type=model_type, **options), "source.model")
    save(load_definition(source), tmp_path / "out.model")
    assert load_definition(tmp_path / "out.model") == load_definition(source)
    assert_same_ids(origin(source), origin(tmp_path / "out.model"))


@pytest.mark.parametrize("byte_fallback", [False, True])
@pytest.mark.parametrize("tidy", [False, True])
@pytest.mark.parametrize("model_type", ["bpe", "char"])
def test_model_to_json(train_sentencepiece, write, tmp_path, model_type, tidy, byte_fallback):
    options = {"remove_extra_whitespaces": tidy, "byte_fallback": byte_fallback, **PLAIN}
    source = write(train_sentencepiece(model_type=model_type, **options), "source.model")
    save(load_definition(source), tmp_path / "out.json")
    assert_same_ids(origin(source), origin(tmp_path / "out.json"))
    if not tidy:
        save(load_definition(tmp_path / "out.json"), tmp_path / "back.model")
        assert_same_ids(origin(source), origin(tmp_path / "back.model"))


def test_unigram_crosses_over_only_if_its_sums_are_exact(train_sentencepiece, write, tmp_path):
    definition = load_definition(write(train_sentencepiece(byte_fallback=True, **PLAIN)))
    with pytest.raises(UnsupportedError, match="float64"):
        save(definition, tmp_path / "out.json")
    old = definition.model.vocabulary
    missing = sorted(set("<0x>123456789ABCDEFsunk/") - set(map(bytes.decode, old)))
    vocabulary = d.Vocabulary.from_tokens(
        [*old, *missing],
        kinds=old.kinds + b"\1" * len(missing),
        scores=[round(old.score(i) * 128) / 128 for i in range(len(old))] + [-12] * len(missing),
    )
    definition = replace(definition, model=replace(definition.model, vocabulary=vocabulary))
    definition = replace(definition, added_tokens=())
    for name in ("out.json", "out.model"):
        save(definition, tmp_path / name)
        assert_same_ids(Tokenizer(definition), origin(tmp_path / name))


def test_tokenizers_reads_every_score_exactly(tmp_path):
    chooser = random.Random(2)
    # tokenizers cannot read every float64, so these are scores that it has read.
    vocab = [[str(i), -chooser.random() * 20] for i in range(2000)] + [["a", 0], ["b", -1e30]]
    first = tokenizers.Tokenizer.from_str(json.dumps({"model": {"vocab": vocab}}))
    scores = [score for _, score in json.loads(first.to_str())["model"]["vocab"]]
    vocabulary = d.Vocabulary.from_tokens(map(str, range(len(scores))), scores=scores)
    save(d.Definition(d.Unigram(vocabulary)), tmp_path / "out.json")
    read = json.loads(origin(tmp_path / "out.json").library.to_str())["model"]["vocab"]
    assert [score for _, score in read] == scores


@pytest.mark.parametrize("source", [*PATTERNS.values(), r"^\S|(?:ab|[a-c]){1,2}+b|\d{2}?|.$"])
def test_respelled_patterns_match_alike(source):
    pattern = tokenizers.Regex(to_oniguruma(d.Regex(source, "fancy")))
    split = pre_tokenizers.Split(pattern, "removed", invert=True)
    for text in ["".join(TEXTS) + "abab ababb\nx\n", "a \n "]:
        words = [word.encode() for word, _ in split.pre_tokenize_str(text)]
        ranks = {token: i for i, token in enumerate({*words, *(bytes([b]) for b in range(256))})}
        encoding = tiktoken.Encoding("", pat_str=source, mergeable_ranks=ranks, special_tokens={})
        assert encoding.decode_tokens_bytes(encoding.encode_ordinary(text)) == words


@pytest.mark.parametrize("source", [r"\w+", r"\bx", "[[:alpha:]]", "(?i:ss)", "(?m)a$", "(?i)a"])
def test_patterns_that_dialects_read_differently_are_not_respelled(source):
    assert to_oniguruma(d.Regex(source, "fancy")) is None


def swap_merges(definition):
    merges = definition.model.merges
    return replace(definition, model=replace(definition.model, merges=merges[12:] + merges[:12]))


@pytest.mark.parametrize(
    ("change", "suffix", "reason"),
    [
        (swap_merges, ".tiktoken", "order of the ids"),
        (lambda x: replace(x, normalizers=(d.Lowercase(),)), ".tiktoken", "Lowercase would go"),
        (
            lambda x: replace(x, template=d.Template((d.Slot(0), d.Slot("A")))),
            ".tiktoken",
            "template",
        ),
        (lambda x: replace(x, normalizers=(d.Lowercase(True),)), ".json", "final Σ"),
        (lambda x: replace(x, added_tokens=(d.AddedToken("a", 600),)), ".json", "other ids"),
        (lambda x: replace(x, cleanup="clip"), ".json", "clean-up"),
    ],
)
def test_a_loss_is_refused_unless_accepted(byte_level_text, write, change, suffix, reason):
    definition = change(load_definition(write(byte_level_text)))
    path = write("before", f"out{suffix}")
    with pytest.raises(UnsupportedError, match=f"{reason}.*lossy=True"):
        save(definition, path)
    assert path.read_text() == "before"
    assert any(reason in loss for loss in save(definition, path, lossy=True))
    assert origin(path, pattern=r"\S+" if suffix == ".tiktoken" else None).encode("weaver")


def test_what_cannot_be_written(byte_level_text, write, tmp_path, monkeypatch):
    definition = load_definition(write(byte_level_text))
    with pytest.raises(UnsupportedError, match="BPE by character"):
        save(definition, tmp_path / "out.model", lossy=True)
    with pytest.raises(ArgumentError, match=r"must end in one of \.loom"):
        save(definition, tmp_path / "out.txt")
    with pytest.raises(NotFoundError, match="no such folder"):
        save(definition, tmp_path / "no" / "out.loom")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(TokenloomError, match="No space left"):
        save(definition, write("before", "out.loom"))
    assert (tmp_path / "out.loom").read_text() == "before"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "out.loom"]
