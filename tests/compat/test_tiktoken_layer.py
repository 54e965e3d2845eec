"""`tokenloom.compat.tiktoken` beside tiktoken."""

import base64
import hashlib
import pickle
import shutil
import sys
from functools import partial
from itertools import product

import numpy as np
import pytest
import tiktoken as real
from hypothesis import given, settings
from hypothesis import strategies as st
from support import origin, texts, vocab_file

from tokenloom import TokenloomError
from tokenloom.compat import tiktoken
from tokenloom.formats.tiktoken.encodings import PATTERNS
from tokenloom.sources.names import PUBLISHED

END, FILL = "<|endoftext|>", "<|fim_prefix|>"
MERGED = [
    b"th",
    b"the",
    b" the",
    b"  ",
    b"\n\n",
    b"\xe4\xb8",
    b"\xe4\xb8\xad",
    b"<|",
    b"he",
    b" \n",
]
RANKS = {token: rank for rank, token in enumerate([bytes([b]) for b in range(256)] + MERGED)}
SMALL = {"pat_str": PATTERNS["cl100k"], "mergeable_ranks": RANKS}
SMALL |= {"special_tokens": {END: 300, FILL: 302}}
ATOMS = [END, FILL, "<|", "the", " the", " ", "\n", "中", "\ud83d", "\ude00", "1", "!"]
TEXTS = st.lists(st.sampled_from(ATOMS) | texts(4), max_size=6).map("".join)
ALLOWED = st.sampled_from(["all", set(), {END}, {FILL, "unheard of"}])
DISALLOWED = st.sampled_from(["all", (), [END], {"the"}])


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """tiktoken's cache folder, which holds cl100k_base."""
    key = hashlib.sha1(PUBLISHED["cl100k_base"].url.encode()).hexdigest()
    shutil.copy(vocab_file("cl100k_base.tiktoken"), tmp_path / key)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))


@pytest.fixture(scope="module", params=["small", "cl100k_base.tiktoken"])
def both(request):
    if request.param == "small":
        return tiktoken.Encoding("small", **SMALL), real.Encoding("small", **SMALL)
    theirs = origin(request.param).library
    settings = {name: getattr(theirs, f"_{name}") for name in SMALL}
    return tiktoken.Encoding("origin", **settings), theirs


def assert_same(both, method, *arguments, **options):
    ours, theirs = (partial(getattr(side, method), *arguments, **options) for side in both)
    try:
        expected = theirs()
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        with pytest.raises(type(error)):
            ours()
    else:
        found = ours()
        assert type(found) is type(expected)
        assert np.array_equal(found, expected) if "numpy" in method else found == expected


@given(TEXTS, ALLOWED, DISALLOWED)
def test_encoding(both, text, allowed, disallowed):
    options = {"allowed_special": allowed, "disallowed_special": disallowed}
    assert_same(both, "encode", text, **options)
    assert_same(both, "encode", text)
    assert_same(both, "encode_ordinary", text)
    assert_same(both, "encode_batch", [text, "", "a"], **options)
    assert_same(both, "encode_ordinary_batch", [text, ""], num_threads=2)
    valid = text.encode(errors="replace").decode()
    assert_same(both, "encode_to_numpy", valid, **options)
    assert_same(both, "encode_to_numpy", valid * 200, **options)
    assert_same(both, "encode_single_token", valid)


@given(st.lists(st.integers(-1, 303) | st.sampled_from([100256, 100257, 1 << 32]), max_size=3))
def test_decoding(both, ids):
    for method in ("decode", "decode_bytes", "decode_tokens_bytes", "decode_with_offsets"):
        if min(ids, default=0) >= 0 and max(ids, default=0) < 1 << 32 or len(ids) == 1:  # noqa: RUF021
            assert_same(both, method, ids)
    for errors in ("strict", "ignore"):
        assert_same(both, "decode_batch", [ids[:1], []], errors=errors)
    assert_same(both, "decode_bytes_batch", [ids[:1]])


@given(TEXTS)
def test_offsets(both, text):
    assert_same(both, "decode_with_offsets", both[1].encode(text, allowed_special="all"))


@given(TEXTS, st.binary(max_size=4))
def test_bytes_that_are_not_utf8(both, text, junk):
    data = text.encode(errors="replace")
    assert_same(both, "_encode_bytes", data + junk + data)
    assert_same(both, "_encode_single_piece", b"t" + junk)


@given(TEXTS)
@settings(max_examples=40)
def test_unstable_endings(both, text):
    text = text.encode(errors="replace").decode()
    # Half of a large vocabulary starts with a space.
    text += "\n" * (both[0].n_vocab > 999 and text.endswith(" "))
    ours, theirs = (side.encode_with_unstable(text, allowed_special="all") for side in both)
    assert (ours[0], ours[1]) == (theirs[0], sorted(theirs[1]))


