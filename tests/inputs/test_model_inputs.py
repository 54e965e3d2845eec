"""`model_inputs` gives the rows that tokenizers gives."""

import random
from functools import cache

import numpy as np
import pytest
import tokenizers
from support.files import locate
from support.texts import TRICKY, long_text

import tokenloom
from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError, LimitError

BERT, GPT2 = "google-bert/bert-base-uncased", "openai-community/gpt2"
FIELDS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offset_mapping": "offsets",
}


@cache
def load(name):
    return tokenloom.load(locate(name))


def random_options(rng, paired):
    overflow = rng.random() < 0.3
    return {
        "max_length": rng.randint(12, 40) if overflow else rng.randint(4, 40),
        "truncation": rng.choice(["longest_first"] * 2 + ["only_first"] + ["only_second"] * paired),
        "truncation_side": rng.choice(["left", "right"]),
        "padding": rng.choice(["longest", "max_length"]),
        "padding_side": rng.choice(["left", "right"]),
        "pad_to_multiple_of": rng.choice([None, 8]),
        "overflow": overflow,
        "stride": rng.randint(0, 3) * overflow,
        "offsets": rng.random() < 0.5,
        "add_special_tokens": rng.random() < 0.8,
    }


def their_rows(library, texts, pairs, o):
    library.enable_truncation(
        o["max_length"],
        stride=o["stride"],
        strategy=o["truncation"],
        direction=o["truncation_side"],
    )
    length = o["max_length"] if o["padding"] == "max_length" else None
    library.enable_padding(
        direction=o["padding_side"],
        pad_id=1,
        length=length,
        pad_to_multiple_of=o["pad_to_multiple_of"],
    )
    inputs = texts if pairs is None else list(zip(texts, pairs, strict=True))
    encodings = library.encode_batch(inputs, add_special_tokens=o["add_special_tokens"])
    return [
        (sample, row)
        for sample, encoding in enumerate(encodings)
        for row in [encoding, *(encoding.overflowing if o["overflow"] else ())]
    ]


@pytest.mark.parametrize(
    "name", [BERT, GPT2, "FacebookAI/roberta-base", "google-t5/t5-small", "llama2.json"]
)
def test_equal_to_tokenizers(name):
    tok, library = load(name), tokenizers.Tokenizer.from_file(str(locate(name)))
    rng, compared = random.Random(0), 0
    pool = [*TRICKY[:20], *TRICKY, long_text(1500), long_text(1400, seed=1)]
    for _ in range(150):
        texts = rng.choices(pool, k=rng.randint(1, 3))
        pairs = rng.choices(pool, k=len(texts)) if rng.random() < 0.6 else None
        options = random_options(rng, pairs is not None)
        if options["overflow"] and pairs:
            pairs = [pair[:80] for pair in pairs]
        try:
            found = tok.model_inputs(
                texts,
                pairs,
                **options,
                pad_id=1,
                special_tokens_mask=True,
                parse_special_tokens=True,
            )
        except ArgumentError:
            with pytest.raises(BaseException, match=r"too short|stride"):
                their_rows(library, texts, pairs, options)
            continue
        rows = their_rows(library, texts, pairs, options)
        for key in found.keys() & FIELDS.keys():
            expected = np.array([getattr(row, FIELDS[key]) for _, row in rows])
            assert found[key].ravel().tolist() == expected.ravel().tolist(), (
                key,
                options,
                texts,
                pairs,
            )
        if options["overflow"]:
            assert found["overflow_to_sample_mapping"].tolist() == [sample for sample, _ in rows]
        compared += 1
    assert compared > 90


