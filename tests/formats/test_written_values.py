"""The tokens, merges and scores in a written file, at the edges of how each is spelled."""

import json
import math
import random
import struct

import pytest
import sentencepiece
import tokenizers
from tiktoken.load import load_tiktoken_bpe

from tokenloom import Tokenizer, limits
from tokenloom import definition as d
from tokenloom.errors import DefinitionError, LimitError, UnsupportedError
from tokenloom.loading import load_definition
from tokenloom.saving import save


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.json"


def written(model, path, **options):
    save(d.Definition(model), path, **options)
    return json.loads(path.read_bytes())["model"]


def bpe(tokens, *merges, **options):
    packed = b"".join(struct.pack("<III", *merge) for merge in merges)
    return d.BPE(d.Vocabulary.from_tokens(tokens), packed, **options)


def scored(scores):
    return d.Unigram(d.Vocabulary.from_tokens(map(str, range(len(scores))), scores=scores))


def scores_read(text):
    model = json.loads(tokenizers.Tokenizer.from_str(text).to_str())["model"]
    return [score for _, score in model["vocab"]]


def test_every_character_is_escaped_at_every_place(out):
    odd = [*map(chr, range(0x24)), "\\", "\x7f", "é", "\u2028", "😀"]
    tokens = ["a" * before + character for character in odd for before in range(20)]
    tokens += [None] * 100_000 + ["", '"' * 60_000]
    vocab = written(d.WordLevel(d.Vocabulary.from_tokens(tokens)), out)["vocab"]
    assert vocab == {token: i for i, token in enumerate(tokens) if token is not None}


def test_any_score_that_tokenizers_has_read_is_read_again(out):
    chooser = random.Random(3)
    numbers = ["0.0", "-0.0", "5e-324", "1.7e308", "1e22", "1e23", "100.0", "-0.001"]
    for _ in range(20_000):
        digits = chooser.randrange(10 ** chooser.randint(1, 19))
        power = chooser.choice([chooser.randint(-30, 5), chooser.randint(-340, 285)])
        numbers.append(f"{chooser.choice(['', '-'])}{digits}e{power}")
    vocab = ", ".join(f'["{i}", {number}]' for i, number in enumerate(numbers))
    scores = scores_read(f'{{"model": {{"vocab": [{vocab}]}}}}')
    save(d.Definition(scored(scores)), out)
    assert list(map(repr, scores_read(out.read_text()))) == list(map(repr, scores))
    assert load_definition(out).model == scored(scores)


def test_usual_scores_are_plain_decimals_that_any_parser_reads_alike(out):
    chooser = random.Random(4)
    vocab = [[str(i), -chooser.uniform(1, 20)] for i in range(2000)]
    scores = [0.0, -1.5, -100.0, -0.001, *scores_read(json.dumps({"model": {"vocab": vocab}}))]
    assert [score for _, score in written(scored(scores), out)["vocab"]] == scores
    assert '[["0", 0.0], ["1", -1.5], ["2", -100.0], ["3", -0.001], ' in out.read_text()


def test_a_score_that_no_digits_give_is_a_loss(out):
    chooser = random.Random(5)
    scores = [-20 * chooser.random() for _ in range(5000)]
    with pytest.raises(UnsupportedError, match="last bit"):
        written(scored(scores), out)
    written(scored(scores), out, lossy=True)
    assert scores_read(out.read_text()) == pytest.approx(scores, rel=1e-15)
    with pytest.raises(UnsupportedError, match="not finite"):
        written(scored([-math.inf]), out, lossy=True)


