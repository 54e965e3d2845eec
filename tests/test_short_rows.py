"""Short texts that share windows get the ids that they get alone."""

import random

import pytest
from support import files
from support.texts import ATOMS

import tokenloom
from tokenloom import definition as d
from tokenloom.errors import TextError


def short_texts(extra, count=1500):
    chooser = random.Random(0)
    atoms = [*ATOMS, *extra, "\0", " ", "the", "'s", ".", "!!!!!!"]
    sizes = [0, 1, 1, 2, 3, 5, 8, 13, 40, 150]
    return ["".join(chooser.choices(atoms, k=chooser.choice(sizes))) for _ in range(count)]


@pytest.mark.parametrize(
    "name",
    [
        "openai-community/gpt2",
        "google-bert/bert-base-uncased",
        "google-t5/t5-small",
        "google-t5/t5-small/spiece.model",
        "cl100k_base.tiktoken",
        "clip_base.json",
        "gpt_neox.json",
        "llama2.json",
        "llama2.model",
    ],
)
def test_rows_equal_single_texts(name):
    tok = tokenloom.load(files.locate(name))
    texts = short_texts(list(tok.special_tokens)[:1])
    for on in (True, False):
        options = {"add_special_tokens": on, "parse_special_tokens": on}
        given = [text.encode() for text in texts] if on else texts
        rows = tok.encode_batch(given, **options).tolist()
        assert rows == [tok.encode(text, **options) for text in texts]


@pytest.mark.parametrize(("bad", "cause"), [(b"a\xc3", "not UTF-8"), (b"b", "cannot spell")])
def test_a_failure_names_its_row(bad, cause):
    tok = tokenloom.Tokenizer(d.Definition(d.WordLevel(d.Vocabulary.from_tokens(["a"]))))
    with pytest.raises(TextError, match=f"text 700: .*{cause}"):
        tok.encode_batch([b"a"] * 700 + [bad, b"\xa9"] + [b"a"] * 50)
    assert tok.encode_batch(["a", ""] * 50).tolist() == [[0], []] * 50