@pytest.mark.parametrize("pair", ["$A:3 [SEP]:2 $B:4", "$B:0 [SEP]:2 $A:1", "$A:0 [SEP]:1 $B:0"])
@pytest.mark.parametrize("pairs", [None, ["five six seven eight nine ten", "one"]])
def test_type_ids_of_overflowing_rows(tmp_path, pair, pairs):
    library = tokenizers.Tokenizer.from_file(str(locate(BERT)))
    library.post_processor = tokenizers.processors.TemplateProcessing(
        "$A:3 [SEP]:2", pair, [("[SEP]", 102)]
    )
    library.save(str(path := tmp_path / "tokenizer.json"))
    tok, rng, texts = tokenloom.load(path), random.Random(0), ["a b c d e f g h i j k"] * 2
    for _ in range(8):
        options = random_options(rng, False)
        options.update(max_length=7, truncation="longest_first", overflow=True, stride=1)
        expected = [row.type_ids for _, row in their_rows(library, texts, pairs, options)]
        found = tok.model_inputs(texts, pairs, **options)["token_type_ids"]
        assert found.ravel().tolist() == [kind for row in expected for kind in row]


def test_the_arrays_are_those_that_the_model_takes():
    found = load(BERT).model_inputs(iter(["one", "one two"]))
    assert list(found) == ["input_ids", "token_type_ids", "attention_mask"]
    assert found["input_ids"].tolist() == [[101, 2028, 102, 0], [101, 2028, 2048, 102]]
    assert all(
        a.dtype == np.int64 and a.flags.c_contiguous and a.flags.writeable for a in found.values()
    )
    assert list(load(GPT2).model_inputs(["one"])) == ["input_ids", "attention_mask"]
    assert load(GPT2).model_inputs([])["input_ids"].shape == (0, 0)


@pytest.mark.parametrize("offsets", [False, True])
@pytest.mark.parametrize("side", ["left", "right"])
def test_what_is_cut_off_is_not_read(side, offsets):
    """Bytes that are not UTF-8 would raise if it were."""
    kept = b"word " * 5000
    text = kept + b"\xff" if side == "right" else b"\xff" + kept
    found = load(BERT).model_inputs([text], max_length=6, truncation_side=side, offsets=offsets)
    assert found["input_ids"].tolist() == [[101, 2773, 2773, 2773, 2773, 102]]


def test_arrow_texts():
    pyarrow = pytest.importorskip("pyarrow")
    for options in ({}, {"offsets": True}, {"max_length": 4, "truncation_side": "left"}):
        found = load(BERT).model_inputs(pyarrow.array(TRICKY), **options)
        assert (found["input_ids"] == load(BERT).model_inputs(TRICKY, **options)["input_ids"]).all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"max_length": 1}, ArgumentError, "no room for the template's 2"),
        ({"max_length": 4.0}, ArgumentTypeError, "max_length must be an int"),
        ({"max_length": 4, "overflow": True, "stride": 2}, ArgumentError, "Lower stride"),
        ({"max_length": 4, "stride": 1}, ArgumentError, "needs overflow"),
        ({"overflow": True}, ArgumentError, "needs max_length"),
        ({"padding": "max_length"}, ArgumentError, "needs max_length"),
        ({"padding": "max_length", "max_length": 1 << 70}, LimitError, "cannot be padded"),
        ({"padding": True}, ArgumentError, "padding must be"),
        ({"pad_to_multiple_of": 0}, ArgumentError, "1 or more"),
        ({"pad_id": -1}, InvalidTokenError, "id -1"),
        ({"truncation": "only_second"}, ArgumentError, "needs pairs"),
        ({"pairs": ["a"]}, ArgumentError, "2 texts but 1 pairs"),
        ({"pairs": ["a", None], "offsets": True}, ArgumentTypeError, "text 1"),
        ({"pairs": "ab", "offsets": True}, ArgumentTypeError, "iterable of texts"),
    ],
)
def test_impossible_arguments(options, error, message):
    with pytest.raises(error, match=message):
        load(BERT).model_inputs(["a", "a b c"], **options)


def test_padding_needs_a_pad_token():
    with pytest.raises(ArgumentError, match="Pass pad_id"):
        load(GPT2).model_inputs(["a", "a b"])
