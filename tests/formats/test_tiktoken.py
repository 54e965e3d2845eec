import base64

import pytest
from support.origins import KIMI_PATTERN, openai_settings, read_ranks

from tokenloom.errors import ArgumentError, FormatError
from tokenloom.formats.tiktoken.encodings import ENCODINGS, PATTERNS
from tokenloom.loading import load_definition

TOKENS = [bytes([byte]) for byte in range(256)] + [b"ab", b"abc", b"abcd", b"\xff\xfe\xfd\xfc\xfb"]
LINES = [b"%s %d" % (base64.b64encode(token), rank) for rank, token in enumerate(TOKENS)]


@pytest.mark.parametrize(
    "name", ["r50k_base", "p50k_base", "p50k_edit", "cl100k_base", "o200k_base", "o200k_harmony"]
)
def test_settings_are_tiktokens(name):
    known = ENCODINGS[name]
    assert (PATTERNS[known.pattern], known.special_tokens()) == openai_settings(name)


def test_settings_of_other_publishers():
    assert PATTERNS["kimi_k2"] == KIMI_PATTERN
    assert sorted(ENCODINGS["kimi_k2"].special_tokens().values()) == list(range(163584, 163840))
    llama4 = ENCODINGS["llama4"].special_tokens()
    landmarks = [
        llama4[f"<|{name}|>"] for name in ("header_start", "image_start", "reasoning_thinking_end")
    ]
    assert (len(llama4), landmarks) == (2048, [200005, 200080, 201143])


@pytest.mark.parametrize("name", ["p50k_base", "cl100k_base", "o200k_base", "llama4", "kimi_k2"])
def test_published_files_are_recognised_by_content(vocab_file, write, name):
    saved_on_windows = vocab_file(f"{name}.tiktoken").read_bytes().replace(b"\n", b"\r\n")
    definition = load_definition(write(saved_on_windows))
    assert definition.splitters[0].pattern.source == PATTERNS[ENCODINGS[name].pattern]
    assert {t.content: t.id for t in definition.added_tokens} == ENCODINGS[name].special_tokens()


def test_presets_and_gaps(vocab_file):
    path = vocab_file("p50k_base.tiktoken")
    definition = load_definition(path, preset="p50k_edit")
    assert len(definition.added_tokens) == 4
    assert {t: i for i, t in enumerate(definition.model.vocabulary) if t} == read_ranks(path)
    with pytest.raises(ArgumentError, match="p50k_base, p50k_edit"):
        load_definition(path, preset="o200k_harmony")


@pytest.mark.parametrize(
    "content",
    [
        b"\n".join(LINES),
        b"\n".join(reversed(LINES)),
        b"\xef\xbb\xbf\n\n" + b" \r\n\r\n".join(LINES).replace(b" ", b"\t") + b"\n\n",
        b"\r".join(LINES),
    ],
    ids=["plain", "reversed", "untidy", "carriage returns"],
)
def test_a_file_of_ones_own(write, content):
    definition = load_definition(write(content), pattern="llama3", special_tokens={"<e>": 300})
    assert list(definition.model.vocabulary) == TOKENS
    assert definition.splitters[0].pattern.source == PATTERNS["llama3"]
    assert [(token.content, token.id) for token in definition.added_tokens] == [("<e>", 300)]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({}, FormatError, "Pass `pattern=`"),
        ({"pattern": "lama3"}, ArgumentError, "names no pattern"),
        ({"pattern": r"\S+", "special_tokens": {"<e>": -1}}, ArgumentError, "id -1"),
        ({"pattern": r"\S+", "special_tokens": {"\ud800": 300}}, ArgumentError, "surrogate"),
        ({"pattern": r"\S+", "special_tokens": ["<e>"]}, TypeError, "map each token"),
    ],
)
def test_nothing_is_guessed(write, options, error, message):
    with pytest.raises(error, match=message):
        load_definition(write(b"\n".join(LINES)), **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"YWI 9\n", "line 3: the token is not base64"),
        (b"YWI= x\n", "line 3: expected a base64 token, a space and a rank"),
        (b"YWI= 9 9\n", "line 3: expected the line to end"),
        (b"YWI= 4000000000\n", "line 3: the id is past the limit"),
        (b"YWI=", "line 3: .* truncated"),
        (b"YWI= 0\n", "two tokens have the id 0"),
    ],
)
def test_faults(write, line, message):
    with pytest.raises(FormatError, match=message):
        load_definition(write(b"YQ== 0\nYg== 1\n" + line), pattern="r50k")


def test_a_special_token_cannot_take_another_tokens_rank(write):
    path = write(b"\n".join(LINES))
    with pytest.raises(ArgumentError, match="'<e>' has the id 256, which is the rank of b'ab'"):
        load_definition(path, pattern="llama3", special_tokens={"<e>": 256})
    (token,) = load_definition(path, pattern="llama3", special_tokens={"ab": 256}).added_tokens
    assert token.id == 256
