import copy
import dataclasses
import pickle

import pytest
from tokenizers.pre_tokenizers import ByteLevel

from tokenloom import (
    ArgumentError,
    ArgumentTypeError,
    DefinitionError,
    InvalidTokenError,
    Tokenizer,
)
from tokenloom.definition import BPE, Definition, Lowercase, Vocabulary, WhitespaceSplit, WordPiece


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


@pytest.mark.parametrize("byte_level", [False, True])
def test_pieces_of_every_length_and_width_are_found_again(byte_level):
    texts = [letter * size for letter in "a\xe9 \u4e2d\U0001f9f5" for size in (1, 2, 60, 61, 900)]
    tokens = [*texts, *(bytes([byte]) for byte in range(256 * byte_level) if byte not in b"a ")]
    tok = Tokenizer(Definition(BPE(Vocabulary.from_tokens(tokens), byte_level=byte_level)))
    spelling = ByteLevel(add_prefix_space=False, use_regex=False)
    for token, text in enumerate(texts):
        piece = spelling.pre_tokenize_str(text)[0][0] if byte_level else text
        assert tok.id_to_token(token) == piece
        assert tok.token_to_id(piece) == tok.token_to_id(text.encode()) == token
        assert tok.token_to_id(piece + "b\0") is None
    assert tok.token_to_id("") is None
    assert tok.token_to_id("\ud800") is None


def test_a_token_made_special_is_hidden_from_the_new_tokenizer_alone(gpt2):
    hiding = gpt2.with_tokens(["Hello"], special=True)
    assert hiding.encode("Hello", parse_special_tokens=True) == gpt2.encode("Hello") == [15496]
    assert 15496 not in hiding.encode("Hello")
    assert 15496 not in hiding.with_tokens(["<new>"]).encode("Hello")
    assert gpt2.with_tokens(["<new>"]).encode("Hello<new>") == [15496, 50257]


def test_special_tokens_that_no_merge_makes_need_no_second_model(gpt2):
    assert gpt2.engine.encoder(True).program is gpt2.engine.encoder(False).program
    assert 50256 not in gpt2.encode("<|endoftext|>")
    hiding = gpt2.with_tokens(["!"], special=True)
    assert hiding.engine.encoder(True).program is not hiding.engine.encoder(False).program
    assert hiding.token_to_id("!") not in hiding.encode("a!")
