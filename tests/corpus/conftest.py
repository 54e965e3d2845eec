import pytest
from support.corpora import byte_tokenizer, documents, json_lines, written


@pytest.fixture(scope="session")
def tok():
    return byte_tokenizer()


@pytest.fixture(scope="session")
def texts():
    return documents(1500)


@pytest.fixture
def source(tmp_path, texts):
    return written(tmp_path / "in.jsonl", json_lines(texts))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that small inputs have many blocks."""
    monkeypatch.setattr("tokenloom.texts.files.BLOCK_BYTES", 5000)
    monkeypatch.setattr("tokenloom.texts.files._READ_BYTES", 1000)
