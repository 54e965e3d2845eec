"""Added tokens get the ids that tokenizers gives them."""

from random import Random

import pytest
import tokenizers
from support import locate, samples

import tokenloom
from tokenloom.definition import AddedToken
from tokenloom.errors import ArgumentError, ArgumentTypeError


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "google-bert/bert-base-uncased", "google-t5/t5-small"]
)
def test_ids_and_matches(name):
    path = locate(name)
    old, library = tokenloom.load(path), tokenizers.Tokenizer.from_file(str(path))
    size, plain, special = old.vocab_size, ["Foo", "the", "", "Foo", "a b"], ["<x>", "a b", "[SEP]"]
    tok = old.with_tokens(plain).with_tokens(special, special=True)
    tok = tok.with_tokens([AddedToken("<m>", 0, lstrip=True)])
    library.add_tokens(plain)
    library.add_special_tokens(special)
    library.add_tokens([tokenizers.AddedToken("<m>", lstrip=True, normalized=False)])
    text = "Foo foo other<x> <X> a b A B [SEP]  <m>"
    assert tok.encode(text, parse_special_tokens=True) == library.encode(text).ids
    assert tok.vocab_size == library.get_vocab_size() > size == old.vocab_size
    assert tok.token_to_id("<x>") not in tok.encode(text)


@pytest.mark.parametrize("seed", range(20))
def test_random_tokenizers(seed):
    random = Random(seed)
    sample = samples.tokenizer_json(random, random.choice(["BPE", "Unigram", "WordPiece"]))
    library = tokenizers.Tokenizer.from_buffer(sample.content)
    tokens = [samples.parts.text(random, sample.atoms, n) for n in (1, 1, 2, 3)] + ["<new>"]
    library.add_special_tokens(tokens)
    tok = sample.load().with_tokens(tokens, special=True)
    assert list(map(tok.token_to_id, tokens)) == list(map(library.token_to_id, tokens))


def test_bad_tokens():
    tok = samples.sentencepiece_model(Random(0), "BPE").load()
    for tokens in ("<x>", [b"<x>"], None):
        with pytest.raises(ArgumentTypeError):
            tok.with_tokens(tokens)
    with pytest.raises(ArgumentError, match="surrogate"):
        tok.with_tokens(["\ud800"])
