"""Where published vocabularies are. None is part of the project, so a missing one skips."""

import functools
import os
from pathlib import Path

import pytest

JSON_FILES = [
    "clip_base.json",
    "gpt_neox.json",
    "gte.json",
    "hw_doc_summarizer.json",
    "llama2.json",
    "mistral01.json",
    "mistral03.json",
    "modernbert.json",
    "mpt.json",
    "sqlpilot.json",
    "xlnet_base_cased.json",
]
MODEL_FILES = [
    "llama2.model",
    "mistral01.model",
    "mistral03.model",
    "nai-t5.model",
    "nerdstash.model",
    "xlnet_base_cased.model",
    "google-t5/t5-small/spiece.model",
]
RANK_FILES = [
    "cl100k_base.tiktoken",
    "kimi_k2.tiktoken",
    "llama4.tiktoken",
    "o200k_base.tiktoken",
    "p50k_base.tiktoken",
]
HUB_MODELS = [
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "google-bert/bert-base-cased",
    "google-bert/bert-base-multilingual-cased",
    "google-bert/bert-base-uncased",
    "google-t5/t5-small",
    "openai-community/gpt2",
    "openai/whisper-tiny",
    "sentence-transformers/all-MiniLM-L6-v2",
]
PUBLISHED = JSON_FILES + MODEL_FILES + RANK_FILES + HUB_MODELS


def vocab_folder():
    if not (folder := os.getenv("TOKENLOOM_VOCAB_DIR")):
        pytest.skip("TOKENLOOM_VOCAB_DIR is not set")
    return Path(folder).resolve()


def vocab_file(name):
    return vocab_folder() / name


@functools.cache
def hub_file(repo, name="tokenizer.json"):
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(repo, name), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repo, name))
    except OSError as error:
        if os.getenv("CI"):
            raise
        pytest.skip(f"cannot get {repo}/{name} from the hub: {error}")


def locate(name):
    """The file for a path, a published file's name, a hub id, or a hub id and a file name."""
    if Path(name).is_absolute():
        return Path(name)
    match str(name).split("/"):
        case [file]:
            return vocab_file(file)
        case [owner, model, *file]:
            return hub_file(f"{owner}/{model}", *file)