def test_attributes_and_wrong_types(both):
    ours, theirs = both
    names = "name n_vocab max_token_value eot_token special_tokens_set _pat_str _mergeable_ranks"
    for name in [*names.split(), "_special_tokens"]:
        assert getattr(ours, name) == getattr(theirs, name)
    assert repr(ours) == repr(theirs)
    assert ours.encode_to_numpy("a" * 2000).dtype == np.uint32
    assert_same(both, "token_byte_values")
    assert_same(both, "is_special_token", theirs.eot_token)
    assert_same(both, "encode", "<|", allowed_special=END, disallowed_special=())
    for text in (None, b"bytes"):
        assert_same(both, "encode", text)
        assert_same(both, "encode_ordinary", text)
        assert_same(both, "encode_ordinary_batch", [text])
    assert_same(both, "encode_batch", ["a"], num_threads=0)
    for size in (1, 3000):
        assert_same(both, "encode_batch", ["a" * size], num_threads=None)
        assert_same(both, "encode_ordinary_batch", ["a" * size], num_threads=None)
    assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))


def test_the_constructor():
    copy = pickle.loads(pickle.dumps(tiktoken.Encoding("small", **SMALL)))
    assert copy.encode(f"the{END}", allowed_special="all") == [RANKS[b"the"], 300]
    with pytest.raises(AssertionError, match="268 tokens"):
        tiktoken.Encoding("small", **SMALL, explicit_n_vocab=303)
    for ranks in [{}, {b"a": 0, b"b": 0}, {b"a": -1}, {b"a": 1 << 31}, {"a": 0}]:
        with pytest.raises(TokenloomError):
            tiktoken.Encoding("bad", **SMALL | {"mergeable_ranks": ranks})


def test_a_special_token_may_not_take_a_rank():
    with pytest.raises(TokenloomError, match="the rank of b'th'"):
        tiktoken.Encoding("small", **SMALL | {"special_tokens": {END: RANKS[b"th"]}})


@pytest.mark.parametrize("library", [tiktoken, real])
def test_a_batch_asks_a_subclass(library):
    class Marking(library.Encoding):
        def encode(self, text, **options):
            return [*super().encode(text, **options), 300]

        def encode_ordinary(self, text):
            return [302]

    marking = Marking("small", **SMALL)
    assert marking.encode_batch(["a"]) == [[97, 300]]
    assert marking.encode_ordinary_batch(["a"]) == [[302]]


def test_tokens_with_long_shared_starts():
    tails = [bytes(tail) for size in range(5) for tail in product(b"\0a\x7f", repeat=size)]
    long = [start + tail for start in (b"ab", b"abcdefgh", b"a" * 200) for tail in tails]
    ranks = RANKS | {token: 400 + rank for rank, token in enumerate(long[::-1])}
    settings = SMALL | {"mergeable_ranks": ranks}
    both = ours, theirs = tiktoken.Encoding("a", **settings), real.Encoding("a", **settings)
    assert_same(both, "token_byte_values")
    assert_same(both, "encode_single_token", long[-1])
    assert ours.encode_with_unstable("abcde")[1] == sorted(theirs.encode_with_unstable("abcde")[1])


def test_encodings_by_name(cache):
    ours = tiktoken.encoding_for_model("gpt-4")
    assert ours is tiktoken.get_encoding("cl100k_base") is pickle.loads(pickle.dumps(ours))
    assert len(pickle.dumps(ours)) < 200
    theirs = origin("cl100k_base.tiktoken").library
    assert (ours._pat_str, ours._special_tokens) == (theirs._pat_str, theirs._special_tokens)
    assert tiktoken.load.load_tiktoken_bpe(PUBLISHED["cl100k_base"].url) == theirs._mergeable_ranks


def test_names():
    assert tiktoken.list_encoding_names() == real.list_encoding_names()
    assert tiktoken.model.MODEL_TO_ENCODING == real.model.MODEL_TO_ENCODING
    for model in [*real.model.MODEL_TO_ENCODING, *real.model.MODEL_PREFIX_TO_ENCODING, "x"]:
        assert_same((tiktoken, real), "encoding_name_for_model", model)
    for name in ("clip", "gpt-4", None):
        assert_same((tiktoken, real), "get_encoding", name)


def test_a_plugin(tmp_path, monkeypatch):
    (tmp_path / "tiktoken_ext").mkdir()
    source = f"ENCODING_CONSTRUCTORS = {{'mine': lambda: dict(name='mine', **{SMALL!r})}}"
    (tmp_path / "tiktoken_ext" / "mine.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "tiktoken_ext")
    monkeypatch.setattr(tiktoken.registry, "ENCODINGS", {})
    assert tiktoken.get_encoding("mine").encode(" the") == [RANKS[b" the"]]


def test_a_rank_file(tmp_path):
    lines = b"".join(b"%s %d\r\n" % (base64.b64encode(t), rank) for t, rank in RANKS.items())
    (path := tmp_path / "tokenizer.model").write_bytes(lines)
    load = tiktoken.load.load_tiktoken_bpe
    assert load(path) == load(str(path), hashlib.sha256(lines).hexdigest()) == RANKS
    with pytest.raises(ValueError, match="SHA-256"):
        load(path, "0" * 64)
    with pytest.raises(FileNotFoundError):
        load(tmp_path / "absent")
