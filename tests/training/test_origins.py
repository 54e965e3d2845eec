"""Trained vocabularies beside those of tokenizers and sentencepiece, and loaded by them."""

import base64
import io
import json
import random

import pytest
import sentencepiece
import tiktoken
import tokenizers
from support.commands import run
from support.texts import TRICKY
from tokenizers import models, normalizers, pre_tokenizers, trainers

import tokenloom
from tokenloom.trainer import train
from tokenloom.training.drafts import DEFAULT_PATTERN

pytestmark = pytest.mark.filterwarnings("ignore::tokenloom.trainer.SmallCorpusWarning")


def their_tokenizer(model, pre_tokenizer, trainer, corpus, normalizer=None):
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    trainer.show_progress = False
    tokenizer.train_from_iterator(corpus, trainer)
    return tokenizer


def their_byte_level(corpus, **options):
    trainer = trainers.BpeTrainer(initial_alphabet=pre_tokenizers.ByteLevel.alphabet(), **options)
    splitter = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return their_tokenizer(models.BPE(), splitter, trainer, corpus)


def saved(tokenizer, path):
    tokenizer.save(path)
    return tokenizers.Tokenizer.from_file(str(path))


def merges(tokenizer):
    return json.loads(tokenizer.to_str())["model"]["merges"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"vocab_size": 1000}, {}),
        ({"vocab_size": 30_000}, {}),
        ({"vocab_size": 30_000, "min_frequency": 5}, {}),
        ({"vocab_size": 900, "special_tokens": ["<|a|>", "<|b|>"]}, {}),
        ({"vocab_size": 2000, "longest_token": 5}, {"max_token_length": 6}),
    ],
)
def test_byte_level_bpe_equals_that_of_tokenizers(corpus, tmp_path, ours, theirs):
    corpus = corpus + TRICKY
    shared = {name: value for name, value in ours.items() if name != "longest_token"}
    expected = their_byte_level(corpus, **shared, **theirs)
    found = saved(train(corpus, pattern="gpt2", **ours), tmp_path / "a.json")
    assert merges(found) == merges(expected)
    assert found.get_vocab() == expected.get_vocab()


@pytest.mark.parametrize("seed", range(12))
def test_runs_and_ties_are_merged_as_tokenizers_merges_them(tmp_path, seed):
    chooser = random.Random(seed)
    words = ["".join(chooser.choices("aaabc", k=chooser.randint(1, 40))) for _ in range(30)]
    corpus = [word for word in words for _ in range(chooser.choice([1, 1, 2, 300]))]
    found = saved(train(corpus, pattern="gpt2", vocab_size=400), tmp_path / "a.json")
    assert merges(found) == merges(their_byte_level(corpus, vocab_size=400))


def test_character_bpe_equals_that_of_tokenizers(corpus, tmp_path):
    shared = {"vocab_size": 700, "special_tokens": ["<unk>"], "initial_alphabet": ["Ω", "▁"]}
    theirs = their_tokenizer(
        models.BPE(),
        pre_tokenizers.Metaspace(prepend_scheme="never"),
        trainers.BpeTrainer(**shared),
        corpus,
        normalizers.Lowercase(),
    )
    shared["vocab_size"] += 256
    ours = train(corpus, byte_level=False, pattern=" [^ ]*", normalization="lowercase", **shared)
    assert merges(saved(ours, tmp_path / "a.json")) == merges(theirs)


def test_wordlevel_equals_that_of_tokenizers(corpus, tmp_path):
    shared = {"vocab_size": 900, "min_frequency": 2, "special_tokens": ["[PAD]", "[UNK]"]}
    trainer = trainers.WordLevelTrainer(**shared)
    theirs = their_tokenizer(models.WordLevel(), pre_tokenizers.Whitespace(), trainer, corpus)
    ours = train(corpus, algorithm="wordlevel", **shared)
    assert saved(ours, tmp_path / "a.json").get_vocab() == theirs.get_vocab()


