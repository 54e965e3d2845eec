import contextlib
import gzip
import random

import pytest

from tokenloom import limits
from tokenloom.errors import ArgumentError, FormatError, LimitError, TokenloomError
from tokenloom.formats import loom
from tokenloom.loading import load_definition


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"\n<!DOCTYPE html><title>404</title>", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "a Git LFS pointer"),
        ('{"model": {}}'.encode("utf-16"), "UTF-16"),
        (b'{"version": "1.0", "model": {"vocab": {"a', "truncated"),
        (gzip.compress(bytes(range(256)) * 99)[:-20], "gzip data is truncated"),
        (b'{"architectures": ["Bert"]}', "not a vocabulary"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not a vocabulary"),
    ],
)
@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer.model"])
def test_foreign_files_are_named(write, content, message, name):
    with pytest.raises(FormatError, match=f"{name}: .*{message}"):
        load_definition(write(content, name))


def test_gzip_is_opened_within_the_limit(write, byte_level_text, monkeypatch):
    packed = write(gzip.compress(byte_level_text.encode()), "packed")
    assert load_definition(packed) == load_definition(write(byte_level_text))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", packed.stat().st_size + 1)
    with pytest.raises(LimitError, match="larger than the limit"):
        load_definition(packed)


def test_an_option_that_does_not_apply_is_refused(write, byte_level_text):
    with pytest.raises(ArgumentError, match="`pattern` does not apply"):
        load_definition(write(byte_level_text), pattern="llama3")


@pytest.fixture(params=["json", "model", "loom"])
def sound(request, write, byte_level_text, train_sentencepiece):
    if request.param == "model":
        return train_sentencepiece(normalization_rule_name="identity")
    text = byte_level_text.encode()
    return text if request.param == "json" else loom.dumps(load_definition(write(text)))


def test_damage_raises_only_tokenloom_errors(sound, write):
    chooser = random.Random(0)
    for _ in range(150):
        at = chooser.randrange(1, len(sound))
        with pytest.raises(FormatError):
            load_definition(write(sound[:at]))
        with contextlib.suppress(TokenloomError):
            load_definition(write(sound[:at] + chooser.randbytes(1) + sound[at + 1 :]))
