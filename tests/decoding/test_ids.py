"""What may hold ids, what a bad id does, and which tokens are skipped."""

from array import array
from types import SimpleNamespace

import numpy as np
import pytest
from support.decoders import decoder_of

from tokenloom.definition import AddedToken, Definition, Vocabulary, WordLevel
from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError

ADDED = (AddedToken("?", 3, special=True), AddedToken("<s>", 4, special=True), AddedToken("+", 6))
MODEL = WordLevel(Vocabulary.from_tokens(["a", "b", None, "?"]), unknown_id=3)
DECODER = decoder_of(Definition(MODEL, added_tokens=ADDED))


def decode(ids, skip=False):
    return DECODER.decode_batch([ids], skip)[0]


@pytest.mark.parametrize(
    "ids",
    [
        (0, 1, 0),
        iter([0, 1, 0]),
        [False, True, np.int32(0)],
        array("H", [0, 1, 0]),
        np.array([0, 9, 1, 9, 0])[::2],
        np.array([0, 1, 0])[::-1],
        *(np.array([0, 1, 0], kind) for kind in ["i1", "u1", "i2", "u4", "i8", "u8", ">i4", "O"]),
    ],
)
def test_holders(ids):
    assert decode(ids) == "a b a"


def test_long_rows_and_empty_ones():
    assert decode([0, 4, 1] * 5000) == " ".join(["a <s> b"] * 5000)
    assert decode([]) == decode(np.array([])) == decode([4], True) == ""


@pytest.mark.parametrize("bad", [-1, -100, 2, 5, 7, 2**32, 2**32 + 1, 2**63, -(2**70), 10**30])
@pytest.mark.parametrize("position", [0, 1, 3000])
def test_a_bad_id_is_named_with_its_position(bad, position):
    ids = [0] * position + [bad, 99]
    for holder in (ids, np.array(ids, "i8" if abs(bad) < 2**63 else "O")):
        with pytest.raises(InvalidTokenError) as caught:
            decode(holder)
        assert (caught.value.token_id, caught.value.position) == (bad, position)


def test_a_narrow_negative_id_does_not_wrap_into_a_large_vocabulary():
    decoder = decoder_of(Definition(MODEL, added_tokens=(AddedToken("x", 65_535),)))
    with pytest.raises(InvalidTokenError, match="id -1 at position 0"):
        decoder.decode_batch([np.array([-1], "i2")], False)


@pytest.mark.parametrize(
    "ids", ["ab", b"\0", 1, None, [0.0], [[0]], np.zeros(1), np.zeros((1, 1), int)]
)
def test_other_types_are_refused(ids):
    with pytest.raises(ArgumentTypeError, match="integers"):
        decode(ids)


def test_rows():
    batch = SimpleNamespace(ids=np.array([0, 1, 1, 0], "u2"), starts=np.array([0, 2, 2, 4]))
    assert DECODER.decode_batch(batch, False) == ["a b", "", "b a"]
    assert DECODER.decode_batch(batch.ids.reshape(2, 2), False) == ["a b", "b a"]
    batch.ids[3] = 2
    with pytest.raises(InvalidTokenError, match=r"id 2 at position 1.*\nin row 2"):
        DECODER.decode_batch(batch, False)
    batch.starts[1] = 5
    with pytest.raises(ArgumentError, match="row 0"):
        DECODER.decode_batch(batch, False)


@pytest.mark.parametrize(
    ("skip", "text"),
    [
        (False, "<s> a ? +"),
        (set(), "<s> a ? +"),
        (True, "a +"),
        (np.True_, "a +"),
        ({"control"}, "a ? +"),
        ({"unknown"}, "<s> a +"),
        (["control", "priority"], "a ?"),
    ],
)
def test_skipping(skip, text):
    assert decode([4, 0, 3, 6], skip) == text


def test_an_unknown_kind_is_refused():
    with pytest.raises(ArgumentError, match="control, unknown, priority"):
        decode([0], {"special"})
    with pytest.raises(ArgumentTypeError):
        decode([0], "control")
