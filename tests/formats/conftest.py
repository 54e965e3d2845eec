"""Small vocabularies that the origin libraries train, so that no published file is needed."""

import io
import json

import pytest
import sentencepiece
import tokenizers
from support.texts import TRICKY
from tokenizers import models, pre_tokenizers, trainers

LINES = [line for text in TRICKY for line in text.replace("\0", "").splitlines() if line.strip()]


@pytest.fixture(scope="session")
def train_sentencepiece():
    def train(**options):
        model = io.BytesIO()
        settings = {"vocab_size": 700, "hard_vocab_limit": False, "minloglevel": 2, **options}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(LINES), model_writer=model, num_threads=1, **settings
        )
        return model.getvalue()

    return train


@pytest.fixture(scope="session")
def byte_level_text():
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = tokenizers.decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=500, initial_alphabet=alphabet, special_tokens=["<s>"], show_progress=False
    )
    tokenizer.train_from_iterator(LINES, trainer)
    return tokenizer.to_str()


@pytest.fixture
def byte_level_json(byte_level_text):
    """A tokenizer.json of the test's own to change."""
    return json.loads(byte_level_text)


@pytest.fixture
def write(tmp_path):
    """Put bytes, text or JSON in a file whose name says nothing of its format."""

    def write(content, name="file"):
        if isinstance(content, dict):
            content = json.dumps(content)
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
