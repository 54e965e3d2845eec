"""The n best encodings are sentencepiece's, in its order."""

from random import Random

import pytest
from support import TRICKY, locate, origin, samples

import tokenloom
from tokenloom.errors import ArgumentError, ArgumentTypeError

T5 = "google-t5/t5-small/spiece.model"


@pytest.mark.parametrize("seed", range(40))
def test_random_models(seed):
    random = Random(seed)
    sample = samples.sentencepiece_model(random, "UNIGRAM")
    tok, library = sample.load(), sample.origin.library
    for text in samples.parts.texts(random, sample.atoms)[:21]:
        for n in (1, 2, 7, 100):
            assert tok.nbest(text, n) == library.nbest_encode(text, nbest_size=n), (text, n)


def test_a_published_model():
    tok, library = tokenloom.load(locate(T5)), origin(T5).library
    for text in [*(text[:300] for text in TRICKY), "!" * 30, "the" * 3000]:
        text = text.encode(errors="replace").decode()
        assert tok.nbest(text, 20) == library.nbest_encode(text, nbest_size=20), text


@pytest.mark.parametrize(("words", "n"), [(300, 512), (3000, 64), (60_000, 4)])
def test_long_texts_reach_the_bounds_of_the_search(words, n):
    tok, library = tokenloom.load(locate(T5)), origin(T5).library
    text = " ".join(Random(0).choices(["of", "1000", "!!!!", "unrelated", "weather"], k=words))
    assert tok.nbest(text, n) == library.nbest_encode(text, nbest_size=n)


def test_a_tokenizer_json_has_its_template_and_added_tokens():
    tok = tokenloom.load(locate("google-t5/t5-small"))
    text = "unrelated<extra_id_0> weather"
    rows = tok.nbest(text, 30, parse_special_tokens=True)
    best = tok.encode(text, parse_special_tokens=True)
    scores = [sum(map(tok.definition.model.vocabulary.score, row)) for row in rows]
    assert rows[0] == best
    assert len(set(map(tuple, rows))) == 30
    assert scores == pytest.approx(sorted(scores, reverse=True))
    assert {tok.decode(row) for row in rows} == {tok.decode(best)}
    assert all(tok.token_to_id("<extra_id_0>") not in row for row in tok.nbest(text, 30))


def test_impossible_arguments():
    tok = samples.sentencepiece_model(Random(0), "UNIGRAM").load()
    for n in (0, -1, 1025):
        with pytest.raises(ArgumentError, match="from 1 to 1,024"):
            tok.nbest("a", n)
    with pytest.raises(ArgumentTypeError, match="integer"):
        tok.nbest("a", 2.0)
    with pytest.raises(ArgumentError, match="only Unigram"):
        samples.sentencepiece_model(Random(0), "BPE").load().nbest("a", 2)
