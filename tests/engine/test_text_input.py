"""Every form of `str` and `bytes` reaches the kernels as the same UTF-8."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloom import ArgumentTypeError, TextError, Tokenizer
from tokenloom.definition import BPE, Definition, Vocabulary

BYTES = Tokenizer(
    Definition(BPE(Vocabulary.from_tokens(bytes([b]) for b in range(256)), byte_level=True))
)
EDGES = "a\x00\x7f\x80\xff\u0100\u07ff\u0800\ud7ff\ud83d\ude00\ue000\uffff\U00010000\U0010ffff"


@given(st.lists(st.sampled_from(EDGES), max_size=6), st.integers(0, 140), st.sampled_from("aéя中"))
def test_a_str_is_read_as_utf8_with_surrogates_joined_or_replaced(characters, run, filler):
    text = filler * run + "".join(characters) + filler * (run % 5)
    repaired = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    assert bytes(BYTES.encode(text)) == repaired.encode()


@given(
    st.integers(0, 70),
    st.lists(
        st.sampled_from(b"a\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xe0\xe1\xed\xf0\xf4\xf5"), max_size=5
    ),
)
def test_bytes_are_accepted_exactly_if_they_are_utf8(run, tail):
    data = b"a" * run + bytes(tail)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        with pytest.raises(TextError, match=f"offset {error.start}:"):
            BYTES.encode(data)
    else:
        assert bytes(BYTES.encode(data)) == data


def test_the_offset_counts_from_the_start_of_a_long_text(gpt2):
    data = "é word ".encode() * 100_000 + b"\xff"
    with pytest.raises(TextError, match="offset 800000:"):
        gpt2.encode(data)
    with pytest.raises(TextError, match=r"text 1: .* offset 800000:"):
        gpt2.encode_batch([b"fine", data], threads=2)


def test_no_utf8_copy_is_left_on_the_string(gpt2):
    text = "naïve 中文 " * 100
    size = sys.getsizeof(text)
    gpt2.encode(text)
    gpt2.encode_batch([text])
    assert sys.getsizeof(text) == size


@pytest.mark.parametrize("wrong", [None, 7, ["a"]])
def test_what_is_not_text(gpt2, wrong):
    with pytest.raises(ArgumentTypeError, match=type(wrong).__name__):
        gpt2.encode(wrong)
    with pytest.raises(ArgumentTypeError, match="text 1"):
        gpt2.encode_batch(["a", wrong])
