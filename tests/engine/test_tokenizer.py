import copy
import dataclasses
import pickle

import pytest

from tokenloom import (
    ArgumentError,
    ArgumentTypeError,
    DefinitionError,
    InvalidTokenError,
    Tokenizer,
)
from tokenloom.definition import Definition, Lowercase, Vocabulary, WhitespaceSplit, WordPiece


def test_look_ups(gpt2):
    assert gpt2.vocab_size == 50257
    assert gpt2.pieces("Hello world") == ["Hello", "Ġworld"]
    assert gpt2.token_to_id("Ġworld") == gpt2.token_to_id(b" world") == 995
    assert gpt2.token_to_id(" world") is None
    assert gpt2.id_to_token(995) == "Ġworld"
    assert gpt2.special_tokens == {"<|endoftext|>": 50256}
    for wrong in (-1, 50257):
        with pytest.raises(InvalidTokenError, match=str(wrong)):
            gpt2.id_to_token(wrong)


def test_only_the_listed_special_tokens_are_parsed(bert):
    assert bert.pieces(
        "[SEP][MASK]", parse_special_tokens={"[MASK]"}, add_special_tokens=False
    ) == [
        *("[", "sep", "]"),
        "[MASK]",
    ]
    with pytest.raises(ArgumentError, match="MASQ"):
        bert.encode("a", parse_special_tokens={"[MASQ]"})
    with pytest.raises(ArgumentTypeError, match="set of tokens"):
        bert.encode("a", parse_special_tokens="[MASK]")


@pytest.mark.parametrize("text", ["", "a", "some more words. " * 5000], ids=len)
def test_count_stops_just_past_its_limit(bert, text):
    total = len(bert.encode(text))
    assert bert.count(text) == total
    assert bert.count(text, add_special_tokens=False) == total - 2
    for limit in (0, 1, 2, 100, total - 2, total - 1, total, total + 1, 10**30):
        assert bert.count(text, limit=limit) == min(total, limit + 1)


def test_a_pipeline_by_hand_and_with_one_step_changed():
    model = WordPiece(Vocabulary.from_tokens(["?", "loom", "##s"]), unknown_id=0)
    tok = Tokenizer(Definition(model, splitters=(WhitespaceSplit(),)))
    assert tok.encode("looms Loom") == [1, 2, 0]
    lower = Tokenizer(dataclasses.replace(tok.definition, normalizers=(Lowercase(),)))
    assert lower.encode("looms Loom") == [1, 2, 1]


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda t: pickle.loads(pickle.dumps(t))]
)
def test_copies_give_the_same_ids(bert, clone):
    assert clone(bert).encode("Héllo, wörld") == bert.encode("Héllo, wörld")


def test_a_surrogate_in_a_step_is_named():
    model = WordPiece(Vocabulary.from_tokens(["?"]), unknown_id=0, prefix="\ud800")
    with pytest.raises(DefinitionError, match="surrogates"):
        Tokenizer(Definition(model))


@pytest.mark.parametrize(("threads", "error"), [(0, ArgumentError), ("2", ArgumentTypeError)])
def test_impossible_thread_counts(gpt2, threads, error):
    with pytest.raises(error, match="threads"):
        gpt2.encode_batch(["a"], threads=threads)
