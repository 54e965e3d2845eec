"""Samples are repeatable, and as frequent as the origin library's."""

import json
import math
import random as global_random
from collections import Counter
from random import Random

import pytest
import tokenizers
from support import locate, long_text, origin, samples

import tokenloom
from tokenloom.errors import ArgumentError, ArgumentTypeError

DRAWS = 4000
LLAMA = "llama2.model"
T5 = "google-t5/t5-small/spiece.model"


def assert_alike(tok, text, draw, draws=DRAWS, **options):
    """Compares how many samples hold each token, and how many have each length.

    The libraries cannot all be seeded, so the bound is one that chance passes once in a billion.
    """

    def tally(rows):
        return Counter(feature for row in rows for feature in {*row, -1 - len(row)})

    ours = tally(tok.sample(text, seed=seed, **options) for seed in range(draws))
    theirs = tally(draw(text) for _ in range(draws))
    for feature in ours | theirs:
        both = ours[feature] + theirs[feature]
        deviation = math.sqrt(both * (1 - both / (2 * draws)))
        assert abs(ours[feature] - theirs[feature]) <= 6.5 * deviation + 2, (text, feature)


def sentencepiece_draw(library, alpha, nbest=None):
    return lambda text: library.encode(
        text, enable_sampling=True, alpha=alpha, nbest_size=nbest or -1
    )


def tokenizers_draw(content, dropout):
    library = tokenizers.Tokenizer.from_buffer(content)
    library.model.dropout = dropout
    return lambda text: library.encode(text).ids


@pytest.mark.parametrize(
    ("alpha", "nbest"), [(0, None), (0.1, None), (0.6, None), (50, None), (0.2, 8)]
)
def test_unigram(alpha, nbest):
    draw = sentencepiece_draw(origin(T5).library, alpha, nbest)
    assert_alike(tokenloom.load(locate(T5)), "unrelated 猫 news", draw, alpha=alpha, nbest=nbest)


def test_unigram_across_windows():
    tok, draw = tokenloom.load(locate(T5)), sentencepiece_draw(origin(T5).library, 0.1)
    text = "a" + "猫" * 338 + "international"
    assert_alike(tok, text, draw, 1000, alpha=0.1)
    long = "unrelated" * 5000
    assert len(tok.sample(long, alpha=0, seed=0)) == pytest.approx(
        len(sentencepiece_draw(origin(T5).library, 0)(long)), rel=0.03
    )


@pytest.mark.parametrize("text", ["unrelated news", "a         b"])
def test_dropout_as_sentencepiece(text):
    draw = sentencepiece_draw(origin(LLAMA).library, 0.3)
    assert_alike(tokenloom.load(locate(LLAMA)), text, draw, dropout=0.3)


@pytest.mark.parametrize("dropout", [0.1, 0.6])
def test_dropout_as_tokenizers(dropout):
    path = locate("openai-community/gpt2")
    draw = tokenizers_draw(path.read_bytes(), dropout)
    assert_alike(tokenloom.load(path), "the unrelated news", draw, dropout=dropout)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("model_type", ["BPE", "UNIGRAM"])
def test_random_sentencepiece_models(model_type, seed):
    random = Random(seed)
    sample = samples.sentencepiece_model(random, model_type)
    options = {"dropout" if model_type == "BPE" else "alpha": 0.3}
    text, draw = samples.parts.text(random, sample.atoms, 8), sample.origin.library
    assert_alike(sample.load(), text, sentencepiece_draw(draw, 0.3), 1500, **options)


@pytest.mark.parametrize("seed", range(12))
def test_random_tokenizer_json(seed):
    random = Random(seed)
    sample = samples.tokenizer_json(random, "BPE")
    text, draw = samples.parts.text(random, sample.atoms, 8), tokenizers_draw(sample.content, 0.4)
    assert_alike(sample.load(), text, draw, 1500, dropout=0.4, parse_special_tokens=True)


@pytest.mark.parametrize("seed", range(10))
def test_the_least_dropout_merges_as_encode_does(seed):
    random = Random(seed)
    sample = samples.sentencepiece_model(random, "BPE")
    tok = sample.load()
    for text in samples.parts.texts(random, sample.atoms):
        assert tok.sample(text, dropout=1e-15, seed=0) == tok.encode(text)
        assert tok.sample(text, dropout=0) == tok.encode(text)


@pytest.mark.parametrize("name", ["openai-community/gpt2", T5, LLAMA, "google-t5/t5-small"])
def test_seeds_repeat_and_samples_spell_the_text(name):
    tok, text = tokenloom.load(locate(name)), "Sampling helps with unrelated words. " * 200
    first, again, other = (tok.sample(text, seed=seed) for seed in (7, 7, -8))
    assert first == again != other
    assert tok.decode(first) == tok.decode(tok.encode(text))
    assert tok.sample("") == tok.encode("")
    global_random.seed(1)
    unseeded = [tok.sample(text), tok.sample(text)]
    global_random.seed(1)
    assert unseeded[0] == tok.sample(text) != unseeded[1]


def test_one_seed_does_not_make_all_texts_choose_alike():
    tok = tokenloom.load(locate(LLAMA))
    assert len({tok.sample(f"the {n}", dropout=0.5, seed=0)[0] for n in range(100)}) >= 3


def test_a_rank_file_forms_tokens_from_any_two_parts(tmp_path):
    path = tmp_path / "abc.tiktoken"
    path.write_text("YQ== 0\nYg== 1\nYw== 2\nYWI= 3\nYmM= 4\nYWJj 5\n")
    tok = tokenloom.load(path, pattern=".+")
    whole = sum(tok.sample("abc", dropout=0.5, seed=seed) == [5] for seed in range(DRAWS))
    assert whole / DRAWS == pytest.approx(1 / 4 + 1 / 8, abs=0.03)


def test_the_files_dropout_is_the_default(tmp_path):
    model = {"type": "BPE", "vocab": {"a": 0, "aa": 1}, "merges": ["a a"], "dropout": 1.0}
    (path := tmp_path / "tokenizer.json").write_text(json.dumps({"model": model}))
    tok = tokenloom.load(path)
    assert (tok.sample("aa"), tok.encode("aa")) == ([0, 0], [1])


def test_impossible_arguments():
    bpe, unigram, words = (
        samples.sentencepiece_model(Random(0), kind).load() for kind in ("BPE", "UNIGRAM", "WORD")
    )
    for tok, options, message in [
        (bpe, {"alpha": 0.1}, "give BPE a dropout"),
        (bpe, {"dropout": 1.5}, "from 0 to 1"),
        (unigram, {"dropout": 0.1}, "give Unigram an alpha"),
        (unigram, {"alpha": math.nan}, "alpha must be"),
        (unigram, {"nbest": 0}, "nbest must be"),
        (words, {}, "only BPE and Unigram"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            tok.sample("a", **options)
    for options in ({"seed": "1"}, {"dropout": "0.1"}):
        with pytest.raises(ArgumentTypeError):
            bpe.sample("a", **options)


@pytest.mark.parametrize("name", [LLAMA, T5])
def test_a_text_of_several_parts(name):
    """With next to no chance in it, a sample is the encoding, or one that ties with it."""
    tok = tokenloom.load(locate(name))
    text, special = (long_text(50_000) + "</s> ") * 45, {"parse_special_tokens": True}
    expected = tok.encode(text, **special)
    if name == LLAMA:
        assert tok.sample(text, dropout=1e-300, **special) == expected
    else:
        assert tok.decode(tok.sample(text, alpha=1e6, **special)) == tok.decode(expected)
