"""A long text is cut into parts beside added tokens, and the ids do not show it."""

from random import Random

import pytest
from support import locate, origin
from support.comparing import assert_same_ids

import tokenloom

NAMES = ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "gpt_neox.json", "llama2.json"]


@pytest.mark.parametrize("name", NAMES)
def test_long_texts_with_added_tokens(name):
    tok = tokenloom.load(locate(name))
    atoms = [*tok.special_tokens, "word", " word", " ", "  ", "     ", "\n", "<", ">", "."]
    text = "".join(Random(0).choices(atoms, k=30_000))
    assert_same_ids(tok, origin(name), [text], parse_special_tokens=True)


@pytest.mark.parametrize("name", NAMES)
def test_counting_stops_at_a_cut(name):
    """Were the text one part, its bad last byte would be read."""
    text = b"some words " * 10_000 + b"\xff"
    assert tokenloom.load(locate(name)).count(text, limit=5, parse_special_tokens=True) == 6
