"""Where Unigram's cache could part from the origin: rounding, and runs of unknown characters."""

from random import Random

import pytest
from support import locate, origin
from support.comparing import assert_same_ids

import tokenloom

NAMES = ["google-t5/t5-small/spiece.model", "google-t5/t5-small", "xlnet_base_cased.model"]


@pytest.mark.parametrize("name", NAMES)
def test_runs_of_characters_that_no_token_holds(name):
    random = Random(0)
    atoms = [*"猫は世界🧵。，、ж\x02 a1(é’", "猫" * 9, "猫" * 1100, "<unk>", " the"]
    texts = ["".join(random.choices(atoms, k=random.randrange(40))) for _ in range(300)]
    tok, parses = tokenloom.load(locate(name)), not name.endswith(".model")
    assert_same_ids(tok, origin(name), [*texts, "".join(texts)], parse_special_tokens=parses)


@pytest.mark.parametrize("name", NAMES)
def test_ties_follow_the_running_score(name):
    """A float32 sum breaks ties differently as it grows, and is rebased at 100,000."""
    random = Random(1)
    words = [mark * count for mark in "!-.0*" for count in range(1, 9)] + ["of", "猫猫猫", "the"]
    text = " ".join(random.choices(words, k=30_000))
    assert_same_ids(tokenloom.load(locate(name)), origin(name), [text, text[7:]])
