"""A stream gives what `decode` gives, as early as that is safe."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import decoders
from support.decoders import small_decoder

from tokenloom.definition import ByteLevelDecoder, SuffixDecoder
from tokenloom.errors import ArgumentError, InvalidTokenError
from tokenloom.streaming import StreamDecoder

PIECES = [*decoders.WORDS, "<0x20>", "<0xE2>", "<0x82>", "<0xAC>", "<0xF0>"]
LLAMA = decoders.COMMON_CHAINS[5]


def ids_of(*pieces):
    return [PIECES.index(piece) for piece in pieces]


def check_stream(decoder, ids, skip, random):
    cut = random.choice([0, random.randint(0, len(ids))])
    prompt, whole = decoder.decode_batch([ids[:cut], ids], skip)
    stream = StreamDecoder(decoder, ids[:cut], skip_special_tokens=skip)
    text, at = "", cut
    while at < len(ids):
        size = random.randrange(3)
        stream.copy().step(ids)
        stream = stream.copy()
        text += stream.step(ids[at] if size == 1 else ids[at : at + size])
        at += size
    text += stream.flush()
    assert stream.flush() == ""
    if whole.startswith(prompt):
        assert prompt + text == whole, (ids, cut)
    else:
        assert whole.endswith(text), (ids, cut)


@settings(max_examples=settings().max_examples * 3)
@given(decoders.chains, st.randoms(use_true_random=True))
def test_steps_joined_equal_decode(chain, random):
    decoder = small_decoder(chain, PIECES)
    for _ in range(30):
        ids = random.choices(range(len(PIECES) + len(decoders.ADDED)), k=random.randrange(8))
        check_stream(decoder, ids, random.random() < 0.5, random)


@given(decoders.sp_steps, st.lists(decoders.sp_ids, max_size=6), st.randoms(use_true_random=True))
def test_sentencepiece_steps_joined_equal_decode(step, rows, random):
    for ids in rows:
        check_stream(decoders.small_sentencepiece(step)[0], ids, random.random() < 0.5, random)


@pytest.mark.parametrize("chain", decoders.COMMON_CHAINS[5:7])
def test_only_an_unfinished_character_waits(chain):
    stream = StreamDecoder(small_decoder(chain, PIECES))
    ids = ids_of("▁a", "▁a", "<0xE2>", "<0x82>", "<0xAC>", "<0xAC>", "<0xF0>", "<0xE2>")
    assert [stream.step(token) for token in ids] == ["a", " a", "", "", "€", "�", "", "�"]
    assert stream.flush() == "�"


def test_a_word_does_not_wait_for_its_suffix():
    stream = StreamDecoder(small_decoder((SuffixDecoder(),), PIECES))
    assert [stream.step(token) for token in ids_of("a</w>", "a</w>")] == ["a", " a"]
    assert stream.flush() == ""


def test_a_prompt_gives_context_and_no_text():
    decoder = small_decoder(LLAMA, PIECES)
    assert StreamDecoder(decoder, ids_of("a")).step(ids_of("▁a")) == " a"
    cut_short = StreamDecoder(decoder, np.array(ids_of("a", "<0xE2>", "<0x82>")))
    assert copy.deepcopy(cut_short).step(np.int64(PIECES.index("<0xAC>"))) == "€"
    assert cut_short.step(ids_of("b")) == "b"


def test_a_bad_id_changes_nothing():
    stream = StreamDecoder(small_decoder(LLAMA, PIECES), ids_of("a"))
    stream.step(ids_of("<0xE2>", "<0x82>"))
    with pytest.raises(InvalidTokenError, match="id 999 at position 3"):
        stream.step([0, 999])
    assert stream.step(ids_of("<0xAC>")) == "€"


def test_token_bytes():
    stream = StreamDecoder(small_decoder(LLAMA, PIECES))
    assert [stream.token_bytes(token) for token in np.array(ids_of("▁a", "<0xE2>"))] == [
        b" a",
        b"\xe2",
    ]
    with pytest.raises(InvalidTokenError):
        stream.token_bytes(-1)


def test_only_a_possible_stop_is_held_back():
    stream = StreamDecoder(small_decoder((ByteLevelDecoder(),), PIECES), ids_of("a"), stop="ab.")
    steps = [stream.step(token) for token in ids_of("b", ".", "Ġa", "b", "a", "b", ".", "b")]
    assert steps == ["b", ".", " ", "", "ab", "", "", ""]
    assert (stream.flush(), stream.stopped) == ("", "ab.")


words = st.text("ab.", min_size=1, max_size=4)


@given(st.lists(words, max_size=6), st.lists(words, min_size=1, max_size=3))
def test_text_ends_before_the_first_stop_to_be_completed(groups, stops):
    stream = StreamDecoder(small_decoder((), PIECES), stop=stops)
    text = "".join(stream.step(ids_of(*group)) for group in groups) + stream.flush()
    whole = "".join(groups)
    prefixes = (whole[:end] for end in range(len(whole) + 1))
    seen = next((prefix for prefix in prefixes if prefix.endswith(tuple(stops))), whole)
    assert stream.stopped == max(filter(seen.endswith, stops), key=len, default=None)
    assert text + (stream.stopped or "") == seen


@pytest.mark.parametrize("stop", ["", [""], [1], 1])
def test_an_impossible_stop_is_refused(stop):
    with pytest.raises(ArgumentError):
        StreamDecoder(small_decoder((), PIECES), stop=stop)
