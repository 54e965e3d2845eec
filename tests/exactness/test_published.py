"""Every published vocabulary against its origin."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import HUB_MODELS, PUBLISHED, TRICKY, locate, long_text, origin, texts
from support.comparing import assert_same_ids, assert_same_text
from support.files import vocab_folder

import tokenloom

RUNS = ["a", "7", " ", "🧵"]


@pytest.fixture(scope="module", params=PUBLISHED)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def tokenizer(name):
    return tokenloom.load(locate(name))


@pytest.fixture(scope="module")
def theirs(name):
    return origin(name)


def test_tricky_texts(tokenizer, theirs):
    for add in False, True:
        options = {"add_special_tokens": add, "parse_special_tokens": theirs.parses}
        expected = assert_same_ids(tokenizer, theirs, TRICKY, **options)
        assert len(expected) == len(TRICKY)
        assert_same_text(tokenizer, theirs, expected.values())


@settings(max_examples=settings().max_examples // 10)
@given(st.lists(texts(), min_size=3, max_size=3))
def test_random_texts(tokenizer, theirs, some_texts):
    expected = assert_same_ids(tokenizer, theirs, some_texts, parse_special_tokens=theirs.parses)
    assert_same_text(tokenizer, theirs, expected.values())


def test_long_texts_and_runs(name, tokenizer, theirs):
    long_ones = [long_text(150_000, seed=name), *(character * 5_001 for character in RUNS)]
    expected = assert_same_ids(tokenizer, theirs, long_ones, parse_special_tokens=theirs.parses)
    assert len(expected) == len(long_ones)


def test_text_is_text(tokenizer):
    """No spelling of a special token gives its id, unless the caller asks for that."""
    specials = dict(tokenizer.special_tokens)
    unknown = {getattr(tokenizer.definition.model, "unknown_id", None)}
    for content in list(specials)[:50]:
        for text in content, f"a{content}b", f" {content} {content}":
            ids = tokenizer.encode(text, add_special_tokens=False)
            assert set(ids) & set(specials.values()) <= unknown, text
        parsed = tokenizer.encode(content, add_special_tokens=False, parse_special_tokens=True)
        assert specials[content] in parsed


def test_plain_text_needs_no_parsing(tokenizer, theirs):
    plain = [text for text in TRICKY if not any(each in text for each in tokenizer.special_tokens)]
    assert assert_same_ids(tokenizer, theirs, plain)


def test_recorded_cases(name, tokenizer):
    if not (path := vocab_folder().parent / "cases.jsonl").exists():
        pytest.skip(f"there is no {path}")
    cases = [
        case for case in map(json.loads, path.read_bytes().splitlines()) if case["vocab"] == name
    ]
    options = {"add_special_tokens": False, "parse_special_tokens": locate(name).suffix == ".json"}
    operations = {
        "encode": lambda text: tokenizer.encode(text, **options),
        "offsets": lambda text: list(map(list, tokenizer.analyze(text, **options).offsets)),
        "decode": lambda ids: tokenizer.decode(ids, skip_special_tokens=name.endswith(".model")),
    }
    for case in cases:
        assert operations[case["op"]](case["input"]) == case["expect"], case


@pytest.mark.parametrize("hub_id", HUB_MODELS)
def test_a_hub_id_gives_the_ids_of_its_tokenizer_json(hub_id):
    theirs = origin(hub_id)
    assert assert_same_ids(tokenloom.load(hub_id), theirs, TRICKY, parse_special_tokens=True)


@pytest.mark.parametrize(
    ("vocabulary", "character"),
    [
        ("cl100k_base.tiktoken", "7"),
        ("llama2.model", " "),
        ("google-t5/t5-small/spiece.model", "a"),
        ("openai-community/gpt2", "🧵"),
    ],
)
def test_four_megabytes_of_one_character(vocabulary, character):
    text = character * (4_000_000 // len(character.encode()))
    assert assert_same_ids(tokenloom.load(locate(vocabulary)), origin(vocabulary), [text])