@pytest.mark.parametrize(
    ("model", "merges"),
    [
        (bpe(["a", "b", "ab", "ba"], (0, 1, 2), (1, 0, 3), (0, 1, 2)), ["b a", "a b"]),
        (bpe(["a", " ", "aa"], (0, 0, 2)), ["a a"]),
        (bpe(["a", " ", "a "], (0, 1, 2)), [["a", " "]]),
        (bpe(["#version", "s", "#versions"], (0, 1, 2)), [["#version", "s"]]),
        (bpe(["#ver", "sion", "#version"], (0, 1, 2)), ["#ver sion"]),
        (bpe(["a", "éb", "ab"], (0, 1, 2), prefix="é"), ["a éb"]),
    ],
)
def test_merges_are_lines_where_they_can_be(out, model, merges):
    assert written(model, out)["merges"] == merges


@pytest.mark.parametrize(
    ("model", "error", "message"),
    [
        (bpe(["a", "b", "ba"], (0, 1, 2)), UnsupportedError, "do not spell"),
        (bpe(["a", "aa", "a"], (0, 0, 1)), UnsupportedError, "repeated token"),
        (bpe(["a"], (0, 0, 1)), DefinitionError, "past the vocabulary"),
        (bpe([b"\xff"]), DefinitionError, "not UTF-8"),
    ],
)
def test_what_a_list_cannot_say_is_refused(out, model, error, message):
    with pytest.raises(error, match=message):
        written(model, out)


def test_scores_that_tie_only_as_float32_are_a_tie(out):
    scores = [0, 0, 0, -1 - 1e-12, -1]
    model = d.BPE(d.Vocabulary.from_tokens(["a", "b", "c", "bc", "ab"], scores=scores))
    assert Tokenizer(d.Definition(model)).encode("abc") == [4, 2]
    with pytest.raises(UnsupportedError, match="equal scores"):
        written(model, out)


def test_a_byte_level_suffix_is_spelled_in_the_alphabet(out):
    model = bpe([b"a", b"a ", b"aa "], (0, 1, 2), byte_level=True, suffix=" ")
    written(model, out)
    ids = tokenizers.Tokenizer.from_file(str(out)).encode("aaa").ids
    assert ids == Tokenizer(d.Definition(model)).encode("aaa") == [0, 2]


def test_a_template_keeps_ids_that_have_no_name_of_their_own(out):
    model = d.Unigram(d.Vocabulary.from_tokens(["x", "x", "a"]))
    template = d.Template((d.Slot(0), d.Slot(1), d.Slot("A"), d.Slot(9)))
    save(d.Definition(model, template=template), out)
    assert tokenizers.Tokenizer.from_file(str(out)).encode("a").ids == [0, 1, 2, 9]


def test_a_file_too_large_to_load_is_not_written(out, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(LimitError, match="larger than 1,000 bytes"):
        written(bpe(["a" * 1000]), out)
    assert not out.exists()


def test_ranks_of_every_size(tmp_path, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    tokens = [b"", b"a", None, b"", b"a", *(random.Random(n).randbytes(n) for n in range(2, 40))]
    model = d.BPE(d.Vocabulary.from_tokens(tokens), byte_level=True, whole_words=True)
    save(d.Definition(model), path := tmp_path / "out.tiktoken", lossy=True)
    assert load_tiktoken_bpe(str(path)) == {token: i for i, token in enumerate(tokens) if token}


def test_pieces_of_every_size_and_stand_ins_for_the_rest(tmp_path):
    tokens = ["a" * size for size in (*range(115, 131), 7999)]
    vocabulary = d.Vocabulary.from_tokens([None, "", "b", "b", "\0", "a" * 8000, *tokens])
    added = (d.AddedToken("<s>", len(vocabulary) + 1, special=True),)
    definition = d.Definition(d.Unigram(vocabulary), added_tokens=added)
    losses = save(definition, path := tmp_path / "out.model", lossy=True)
    assert any("token with id 4" in loss for loss in losses)
    library = sentencepiece.SentencePieceProcessor(str(path))
    expected = [None, None, None, "b", None, None, *tokens, None, "<s>", "<unk>"]
    assert library.id_to_piece(list(range(len(library)))) == [
        piece or f"<no token {i}>" for i, piece in enumerate(expected)
    ]
