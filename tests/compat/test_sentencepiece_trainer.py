"""Trained models load in sentencepiece, and have the shape that the flags ask for."""

import io
from random import Random

import pytest
import sentencepiece

import tokenloom.compat.sentencepiece as spm
from tokenloom.errors import ArgumentError

WORDS = "the weather, unrelated news! 2024 1a привет мирok 世界です <sep> Straße   it's (12.5)"
RANDOM = Random(0)
LINES = [
    " ".join(
        "".join(RANDOM.choices(WORDS.split(" "), k=RANDOM.choice([1, 1, 2]))) for _ in range(9)
    )
    for _ in range(400)
]


def trained(module, lines=LINES, **flags):
    flags = {"vocab_size": 68, "minloglevel": 2} | flags
    model = io.BytesIO()
    module.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=model, **flags)
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


def pieces(model):
    return model.id_to_piece(list(range(len(model))))


@pytest.mark.parametrize("model_type", ["unigram", "bpe", "word", "char"])
def test_each_type_compresses_as_sentencepieces_does(model_type):
    ours, theirs = (trained(module, model_type=model_type) for module in (spm, sentencepiece))
    assert len(ours) == len(theirs)
    assert sum(map(len, ours.encode(LINES))) <= 1.1 * sum(map(len, theirs.encode(LINES)))
    assert ours.normalize(" Ａ\t b") == theirs.normalize(" Ａ\t b")


@pytest.mark.parametrize(
    "flags",
    [
        {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1, "unk_piece": "[UNK]"},
        {"pad_id": 67, "control_symbols": "<a>,<b>", "user_defined_symbols": ["<sep>", ","]},
        {"user_defined_symbols": "<s>", "byte_fallback": True, "vocab_size": 324},
    ],
)
def test_reserved_ids(flags):
    def reserved(model):
        roles = [model.unk_id(), model.bos_id(), model.eos_id(), model.pad_id()]
        kinds = model.is_control(list(range(len(model)))), model.is_byte(list(range(len(model))))
        return roles, kinds, {i: p for i, p in enumerate(pieces(model)) if p[0] in "<[" and p[1:]}

    assert reserved(trained(spm, **flags)) == reserved(trained(sentencepiece, **flags))


@pytest.mark.parametrize(
    "flags",
    [
        {},
        {"split_digits": True},
        {"split_by_number": False},
        {"split_by_unicode_script": False, "max_sentencepiece_length": 4},
        {"treat_whitespace_as_suffix": True},
        {"allow_whitespace_only_pieces": True, "remove_extra_whitespaces": False},
        {"normalization_rule_name": "nmt_nfkc_cf", "add_dummy_prefix": False},
        {"user_defined_symbols": "<sep>,eat"},
    ],
)
def test_pieces_end_where_sentencepieces_do(flags):
    """With room for every piece, BPE makes the longest stretches that the flags allow."""
    flags = {"model_type": "bpe", "vocab_size": 5000, "hard_vocab_limit": False} | flags
    line = "the weather,   news! 2024 ab12 мирok 世界です<sep>Straße (12.5)"
    ours, theirs = (trained(module, [line] * 20, **flags) for module in (spm, sentencepiece))
    if "max_sentencepiece_length" in flags:
        assert max(map(len, pieces(ours)[3:])) == 4
        assert any("世" in piece or "k" in piece for piece in pieces(ours)[3:])
    else:
        assert ours.encode(line, out_type=str) == theirs.encode(line, out_type=str)


def test_files_and_a_command_line(tmp_path):
    (text := tmp_path / "text.txt").write_bytes("\r\n\r\n".join(LINES).encode("utf-8-sig"))
    spm.SentencePieceTrainer.Train(
        f"--input={text},{text} --model_prefix={tmp_path}/m.1 --vocab_size=68 --split_digits "
        "--normalization_rule_name=identity --character_coverage=1.0"
    )
    model = sentencepiece.SentencePieceProcessor(model_file=f"{tmp_path}/m.1.model")
    listed = (tmp_path / "m.1.vocab").read_text("utf-8").splitlines()
    assert [line.split("\t")[0] for line in listed] == pieces(model)
    assert not {"\r", "\ufeff"} & set("".join(pieces(model)))


def test_which_sentences_are_read():
    def letters(lines, **flags):
        return set(
            pieces(trained(spm, lines, model_type="char", character_coverage=1, **flags))[3:]
        )

    lines = ["a"] * 200 + ["b"] * 200
    assert letters(lines, input_sentence_size=200, shuffle_input_sentence=False) == set("▁a")
    assert letters(lines, input_sentence_size=200) == set("▁ab")
    assert letters(["a", b"bbb"], max_sentence_length=2, required_chars="z") == set("▁az")


@pytest.mark.parametrize(
    "flags",
    [{"split_by_whitespace": False}, {"normalization_rule_tsv": "a.tsv"}, {"misspelt": 1}],
)
def test_unsupported_flags_are_refused_by_name(flags):
    with pytest.raises(ArgumentError, match=next(iter(flags))):
        trained(spm, **flags)


@pytest.mark.parametrize(
    "flags",
    [
        {"vocab_size": 8000},
        {"vocab_size": 5},
        {"vocab_size": "many"},
        {"bos_id": 0},
        {"unk_id": -1},
        {"model_type": "other"},
        {"character_coverage": 2},
        {"control_symbols": "a,a"},
        {"normalization_rule_name": "other"},
        {"lines": []},
    ],
)
def test_errors_are_of_sentencepieces_types(flags):
    with pytest.raises((RuntimeError, ValueError, OSError)) as theirs:
        trained(sentencepiece, **flags)
    with pytest.raises(theirs.type):
        trained(spm, **flags)
