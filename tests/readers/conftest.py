"""Small vocabularies that the tests train, and the comparison with a format's own library."""

import random
import unicodedata

import pytest
import tokenizers
from support.texts import ATOMS, TRICKY, long_text

import tokenloom
from tokenloom.cli.origins import open_origin
from tokenloom.errors import MissingExtraError
from tokenloom.formats import File
from tokenloom.sources.folders import LocalFolder


@pytest.fixture(scope="session")
def samples():
    rng = random.Random(0)
    mixed = ("".join(rng.choices(ATOMS, k=rng.randint(1, 9))) for _ in range(1500))
    return ["", *TRICKY, *mixed, long_text(5000)]


@pytest.fixture(scope="session")
def settled(samples):
    """For origins that lowercase by the Unicode version that they happen to be built with."""
    return [text for text in samples if "Cn" not in map(unicodedata.category, text)]


@pytest.fixture(scope="session")
def prose():
    return [*TRICKY, long_text(20_000), "the quick brown fox and the other foxes jumped " * 20]


@pytest.fixture(scope="session")
def byte_level(prose):
    library = tokenizers.ByteLevelBPETokenizer()
    library.train_from_iterator(prose, 900, special_tokens=["<|endoftext|>"], show_progress=False)
    return library


@pytest.fixture(scope="session")
def wordpiece(prose):
    library = tokenizers.BertWordPieceTokenizer()
    library.train_from_iterator(prose, 700, show_progress=False)
    return library


@pytest.fixture(scope="session")
def agrees(samples):
    """Assert that a file gives its origin's ids, and return its tokenizer."""

    def check(path, texts=samples, **options):
        tok = tokenloom.load(path, **options)
        try:
            origin = open_origin(File(path, LocalFolder(path.parent)), tok.definition)
        except MissingExtraError as error:
            pytest.skip(str(error))
        flags = {"add_special_tokens": False, "parse_special_tokens": origin.parses_special_tokens}
        for text in texts:
            assert tok.encode(text, **flags) == origin.encode(text), ascii(text)
        return tok

    return check
