import base64
import json
from pathlib import Path

import pytest
import tiktoken

import tokenloom
from tokenloom.errors import FormatError

PATTERN = r" ?\p{L}+|\p{N}|\s+|."
TOKENS = [*(bytes([byte]) for byte in range(256)), b"th", b"the", b" the", b"<s", b"ing", b"es"]


def document(**changes):
    settings = {"pattern": PATTERN, "default_num_special_tokens": 30, "version": "v3"}
    return {
        "config": settings | {"default_vocab_size": 30 + len(TOKENS) - 1},
        "vocab": [
            {"rank": rank, "token_bytes": base64.b64encode(token).decode(), "token_str": None}
            for rank, token in enumerate(TOKENS)
        ],
    } | changes


def load(folder, content):
    (folder / "tekken.json").write_text(json.dumps(content))
    return tokenloom.load(folder)


def test_ids_are_ranks_past_the_special_tokens(tmp_path, samples):
    ranks = {token: rank for rank, token in enumerate(TOKENS[:-1])}
    origin = tiktoken.Encoding("", pat_str=PATTERN, mergeable_ranks=ranks, special_tokens={})
    tok = load(tmp_path, document())
    for text in samples:
        assert tok.encode(text) == [rank + 30 for rank in origin.encode(text)], ascii(text)
    assert tok.decode([1, 3, 29]) == "<s>[INST]<SPECIAL_29>"
    assert tok.roles == {"unk": 0, "bos": 1, "eos": 2, "pad": 11}


def test_listed_special_tokens(tmp_path):
    listed = [{"rank": 0, "token_str": "[THINK]", "is_control": True}]
    tok = load(tmp_path, document(special_tokens=listed))
    assert tok.encode("[THINK]<SPECIAL_1>", parse_special_tokens=True) == [0, 1]


def test_the_published_file(agrees):
    folder = Path(pytest.importorskip("mistral_common").__file__).parent / "data"
    tok = agrees(folder / "tekken_240911.json")
    assert tok.encode("Hello world") == [22177, 4304]
    assert tok.decode([1, 22177, 4304, 2], skip_special_tokens=True) == "Hello world"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"vocab": []}, "vocab: it has 0 tokens"),
        ({"vocab": [{"rank": 0, "token_bytes": "?"}]}, r"vocab\[0\]\.token_bytes"),
        ({"vocab": document()["vocab"][::-1]}, r"vocab\[0\]\.rank"),
        ({"config": document()["config"] | {"default_vocab_size": 4 * 10**9}}, "past the limit"),
        ({"config": document()["config"] | {"version": "v13"}}, "special_tokens: the field"),
    ],
)
def test_a_bad_field_is_named(tmp_path, changes, message):
    with pytest.raises(FormatError, match=message):
        load(tmp_path, document(**changes))
