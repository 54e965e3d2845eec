"""Each call gives what sentencepiece gives, or raises what it raises."""

import copy
import pickle
from collections import deque
from itertools import product
from random import Random

import numpy as np
import pytest
import sentencepiece
from support import TRICKY, locate, samples

import tokenloom.compat.sentencepiece as spm
from tokenloom import TokenloomError

KINDS = ["UNIGRAM", "BPE", "WORD", "CHAR"]
BUILT_IN = (RuntimeError, IndexError, TypeError, ValueError)


def outcome(call, *arguments, **options):
    try:
        return plain(call(*arguments, **options))
    except BUILT_IN as error:
        return next(kind for kind in BUILT_IN if isinstance(error, kind))


def plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype, value.flags.writeable, value.tolist()
    if hasattr(value, "SerializeToString"):
        return type(value).__name__, value.SerializeToString()
    return list(map(plain, value)) if isinstance(value, list) else value


class Both:
    def __init__(self, **options):
        self.ours = spm.SentencePieceProcessor(**options)
        self.theirs = sentencepiece.SentencePieceProcessor(**options)

    def agree(self, method, *arguments, **options):
        ours, theirs = (
            outcome(getattr(each, method), *arguments, **options)
            for each in (self.ours, self.theirs)
        )
        assert ours == theirs, (method, arguments, options)


def random_case(kind, seed, **options):
    random = Random(seed)
    sample = samples.sentencepiece_model(random, kind)
    texts = samples.parts.texts(random, sample.atoms)[:20]
    return Both(model_proto=sample.content, **options), texts, random


def test_every_public_method_is_there():
    names = {name for name in dir(sentencepiece.SentencePieceProcessor) if name[0] != "_"}
    assert names <= set(dir(spm.SentencePieceProcessor))


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, [*range(6), 14, 19])))
def test_encoding(kind, seed):
    both, texts, random = random_case(kind, seed)
    # Within an unknown word, sentencepiece leaves each byte's empty surface unset.
    protos = () if kind == "WORD" and both.theirs.is_byte(3) else ("proto", "serialized_proto")
    for wanted in (int, str, bytes, "numpy", "offset_mapping", *protos):
        for given in (texts, [], *texts, texts[5].encode()):
            both.agree("encode", given, return_type=wanted)
        for given in (texts, texts[9]):
            flags = ("add_bos", "add_eos", "reverse", "emit_unk_piece")
            both.agree(
                "encode", given, out_type=wanted, **dict.fromkeys(random.sample(flags, 2), True)
            )
            both.agree("encode", given, out_type=wanted, add_bos=True)
    for text, with_offsets in product([*texts, " ▁", "▁ ", "  ", " \x01"], (False, True)):
        both.agree("normalize", text, with_offsets)
        both.agree("normalize", [text.encode()], with_offsets)


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS[:2], range(12))))
def test_decoding(kind, seed):
    both, _, random = random_case(kind, seed)
    size = len(both.theirs)
    ids = [*range(3), *range(max(size - 20, 0), size), *random.choices(range(size), k=10)]
    rows = [random.choices(ids, k=length) for length in (0, 1, 2, 3, 5, 9, 30)]
    named = list(map(both.theirs.id_to_piece, rows))
    foreign = [[*row[:1], "▁no such", *row[1:]] for row in named]
    for wanted in (None, bytes, "proto", "offset_mapping"):
        for given in (rows, named, foreign, *rows, *named, *foreign, 2, "~", np.array(rows[4])):
            both.agree("decode", given, return_type=wanted)


@pytest.mark.parametrize("seed", range(10))
def test_nbest(seed):
    both, texts, _ = random_case("UNIGRAM", seed)
    for wanted, n in product((int, str, "numpy", "proto"), (None, 1, 5)):
        for text in texts:
            both.agree("nbest_encode", text, nbest_size=n, return_type=wanted)
    both.agree("NBestEncodeAsPieces", texts, 3, add_bos=True, reverse=True, emit_unk_piece=True)


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS[:2], range(6))))
def test_samples_are_among_sentencepieces(kind, seed):
    both, texts, _ = random_case(kind, seed, enable_sampling=True, alpha=0.5 * (kind == "BPE"))
    for wanted in (str, "serialized_proto"):
        possible = set(map(repr, both.theirs.encode([texts[2]] * 3000, out_type=wanted)))
        spm.set_random_generator_seed(seed)
        drawn = both.ours.encode([texts[2]] * 5, out_type=wanted)
        assert set(map(repr, drawn)) <= possible
        spm.set_random_generator_seed(seed)
        assert drawn == [both.ours.encode(texts[2], out_type=wanted) for _ in range(5)]


