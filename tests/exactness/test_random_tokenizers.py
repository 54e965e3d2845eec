"""Random pipelines and vocabularies against their origins. This is what proves the cuts safe."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import samples
from support.comparing import assert_same_ids, assert_same_text, our_answer
from support.samples import parts

# Each kind's generator, and its share of the examples.
KINDS = {
    "json-bpe": (partial(samples.tokenizer_json, model_type="BPE"), 4),
    "json-edges": (partial(samples.tokenizer_json, model_type="BPE", edges=True), 3),
    "json-unigram": (partial(samples.tokenizer_json, model_type="Unigram"), 2),
    "json-wordpiece": (partial(samples.tokenizer_json, model_type="WordPiece"), 1),
    "json-wordlevel": (partial(samples.tokenizer_json, model_type="WordLevel"), 1),
    "model-bpe": (partial(samples.sentencepiece_model, model_type="BPE"), 2),
    "model-unigram": (partial(samples.sentencepiece_model, model_type="UNIGRAM"), 2),
    "model-word": (partial(samples.sentencepiece_model, model_type="WORD"), 0.5),
    "model-char": (partial(samples.sentencepiece_model, model_type="CHAR"), 0.5),
    "ranks": (samples.rank_file, 2),
}


def check_short_texts(sample, random):
    tokenizer, origin = sample.load(), sample.origin
    texts = parts.texts(random, sample.atoms)
    options = {"add_special_tokens": random.random() < 0.5, "parse_special_tokens": origin.parses}
    expected = assert_same_ids(tokenizer, origin, texts, **options)
    assert_same_text(tokenizer, origin, list(expected.values())[::3])


def check_text_is_text(sample, random):
    """Unparsed special tokens are text, as with tokenizers' `encode_special_tokens`."""
    tokenizer = sample.load()
    specials = set(tokenizer.special_tokens.values())
    texts = parts.texts(random, sample.atoms)
    for text in texts:
        ids = our_answer(tokenizer.encode, text, add_special_tokens=False)
        assert specials.isdisjoint(ids), text
    # A special token that the model lists too is one that the origin gives, and tokenloom does not.
    if min(specials, default=tokenizer.vocab_size) >= len(tokenizer.definition.model.vocabulary):
        assert_same_ids(tokenizer, sample.origin, texts)


def check_long_text(sample, random):
    text = parts.long_text(random, sample.atoms)
    assert_same_ids(sample.load(), sample.origin, [text], parse_special_tokens=sample.origin.parses)


def run_examples(kind, check, share):
    generate, weight = KINDS[kind]

    @settings(max_examples=max(1, int(settings().max_examples * weight * share)))
    @given(st.randoms(use_true_random=True))
    def example(random):
        sample = generate(random)
        check(sample, random)

    example()


@pytest.mark.parametrize("kind", KINDS)
def test_short_texts(kind):
    run_examples(kind, check_short_texts, share=0.6)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.startswith("model")])
def test_text_is_text(kind):
    run_examples(kind, check_text_is_text, share=0.2)


@pytest.mark.parametrize("kind", KINDS)
def test_a_long_text(kind):
    run_examples(kind, check_long_text, share=0.03)
