import pickle

import numpy as np
import pyarrow as pa
import pytest
from support import TRICKY

from tokenloom import ArgumentError, ArgumentTypeError, Tokenizer
from tokenloom.batch import PackedTexts
from tokenloom.definition import Definition, Vocabulary, WordLevel

TEXTS = ["", *TRICKY, ""]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_rows_are_what_encode_gives(bert, threads):
    texts = [*TEXTS * 100, " ".join(TEXTS) * 300, *TEXTS]
    assert bert.encode_batch(texts, threads=threads).tolist() == list(map(bert.encode, texts))


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        iter,
        lambda texts: [text.encode() for text in texts],
        lambda texts: np.array(texts, object),
        lambda texts: pa.array(texts),
        lambda texts: pa.array(texts, pa.large_string()),
        lambda texts: pa.array(texts, pa.string_view()),
        lambda texts: pa.array(texts).dictionary_encode(),
        lambda texts: pa.array(["skipped", *texts])[1:],
        lambda texts: pa.chunked_array([texts[:3], [], texts[3:]], pa.string()),
    ],
)
def test_kinds_of_input(gpt2, convert):
    assert gpt2.encode_batch(convert(TEXTS)).tolist() == list(map(gpt2.encode, TEXTS))


def test_only_empty_texts_on_a_fresh_tokenizer(gpt2):
    assert Tokenizer(gpt2.definition).encode_batch([""] * 40).tolist() == [[]] * 40


def test_the_shape_of_a_batch(gpt2):
    batch = gpt2.encode_batch(["Hello world", "", "a"])
    assert batch.ids.tolist() == [15496, 995, 64]
    assert batch.starts.tolist() == [0, 2, 2, 3]
    assert (len(batch), batch[-1].tolist(), batch[1].size) == (3, [64], 0)
    rows = [[15496, 995], [], [64]]
    assert batch.to_arrow().to_pylist() == [row.tolist() for row in batch] == rows
    assert pickle.loads(pickle.dumps(batch)).tolist() == rows
    assert gpt2.encode_batch([]).tolist() == []
    with pytest.raises(IndexError):
        batch[3]


@pytest.mark.parametrize(
    ("size", "dtype"), [(256, np.uint8), (257, np.uint16), (65536, np.uint16), (65537, np.uint32)]
)
def test_ids_have_the_narrowest_type(size, dtype):
    tok = Tokenizer(Definition(WordLevel(Vocabulary.from_tokens(map(str, range(size))))))
    ids = tok.encode_batch([str(size - 1)]).ids
    assert (ids.dtype, ids.tolist()) == (dtype, [size - 1])


@pytest.mark.parametrize(
    ("texts", "error", "cause"),
    [
        ("one text", ArgumentTypeError, "iterable of texts"),
        (pa.array(["a", None]), ArgumentTypeError, "text 1"),
        (pa.array([1]), ArgumentTypeError, "int64"),
        (PackedTexts(b"abc", np.array([0]), np.array([4])), ArgumentError, "inside the data"),
        (PackedTexts(b"abc", np.array([-1]), np.array([2])), ArgumentError, "inside the data"),
        (PackedTexts(b"abc", np.int32([0]), np.int32([1])), ArgumentError, "int64"),
    ],
)
def test_bad_batches(gpt2, texts, error, cause):
    with pytest.raises(error, match=cause):
        gpt2.encode_batch(texts)
