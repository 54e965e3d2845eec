import pytest
from support import hub_file

import tokenloom


@pytest.fixture(scope="session")
def gpt2():
    return tokenloom.load(hub_file("openai-community/gpt2", "tokenizer.json"))


@pytest.fixture(scope="session")
def bert():
    return tokenloom.load(hub_file("google-bert/bert-base-uncased", "tokenizer.json"))
