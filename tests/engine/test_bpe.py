"""BPE's three merge loops (lanes, heap, blocks) against tokenizers, on words of every length."""

import random
from array import array
from itertools import pairwise

import pytest
import tokenizers

from tokenloom import DefinitionError, TextError, Tokenizer
from tokenloom.definition import BPE, Definition, Vocabulary
from tokenloom.engine.merges import derive_merges


def both(tokens, merges):
    ids = {token: i for i, token in enumerate(tokens)}
    triples = array("I", [ids[part] for a, b in merges for part in (a, b, a + b)])
    ours = Tokenizer(Definition(BPE(Vocabulary.from_tokens(tokens), triples.tobytes())))
    return ours, tokenizers.Tokenizer(tokenizers.models.BPE(ids, merges))


def random_merges(rng, alphabet, count):
    tokens, merges = list(alphabet), []
    while len(merges) < count:
        pair = rng.choice(tokens), rng.choice(tokens)
        if len("".join(pair)) <= 12 and pair not in merges:
            merges.append(pair)
            tokens = list(dict.fromkeys([*tokens, "".join(pair)]))
    return tokens, merges


@pytest.mark.parametrize("seed", range(12))
def test_words_of_every_length(seed):
    rng = random.Random(seed)
    alphabet = rng.choice(["ab", "abc", "aé中", "я😀"])
    tokens, merges = random_merges(rng, alphabet, 40)
    if seed % 2:
        rng.shuffle(merges)
    ours, theirs = both(tokens, merges)
    for length in [*range(1, 70), 200, 2047, 2048, 2049, 9000]:
        for word in ("".join(rng.choices(alphabet, k=length)), alphabet[0] * length):
            assert ours.encode(word) == theirs.encode(word).ids


def test_merges_that_reach_across_many_blocks():
    """Priorities fall to the right, so the word's last letter decides how its first one pairs."""
    letters = [chr(0x4E00 + i) for i in range(5001)]
    merges = list(pairwise(letters))[::-1]
    ours, theirs = both(letters + ["".join(pair) for pair in merges], merges)
    for word in ("".join(letters), "".join(letters[:-1])):
        assert ours.encode(word) == theirs.encode(word).ids


def test_tokens_longer_than_a_block():
    tokens = ["a" * 2**power for power in range(14)]
    ours, theirs = both(tokens, [(token, token) for token in tokens[:-1]])
    assert ours.encode("a" * 30_001) == theirs.encode("a" * 30_001).ids


def test_a_token_forms_through_one_pair():
    model = BPE(Vocabulary.from_tokens(["a", "b", "c", "bc", "ab", "abc", "cab!"]))
    assert list(array("I", derive_merges(model))) == [1, 2, 3, 0, 1, 4, 0, 3, 5]


def test_text_that_no_token_spells():
    tok = Tokenizer(Definition(BPE(Vocabulary.from_tokens([b"a", b"ab"]), byte_level=True)))
    assert tok.encode("aab") == [0, 1]
    with pytest.raises(TextError, match="cannot spell"):
        tok.encode("ba")


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (
            BPE(Vocabulary.from_tokens("ab"), array("I", [0, 1, 2]).tobytes()),
            "merge 0 has the id 2",
        ),
        (BPE(Vocabulary.from_tokens("ab"), b"12345"), "whole triples"),
        (BPE(Vocabulary.from_tokens("ab"), unknown_id=2), "unknown id 2"),
        (BPE(Vocabulary.from_tokens([b"\xf7\xbf\xbf\xbf"])), "not UTF-8"),
        (BPE(Vocabulary.from_tokens([b"\xc3", b"\xa9"])), "not UTF-8"),
        (BPE(Vocabulary(b"ab", array("I", [0, 9, 2]).tobytes(), b"\1\1")), "malformed"),
        (BPE(Vocabulary(b"ab", b"", b"\1\1")), "differ in length"),
    ],
)
def test_a_model_that_contradicts_itself(model, cause):
    with pytest.raises(DefinitionError, match=cause):
        Tokenizer(Definition(model))
