"""The eight vocabularies, each in every format that some peer reads."""

import base64
import json
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from benchmarks.work import made

OPENAI = "https://openaipublic.blob.core.windows.net/encodings"

# The split patterns as tokenizer.json files usually spell them, which is what peers recognise.
CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
JSON_PATTERNS = {
    "cl100k_base": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}"
    rf"| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "o200k_base": rf"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}",
}


def from_hub(repo: str, file: str = "tokenizer.json") -> bytes:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repo, file)).read_bytes()


def from_openai(encoding: str) -> bytes:
    from tiktoken.load import read_file_cached

    return read_file_cached(f"{OPENAI}/{encoding}.tiktoken")


def byte_alphabet() -> list[str]:
    """The character that stands for each byte in a byte-level tokenizer.json."""
    visible = {*range(33, 127), *range(161, 173), *range(174, 256)}
    stand_ins = iter(range(256, 512))
    return [chr(byte if byte in visible else next(stand_ins)) for byte in range(256)]


def read_ranks(path: str | Path) -> dict[bytes, int]:
    lines = map(bytes.split, Path(path).read_bytes().splitlines())
    return {base64.b64decode(token): int(rank) for token, rank in lines}


def gpt2_as_ranks() -> bytes:
    byte_of = {character: byte for byte, character in enumerate(byte_alphabet())}
    vocab = json.loads(vocabulary_file("gpt2", "json").read_bytes())["model"]["vocab"]
    del vocab["<|endoftext|>"]
    return b"".join(
        b"%s %d\n" % (base64.b64encode(bytes(map(byte_of.get, token))), rank)
        for token, rank in vocab.items()
    )


def last_merge(token: bytes, ranks: dict[bytes, int]) -> list[bytes]:
    parts = [bytes([byte]) for byte in token]
    while len(parts) > 2:
        at = min(range(len(parts) - 1), key=lambda i: ranks.get(parts[i] + parts[i + 1], 1 << 32))
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return parts


def ranks_as_json(vocabulary: str) -> bytes:
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

    path = vocabulary_file(vocabulary, "tiktoken")
    ranks, alphabet = read_ranks(path), byte_alphabet()

    def spell(token: bytes) -> str:
        return "".join(alphabet[byte] for byte in token)

    vocab = {spell(token): rank for token, rank in ranks.items()}
    merges = [tuple(map(spell, last_merge(token, ranks))) for token in ranks if len(token) > 1]
    tokenizer = Tokenizer(models.BPE(vocab, merges, ignore_merges=True))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(JSON_PATTERNS[path.stem]), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer.to_str().encode()


# Each file's name and maker. A vocabulary's first file is the published one, which tokenloom
# loads and whose origin library gives the right ids.
FILES: dict[str, dict[str, Callable[[], bytes]]] = {
    "gpt2": {
        "gpt2.json": partial(from_hub, "openai-community/gpt2"),
        "r50k_base.tiktoken": gpt2_as_ranks,
    },
    "cl100k": {
        "cl100k_base.tiktoken": partial(from_openai, "cl100k_base"),
        "cl100k_base.json": partial(ranks_as_json, "cl100k"),
    },
    "o200k": {
        "o200k_base.tiktoken": partial(from_openai, "o200k_base"),
        "o200k_base.json": partial(ranks_as_json, "o200k"),
    },
    "llama2": {
        "llama2.model": partial(from_hub, "meta-llama/Llama-2-7b-hf", "tokenizer.model"),
        "llama2.json": partial(from_hub, "meta-llama/Llama-2-7b-hf"),
    },
    "t5": {
        "t5.model": partial(from_hub, "google-t5/t5-small", "spiece.model"),
        "t5.json": partial(from_hub, "google-t5/t5-small"),
    },
    "xlm-r": {"xlm-r.json": partial(from_hub, "FacebookAI/xlm-roberta-base")},
    "bert": {"bert.json": partial(from_hub, "google-bert/bert-base-uncased")},
    "clip": {"clip_base.json": partial(from_hub, "openai/clip-vit-base-patch32")},
}
VOCABULARIES = tuple(FILES)


def formats(vocabulary: str) -> list[str]:
    return [name.rpartition(".")[2] for name in FILES[vocabulary]]


@cache
def vocabulary_file(vocabulary: str, file_format: str = "") -> Path:
    """The vocabulary in a format, by default the published one. TOKENLOOM_VOCAB_DIR comes first."""
    name = next(name for name in FILES[vocabulary] if name.endswith(file_format))
    if (folder := os.getenv("TOKENLOOM_VOCAB_DIR")) and Path(folder, name).exists():
        return Path(folder, name).resolve()
    return made(f"vocabularies/{name}", FILES[vocabulary][name])