def test_wordpiece_is_as_compact_as_that_of_tokenizers(corpus, held_out):
    theirs = their_tokenizer(
        models.WordPiece(),
        pre_tokenizers.BertPreTokenizer(),
        trainers.WordPieceTrainer(vocab_size=600, special_tokens=["[UNK]"]),
        corpus,
        normalizers.BertNormalizer(lowercase=False),
    )
    ours = train(corpus, algorithm="wordpiece", vocab_size=600)
    assert ours.vocab_size == 600
    assert sum(map(ours.count, held_out)) <= 1.005 * sum(map(len, theirs.encode_batch(held_out)))


def test_unigram_is_as_compact_as_that_of_sentencepiece(corpus, held_out, tmp_path):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus),
        model_writer=model,
        vocab_size=900,
        byte_fallback=True,
        num_threads=1,
        minloglevel=2,
    )
    (tmp_path / "a.model").write_bytes(model.getvalue())
    theirs = tokenloom.load(tmp_path / "a.model")
    for ours in (
        train(corpus, like=theirs, vocab_size=900),
        train(corpus, algorithm="unigram", vocab_size=900),
    ):
        assert ours.vocab_size == 900
        assert sum(map(ours.count, held_out)) <= 1.005 * sum(map(theirs.count, held_out))


KINDS = {
    "bytes": ({}, ".json .tiktoken"),
    "characters": ({"byte_level": False}, ".json .model"),
    "unigram": ({"algorithm": "unigram"}, ".json .model"),
    "no-fallback": ({"algorithm": "unigram", "byte_fallback": False}, ".json .model"),
    "patterned": ({"algorithm": "unigram", "pattern": "gpt2", "normalization": "NFC"}, ".json"),
    "wordpiece": ({"algorithm": "wordpiece", "normalization": ["NFD", "lowercase"]}, ".json"),
    "wordlevel": ({"algorithm": "wordlevel"}, ".json"),
}


def origin_encoder(path):
    if path.suffix == ".model":
        return sentencepiece.SentencePieceProcessor(model_file=str(path)).encode
    if path.suffix == ".json":
        tokenizer = tokenizers.Tokenizer.from_file(str(path))
        return lambda text: tokenizer.encode(text).ids
    lines = map(bytes.split, path.read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in lines}
    return tiktoken.Encoding(
        "trained", pat_str=DEFAULT_PATTERN.source, mergeable_ranks=ranks, special_tokens={}
    ).encode


@pytest.mark.parametrize(("options", "suffixes"), KINDS.values(), ids=KINDS)
def test_the_origins_load_what_is_saved(corpus, held_out, tmp_path, options, suffixes):
    corpus = corpus + TRICKY[::2] * 3
    ours = train(corpus, vocab_size=1400, special_tokens=["<s>", "</s>"], **options)
    ours.save(tmp_path / "a.loom")
    assert tokenloom.load(tmp_path / "a.loom").definition == ours.definition
    for suffix in suffixes.split():
        ours.save(path := tmp_path / f"a{suffix}")
        encode = origin_encoder(path)
        for text in [*TRICKY, *held_out[:50], " ".join(held_out * 4)]:
            # tokenizers parses every special token, and to it the unknown piece is one.
            text = text.replace("<unk>", "")
            assert ours.encode(text, parse_special_tokens=suffix == ".json") == encode(text)


@pytest.mark.parametrize("fallback", ["--byte-fallback", "--no-byte-fallback"])
def test_unigram_saves_as_json_though_the_corpus_spells_no_reserved_token(tmp_path, fallback):
    options = "--algorithm", "unigram", fallback, "--special-token", "[EOS]", "--vocab-size", 400
    path = tmp_path / "a.json"
    assert run("train", *options, "-o", path, stdin="абв аб").status == 0
    ours, encode = tokenloom.load(path), origin_encoder(path)
    for text in ("аб <unk", "[EOS абв 織", "<0x41>"):
        assert ours.encode(text) == encode(text)
