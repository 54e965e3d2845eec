"""What each `tokenizer.ggml.pre` stands for: the pipeline of the model's own tokenizer."""

from typing import NamedTuple

from tokenloom.definition import GPT2_PATTERN, Digits, Punctuation, Regex, Split, Splitter
from tokenloom.formats.tiktoken.encodings import PATTERNS
from tokenloom.formats.vocab_json import QWEN2_PATTERN


class Family(NamedTuple):
    splitters: tuple[Splitter, ...]
    whole_words: bool = False
    composes: bool = False
    """Text is put in NFC, which llama.cpp leaves out."""
    adds_bos: bool = False
    """Where the file does not say."""


def splits(*patterns: str) -> tuple[Splitter, ...]:
    return tuple(Split(Regex(pattern)) for pattern in patterns)


_GPT2 = (Split(GPT2_PATTERN),)
_LLAMA3 = splits(PATTERNS["llama3"])
_O200K = splits(PATTERNS["o200k"])
_TEKKEN = PATTERNS["o200k"].replace("(?i:'s|'t|'re|'ve|'m|'ll|'d)?", "").replace("{1,3}", "")
_QWEN35 = QWEN2_PATTERN.replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"\s\p{L}", r"\s\p{L}\p{M}")
_BLOOM = splits(r" ?[^(\s|.,!?…。，、।۔،)]+")
_THREE_DIGITS = splits("[0-9][0-9][0-9]")
_DEEPSEEK_CODER = splits(r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", "[一-龥\u0800-一가-\ud7ff]+")
_DEEPSEEK_V3 = splits(
    r"\p{N}{1,3}",
    "[一-龥\u3040-\u30ff]+",
    r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
    r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
)

_BY_NAMES = {
    "gpt-2 phi-2 jais roberta-bpe jina-es jina-de jina-v2-es jina-v2-de jina-v2-code": Family(
        _GPT2
    ),
    "mpt olmo modern-bert": Family(_GPT2, composes=True),
    "starcoder refact smollm codeshell": Family((Digits(individual=True), *_GPT2)),
    "command-r": Family((Digits(individual=True), *_GPT2), composes=True),
    "llama3 llama-v3 llama-bpe falcon-h1 lfm2": Family(_LLAMA3, whole_words=True, adds_bos=True),
    "dbrx smaug-bpe chatglm-bpe": Family(_LLAMA3),
    "glm4": Family(_LLAMA3, whole_words=True),
    "qwen2 deepseek-r1-qwen": Family(splits(QWEN2_PATTERN), composes=True),
    "qwen35": Family(splits(_QWEN35), composes=True),
    "stablelm2 hunyuan": Family(splits(QWEN2_PATTERN)),
    "gpt-4o llama4": Family(_O200K, whole_words=True),
    "kimi-k2": Family((Split(Regex(PATTERNS["kimi_k2"], "fancy")),), whole_words=True),
    "tekken pixtral": Family(splits(_TEKKEN), whole_words=True, adds_bos=True),
    "deepseek-coder": Family((*_DEEPSEEK_CODER, Digits(individual=True))),
    "deepseek-v3 hunyuan-dense": Family(_DEEPSEEK_V3),
    "falcon": Family((Punctuation("contiguous"), *_GPT2, *_THREE_DIGITS)),
    "bloom gpt3-finnish poro-chat": Family(_BLOOM),
    "viking": Family((*_BLOOM, Digits(individual=True))),
    # This one names no model, so it is llama.cpp's own.
    "default": Family((*splits(r"[\p{P}$+<=>^~|]+"), *_GPT2, Digits(), *_THREE_DIGITS)),
}
FAMILIES = {name: family for names, family in _BY_NAMES.items() for name in names.split()}
