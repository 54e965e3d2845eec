"""Tokenizers of transformers, and a way to compare an accelerated one with an untouched one."""

import copy
import functools
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer, BatchEncoding

import tokenloom
from support.files import hub_file, vocab_file

MODELS = {
    "gpt2": "openai-community/gpt2",
    "bert": "google-bert/bert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "llama2": None,
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}


def load(name):
    if repo := MODELS[name]:
        for file in ("config.json", "tokenizer_config.json"):
            hub_file(repo, file)
        return AutoTokenizer.from_pretrained(hub_file(repo).parent)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(vocab_file("llama2.json"), Path(folder, "tokenizer.json"))
        Path(folder, "tokenizer_config.json").write_text('{"tokenizer_class": "LlamaTokenizer"}')
        return AutoTokenizer.from_pretrained(folder)


@functools.cache
def twins(name):
    """An untouched tokenizer and an accelerated one. They share a backend: change neither."""
    stock = load(name)
    stock.pad_token = stock.pad_token or stock.eos_token
    return stock, tokenloom.accelerate(copy.copy(stock))


def plain(value):
    """A result as data that `==` compares in full, types and order included."""
    if isinstance(value, BatchEncoding):
        # This comes first, since it is answered without the encodings only until they are made.
        aligned = [alignment(value, row) for row in range(len(value._encodings or ()))]
        encodings = value.encodings and [json.loads(row.__getstate__()) for row in value.encodings]
        return plain(list(value.items())), value.n_sequences, aligned, encodings
    if isinstance(value, np.ndarray) or hasattr(value, "numpy"):
        return type(value), value.dtype, value.shape, plain(value.tolist())
    if type(value) in (list, tuple) and set(map(type, value)) - {int, str}:
        return type(value)(map(plain, value))
    return value


def alignment(result, row):
    """The row's lists, and the answers for some places in it and past its end."""
    tokens = result.tokens(row)
    found = [tokens, result.word_ids(row), result.sequence_ids(row)]
    for at in {0, 1, 3, len(tokens) // 2, len(tokens) - 2, len(tokens) - 1} - {-1, -2}:
        if at < len(tokens):
            found += result.token_to_sequence(row, at), result.token_to_word(row, at)
            found.append(result.token_to_chars(row, at))
        for text in range(result.n_sequences or 1) if row < 3 else ():
            found += result.char_to_token(row, at, text), result.char_to_word(row, at, text)
            found.append(result.word_to_tokens(row, at, text))
            found.append(found[-1] and result.word_to_chars(row, at, text))
    return found


def outcome(operation, tokenizer):
    try:
        return plain(operation(tokenizer))
    except BaseException as error:  # a panic of tokenizers is no Exception
        if isinstance(error, KeyboardInterrupt):
            raise
        return "raises", type(error).__name__, str(error)


def ran_on_tokenloom(result):
    return type(result).__module__.startswith("tokenloom")
