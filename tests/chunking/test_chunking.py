import itertools
import json
from contextlib import suppress
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import hub_file, long_text, samples, texts
from support.commands import run

import tokenloom
from tokenloom import ArgumentError
from tokenloom.definition import AddedToken

MODELS = [
    ("openai-community/gpt2", "tokenizer.json"),
    ("google-bert/bert-base-uncased", "tokenizer.json"),
    ("google-t5/t5-small", "spiece.model"),
]
SENTENCE = "The weaver threads the loom by hand. "


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: model[0])
def tok(request):
    return tokenloom.load(hub_file(*request.param))


def check(tok, text, max_tokens, overlap=0):
    chunks = tok.chunk(text, max_tokens, overlap=overlap)
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end]
        assert chunk.token_count == len(tok.encode(chunk.text)) <= max_tokens
    for before, after in itertools.pairwise(chunks):
        assert before.start < after.start <= before.end < after.end
        assert tok.count(text[after.start : before.end], add_special_tokens=False) <= overlap
    assert not text or (chunks[0].start, chunks[-1].end) == (0, len(text))
    assert overlap or "".join(chunk.text for chunk in chunks) == text
    return chunks


@given(texts(120), st.integers(24, 40), st.sampled_from([0, 0, 3, 20]))
def test_chunks_fit_and_cover_the_text(tok, text, max_tokens, overlap):
    check(tok, text, max_tokens, overlap)


@given(texts(120), st.integers(2, 40))
def test_a_truncated_text_is_a_prefix_that_fits(tok, text, max_tokens):
    kept = tok.truncate(text, max_tokens)
    assert text.startswith(kept)
    assert tok.count(kept) <= max_tokens
    assert kept == text or tok.count(text) > max_tokens


@pytest.mark.parametrize(
    "text", [SENTENCE * 500, long_text(20_000), "中文" * 9000 + "字 " * 900], ids=len
)
def test_truncating_uses_the_budget(tok, text):
    assert 296 <= tok.count(tok.truncate(text, 300)) <= 300


def test_paragraphs_come_before_sentences_and_sentences_before_words(tok):
    paragraph = SENTENCE * 2 + "\n\n"
    assert {c.text for c in check(tok, paragraph * 9, tok.count(paragraph) + 14)} == {paragraph}
    assert {c.text for c in check(tok, SENTENCE * 9, tok.count(SENTENCE) + 5)} == {SENTENCE}
    assert all(c.text.endswith(" ") for c in check(tok, "threading looms " * 50, 9))


def test_an_overlap_repeats_whole_words(tok):
    chunks = check(tok, "one two three four five " * 40, 20, overlap=6)
    for before, after in itertools.pairwise(chunks):
        assert 3 <= len(after.text[: before.end - after.start].split()) <= 6


@pytest.mark.parametrize("unit", ["e\u0301", "👩\u200d💻", "👍🏽"])
def test_a_character_stays_with_what_is_joined_to_it(tok, unit):
    assert all(chunk.start % len(unit) == 0 for chunk in check(tok, unit * 200, 21))
    assert len(tok.truncate(unit * 200, 21)) % len(unit) == 0


def test_text_with_no_place_to_cut(tok):
    check(tok, "a" * 100_000, 64)


def test_impossible_budgets():
    bert = tokenloom.load(hub_file(*MODELS[1]))
    with pytest.raises(ArgumentError, match="add_special_tokens=False"):
        bert.truncate("text", 1)
    with pytest.raises(ArgumentError, match="must be over 2"):
        bert.chunk("text", 2)
    with pytest.raises(ArgumentError, match="from 0 to 7, not 8"):
        bert.chunk("text", 10, overlap=8)
    with pytest.raises(ArgumentError, match="character at 2"):
        tokenloom.load(hub_file(*MODELS[0])).chunk("a 𓀀", 2)


@pytest.mark.parametrize("seed", [*range(40), 257, 278])
def test_random_tokenizers_on_long_texts(seed):
    """Counts are added up from safe cuts, so they must be checked wherever cuts are subtle."""
    random = Random(seed)
    sample = random.choice(
        [
            lambda: samples.tokenizer_json(random, random.choice(["BPE", "Unigram", "WordPiece"])),
            lambda: samples.sentencepiece_model(random, random.choice(["BPE", "UNIGRAM"])),
            lambda: samples.rank_file(random),
        ]
    )()
    tok = sample.load()
    text = "".join(random.choices([*sample.atoms, " ", " ", ". ", "\n"], k=1500))
    try:
        total = tok.count(text)
    except tokenloom.TextError:
        pytest.skip("this vocabulary cannot spell the text")
    check(tok, text, 150, random.choice([0, 40]))
    assert tok.count(tok.truncate(text, 150)) <= 150
    assert tok.truncate(text, total) == text


