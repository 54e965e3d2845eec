import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import tokenizers
from support import chats, hub_file
from tokenizers import AddedToken, Regex, decoders, models, normalizers, pre_tokenizers, trainers

import tokenloom

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CORPUS = [chr(code) * 2 for code in range(9, 127)] + ["the user said hello to the assistant"] * 9


def spaces_marked():
    return normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])


def folded():
    steps = normalizers.NFKC(), normalizers.Lowercase(), normalizers.Replace(Regex(" +"), " ")
    return normalizers.Sequence(list(steps))


# A normalizer, a pre-tokenizer and the flags of the control tokens.
PIPELINES = {
    "bytes": lambda: (None, pre_tokenizers.ByteLevel(add_prefix_space=False), {}),
    "first": lambda: (None, pre_tokenizers.Metaspace(prepend_scheme="first", split=False), {}),
    "strips": lambda: (None, pre_tokenizers.Metaspace(), {"lstrip": True, "rstrip": True}),
    "legacy": lambda: (spaces_marked(), None, {"normalized": True}),
    "folded": lambda: (folded(), pre_tokenizers.Metaspace(), {"normalized": True}),
}


def build(name, folder):
    """A small tokenizer with every template's tokens, as `.ours` and as transformers has it."""
    from transformers import PreTrainedTokenizerFast

    normalizer, pre_tokenizer, flags = PIPELINES[name]()
    origin = tokenizers.Tokenizer(models.BPE(unk_token="<unk>"))
    origin.normalizer, origin.pre_tokenizer = normalizer, pre_tokenizer
    origin.decoder = decoders.ByteLevel() if name == "bytes" else decoders.Metaspace()
    alphabet = pre_tokenizers.ByteLevel.alphabet() if name == "bytes" else []
    trainer = trainers.BpeTrainer(
        vocab_size=330, special_tokens=["<unk>"], initial_alphabet=alphabet, show_progress=False
    )
    origin.train_from_iterator(CORPUS, trainer)
    flags = {"normalized": False} | flags
    origin.add_special_tokens([AddedToken(token, **flags) for token in chats.SPECIAL])
    origin.add_tokens([AddedToken(token, **flags) for token in chats.ADDED])
    theirs = PreTrainedTokenizerFast(tokenizer_object=origin, bos_token="<s>", eos_token="</s>")
    (folder / "tokenizer.json").write_text(theirs.backend_tokenizer.to_str(), "utf-8")
    roles = {"bos_token": "<s>", "eos_token": "</s>"}
    (folder / "tokenizer_config.json").write_text(json.dumps(roles))
    return SimpleNamespace(name=name, ours=tokenloom.load(folder), theirs=theirs)


@pytest.fixture(scope="session", params=PIPELINES)
def pair(request, tmp_path_factory):
    return build(request.param, tmp_path_factory.mktemp("chat"))


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return build("bytes", tmp_path_factory.mktemp("chat"))


@pytest.fixture(scope="session")
def tok(small):
    templates = (("default", chats.CHATML), ("tool_use", chats.QWEN))
    return tokenloom.Tokenizer(replace(small.ours.definition, chat_templates=templates))


@pytest.fixture(scope="session")
def smol():
    from transformers import PreTrainedTokenizerFast

    hub_file(SMOL)
    theirs = PreTrainedTokenizerFast.from_pretrained(SMOL)
    return SimpleNamespace(ours=tokenloom.load(SMOL), theirs=theirs)
