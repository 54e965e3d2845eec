"""Small vocabularies on disk."""

import pytest

from tokenloom import Tokenizer
from tokenloom import definition as d


@pytest.fixture(scope="session")
def vocab(tmp_path_factory):
    """Byte-level, with each byte's value as its id, and a template that appends <|end|>."""
    tokens = [bytes([byte]) for byte in range(256)] + [b"th", b"the", b" the"]
    definition = d.Definition(
        d.BPE(d.Vocabulary.from_tokens(tokens), byte_level=True),
        splitters=(d.Split(d.GPT2_PATTERN),),
        added_tokens=(d.AddedToken("<|end|>", 260, special=True), d.AddedToken("  ", 261)),
        template=d.Template((d.Slot("A"), d.Slot(260))),
        decoders=(d.ByteLevelDecoder(),),
    )
    path = tmp_path_factory.mktemp("cli") / "bytes.loom"
    Tokenizer(definition).save(path)
    return path