@pytest.mark.parametrize(
    "unit", ["\ud83d\ude00 ", "\ud83d x", "<a>  b ", "中文。", "é" * 300 + " "]
)
def test_texts_that_tokens_do_not_spell_one_for_one(unit):
    gpt2 = tokenloom.load(hub_file(*MODELS[0])).definition
    added = (*gpt2.added_tokens, AddedToken("<a>", 50257, rstrip=True))
    tok = tokenloom.Tokenizer(replace(gpt2, added_tokens=added))
    check(tok, (SENTENCE * 30 + unit * 9) * 20, 100, 10)


def test_a_text_that_just_fits_stays_whole(tok):
    for text in ["internationalization", SENTENCE * 40 + "misunderstanding", "中文" * 300]:
        assert tok.truncate(text, tok.count(text)) == text
        assert len(check(tok, text, tok.count(text))) == 1


@pytest.mark.parametrize("lead", ["", "a b ", SENTENCE * 40], ids=len)
@pytest.mark.parametrize(
    "stretch", ["xq" * 3000, "xq" * 45 + "\0" * 3000 + "xq" * 9, "𓀀" * 3000, " " * 3000], ids=len
)
def test_a_text_that_fits_because_a_stretch_collapses_stays_whole(tok, lead, stretch):
    for text in (lead + stretch, lead + stretch + " end", "misunderstanding" + stretch + lead):
        count = tok.count(text)
        assert tok.truncate(text, count) == text
        if count > tok.count(""):
            assert tok.count(tok.truncate(text, count - 1)) < count


def test_length_alone_can_show_that_a_text_is_over(vocab_file):
    for name in ("cl100k_base.tiktoken", "o200k_base.tiktoken", "llama2.model", "llama2.json"):
        tok = tokenloom.load(vocab_file(name))
        assert tok.engine.is_surely_over("a" * 100_000, 100)
        assert tok.count("a" * 100_000, limit=100) == 101
    assert tokenloom.load(hub_file(*MODELS[2])).count(" " * 100_000, limit=100) == 0


@pytest.mark.parametrize("seed", range(60))
def test_no_text_is_taken_to_be_over_its_own_count(seed):
    random = Random(seed)
    make = [samples.rank_file, samples.sentencepiece_model, samples.tokenizer_json][seed % 3]
    sample = make(random, *["BPE"] * (seed % 3 > 0))
    tok = sample.load()
    for unit in [*sample.atoms, " ", "\n", "\0", "7", "𓀀"]:
        with suppress(tokenloom.TextError):
            text = unit * 500
            assert not tok.engine.is_surely_over(text, tok.count(text, add_special_tokens=False))


@pytest.mark.parametrize("filler", [" \n", "\x1b[0m\n", "&#32;\n", "word\n"])
def test_truncating_a_text_that_a_cleanup_shrinks(filler):
    gpt2 = tokenloom.load(hub_file(*MODELS[0])).definition
    tok, text = tokenloom.Tokenizer(replace(gpt2, cleanup="clip")), "one " + filler * 3000 + "two"
    assert tok.truncate(text, tok.count(text)) == text
    assert tok.count(tok.truncate(text, 1)) == 1


def test_crlf_is_a_line_end_like_any_other(tok):
    paragraph = "One line\r\nand another\r\n\r\n"
    assert {c.text for c in check(tok, paragraph * 30, tok.count(paragraph) + 3)} == {paragraph}
    assert not any(c.text.endswith("\r") for c in check(tok, "ab cd\r\n" * 30, 5))


def test_the_command(tmp_path):
    vocab, text = hub_file(*MODELS[0]), f"{SENTENCE}é\x1b[0m\x9b\u2028\r\n" * 5
    (path := tmp_path / "notes.txt").write_bytes(b"\xef\xbb\xbf" + text.encode())
    out = run("chunk", vocab, path, "--max-tokens", "30", "--overlap", "4").out
    chunks = tokenloom.load(vocab).chunk(text, 30, overlap=4)
    expected = [{"file": str(path), **chunk._asdict()} for chunk in chunks]
    assert [json.loads(line) for line in out.splitlines()] == expected
    assert "\x9b" not in out
    assert run("chunk", vocab, stdin=b"").out == ""
    failure = run("chunk", vocab, "--text", "a", "--max-tokens", "3", "--overlap", "3")
    assert failure.status == 1
    assert "--overlap must be from 0 to 2" in failure.err