@pytest.mark.parametrize("name", ["google-t5/t5-small/spiece.model", "llama2.model"])
def test_published_models(name):
    both = Both(model_file=str(locate(name)), add_eos=True, out_type=str)
    texts = [text[:300].encode(errors="replace").decode() for text in TRICKY]
    ids = list(range(len(both.theirs)))
    for text in texts:
        both.agree("encode", text)
        both.agree("EncodeAsIds", text)
        both.agree("encode_as_proto", text, add_eos=False)
        both.agree("decode", both.theirs.encode(text))
    both.agree("parallel_encode_as_ids", texts[:5], chunk_len=1000)
    both.agree("piece_to_id", [*both.theirs.id_to_piece(ids), "no such piece", b"a"])
    for method in ("id_to_piece", "get_score", "is_unknown", "is_control", "is_unused", "is_byte"):
        both.agree(method, ids)
    for method in ("vocab_size", "unk_id", "bos_id", "eos_id", "pad_id", "serialized_model_proto"):
        both.agree(method)
    assert len({tuple(both.ours.sample_encode_as_ids("unrelated news")) for _ in range(200)}) > 1


@pytest.mark.parametrize("kind", KINDS)
def test_errors(kind, tmp_path):
    both, _, _ = random_case(kind, 0)
    for given in (None, 3, ("a",), ["a", 3]):
        both.agree("encode", given)
    for given in (-1, [10**6], [[0], [10**6]], [1.5], [0, "a"], np.ones((1, 1, 1), int)):
        both.agree("decode", given)
        both.agree("id_to_piece", given if np.ndim(given) < 2 else None)
    for options in ({"nbest_size": 1}, {"nbest_size": 513}, {"alpha": -1.0}):
        both.agree("encode", "a", enable_sampling=True, **options)
    for options in (
        {"out_type": float},
        {"out_type": int, "return_type": int},
        {"num_threads": "1"},
    ):
        both.agree("encode", "a", **options)
    both.agree("nbest_encode", "", nbest_size=513)
    both.agree("nbest_encode", "", nbest_size=2)
    both.agree("sample_encode_as_ids", "")
    both.agree("piece_to_id", 3)
    both.agree("load")
    both.agree("load", str(tmp_path / "missing.model"))
    both.agree("load", model_proto=b"not a model")
    empty = Both()
    for method, *arguments in (["encode", "a"], ["vocab_size"], ["bos_id"]):
        empty.agree(method, *arguments)


def test_the_first_item_says_whether_results_are_bytes():
    both, _, _ = random_case("UNIGRAM", 0)
    for given in (b"a", [b"a", "é"], ["é", b"a"], [[], [b"a"], ["é"]], [["é"], [b"a"]]):
        for wanted in (None, str, "proto", "offset_mapping"):
            both.agree("decode", given, out_type=wanted)
        both.agree("encode", given, out_type="offset_mapping")


def test_lookups_take_any_sequence():
    both, _, _ = random_case("UNIGRAM", 0)
    for ids in (range(3), deque([2, 1]), (1,), np.arange(3), [np.int64(2)], [1, 10**6], [1, -1]):
        for method in ("id_to_piece", "get_score", "is_control"):
            both.agree(method, ids)
    pieces = [*both.theirs.id_to_piece(range(3)), "", "no such piece" * 99] * 20
    for given in (pieces, tuple(pieces), np.array(pieces), [*pieces, None]):
        both.agree("piece_to_id", given)


@pytest.mark.parametrize("library", [spm, sentencepiece])
def test_a_subclass_is_asked(library):
    class Wider(library.SentencePieceProcessor):
        def __len__(self):
            return super().__len__() + self.vocab_size()

        def GetPieceSize(self):
            return 100

        def PieceToId(self, piece):
            return -7

        def Decode(self, input, **options):
            return "mine"

    model = random_case("BPE", 0)[0].theirs
    wider = Wider(model_proto=model.serialized_model_proto())
    assert (len(wider), wider["a"], wider.decode_ids([1])) == (100 + len(model), -7, "mine")


def test_bytes_that_are_not_utf8_are_refused():
    with pytest.raises(TokenloomError, match="offset 1"):
        random_case("BPE", 0)[0].ours.encode(b"a\xff")


def test_a_lone_surrogate_reads_as_the_replacement_character():
    both = Both(model_file=str(locate("google-t5/t5-small/spiece.model")))
    assert both.ours.encode_as_pieces("猫\ud800") == both.theirs.encode_as_pieces("猫\ufffd")


def test_copies_keep_their_options():
    both, texts, _ = random_case("UNIGRAM", 0, add_bos=True, out_type=str)
    for other in (pickle.loads(pickle.dumps(both.ours)), copy.deepcopy(both.ours)):
        assert other.encode(texts[9]) == both.theirs.encode(texts[9])
    proto = both.ours.encode_as_proto("a", add_bos=False)
    assert pickle.loads(pickle.dumps(proto)) == proto


@pytest.mark.parametrize("rule", ["identity", "nfkc", "nfkc_cf", "nmt_nfkc", "nmt_nfkc_cf"])
def test_normalizer(rule):
    ours, theirs = (
        module.SentencePieceNormalizer(rule_name=rule, add_dummy_prefix=False)
        for module in (spm, sentencepiece)
    )
    text = " ＡBc\t㍻\x01 ﬁ  "
    assert copy.deepcopy(ours).normalize(text, True) == theirs.normalize(text, True)
