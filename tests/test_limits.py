"""Input past a limit is refused. Limits that belong to one reader or feature are tested there."""

import re
from array import array
from pathlib import Path

import pytest

from tokenloom import DefinitionError, LimitError, Tokenizer, limits
from tokenloom.definition import (
    BPE,
    AddedToken,
    Definition,
    Precompiled,
    Vocabulary,
    WordLevel,
)

LETTERS = Vocabulary.from_tokens(["<unk>", "a", "aa"])
WORDS = WordLevel(LETTERS, 0)


def test_the_manual_states_every_limit():
    page = (Path(__file__).parent.parent / "docs/limits.md").read_text("utf-8")
    rows = re.findall(r"\| ([\d,]+)[a-z ]*\| `(\w+)` \|", page)
    stated = {name: int(number.replace(",", "")) for number, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


def test_a_token():
    def with_token(size):
        return Tokenizer(Definition(WordLevel(Vocabulary.from_tokens(["<unk>", "a" * size]), 0)))

    assert with_token(limits.MAX_TOKEN_BYTES).encode("a" * limits.MAX_TOKEN_BYTES) == [1]
    with pytest.raises(LimitError, match="a token has 65,537 bytes"):
        with_token(limits.MAX_TOKEN_BYTES + 1)


def test_ids():
    count = limits.MAX_IDS + 1
    with pytest.raises(LimitError, match="4,194,305 ids"):
        Tokenizer(Definition(WordLevel(Vocabulary(b"", bytes(4 * count + 4), bytes(count)))))
    with pytest.raises(LimitError, match="must be below 4,194,304"):
        Tokenizer(Definition(WORDS, added_tokens=(AddedToken("b", limits.MAX_IDS),)))


def test_merges():
    merges = array("I", [1, 1, 2]).tobytes() * (limits.MAX_IDS + 1)
    with pytest.raises(LimitError, match="4,194,305 merges"):
        Tokenizer(Definition(BPE(LETTERS, merges)))


def test_text_with_no_safe_cut():
    with pytest.raises(LimitError, match="no safe cut"):
        Tokenizer(Definition(WORDS)).encode(bytes(limits.MAX_UNCUT_BYTES + 1))


def test_a_chat_template():
    template = "{{ 1 }}".ljust(limits.MAX_CHAT_TEMPLATE_CHARS + 1)
    with pytest.raises(LimitError, match="template has over"):
        Tokenizer(Definition(WORDS)).encode_chat(
            [{"role": "user", "content": "a"}], template=template
        )


def charsmap_of_paths(levels, replacement):
    """Every way to take one byte from each level is a key. The keys share all that they can."""
    units = array("I", bytes(4 * 256 * (len(levels) + 2)))
    units[0], units[-256] = 256 << 10, 1 << 31
    for depth, labels in enumerate(levels, 1):
        for label in labels:
            at, has_value = 256 * depth + label, depth == len(levels)
            units[at] = (at ^ 256 * (depth + 1)) << 10 | has_value << 8 | label
    return (4 * len(units)).to_bytes(4, "little") + units.tobytes() + replacement + b"\0"


FOUR_BYTE_CHARACTERS = [range(0xF1, 0xF4), *[range(0x80, 0xC0)] * 3]


@pytest.mark.parametrize(
    ("levels", "replacement", "message"),
    [
        ([b"a"] * 101, b"b", "a key has over 100 characters"),
        ([b"a"], b"b" * 1025, "a replacement has over 1,024 bytes"),
        (FOUR_BYTE_CHARACTERS * 11, b"b", "over 8,388,608 branches"),
        (FOUR_BYTE_CHARACTERS, b"b" * 1024, "add up to over 8,388,608 bytes"),
    ],
    ids=["key", "replacement", "branches", "replacements"],
)
def test_a_character_map(levels, replacement, message):
    step = Precompiled(charsmap_of_paths(levels, replacement))
    with pytest.raises(DefinitionError, match=message):
        Tokenizer(Definition(WORDS, normalizers=(step,)))
