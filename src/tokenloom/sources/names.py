"""The vocabularies that load by name from their publishers."""

from typing import NamedTuple


class Published(NamedTuple):
    url: str
    sha256: str | None
    preset: str | None = None
    """Given to the reader, unless the caller has chosen one."""
    shared_with_tiktoken: bool = False


_OPENAI_SHA256 = {
    "r50k_base": "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    "p50k_base": "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    "cl100k_base": "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    "o200k_base": "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
}


def _openai(ranks: str, preset: str | None = None) -> Published:
    url = f"https://openaipublic.blob.core.windows.net/encodings/{ranks}.tiktoken"
    return Published(url, _OPENAI_SHA256[ranks], preset, shared_with_tiktoken=True)


def _bpemb(size: int, sha256: str | None = None) -> Published:
    return Published(f"https://nlp.h-its.org/bpemb/multi/multi.wiki.bpe.vs{size}.vocab", sha256)


PUBLISHED = {
    **{ranks: _openai(ranks) for ranks in _OPENAI_SHA256},
    "gpt2": _openai("r50k_base"),
    "p50k_edit": _openai("p50k_base", "p50k_edit"),
    "o200k_harmony": _openai("o200k_base", "o200k_harmony"),
    "clip": Published(
        "https://raw.githubusercontent.com/openai/CLIP/main/clip/bpe_simple_vocab_16e6.txt.gz",
        "924691ac288e54409236115652ad4aa250f48203de50a9e4722a6ecd48d6804a",
    ),
    "bpemb-100k": _bpemb(
        100_000, "d7d6a68bce8817f25eba47a922bb4294e63ca0ddcc53a872393e39bf283713b4"
    ),
    "bpemb-320k": _bpemb(320_000),
    "bpemb-1m": _bpemb(1_000_000),
}

# OpenAI's models by encoding. A final * stands for any ending, and the first match counts.
OPENAI_MODELS = {
    "o200k_harmony": "gpt-oss-*",
    "o200k_base": """o1 o1-* o3 o3-* o4-mini o4-mini-* gpt-5* gpt-4.5-* gpt-4.1 gpt-4.1-* gpt-4o
        gpt-4o-* chatgpt-4o-* ft:gpt-4o*""",
    "cl100k_base": """gpt-4 gpt-4-* gpt-3.5 gpt-3.5-turbo gpt-3.5-turbo-* gpt-35-turbo
        gpt-35-turbo-* davinci-002 babbage-002 text-embedding-ada-002 text-embedding-3-small
        text-embedding-3-large ft:gpt-4* ft:gpt-3.5-turbo* ft:davinci-002* ft:babbage-002*""",
    "p50k_base": """text-davinci-003 text-davinci-002 code-davinci-002 code-davinci-001
        code-cushman-002 code-cushman-001 davinci-codex cushman-codex""",
    "p50k_edit": "text-davinci-edit-001 code-davinci-edit-001",
    "r50k_base": """davinci curie babbage ada text-davinci-001 text-curie-001 text-babbage-001
        text-ada-001 text-similarity-davinci-001 text-similarity-curie-001
        text-similarity-babbage-001 text-similarity-ada-001 text-search-davinci-doc-001
        text-search-curie-doc-001 text-search-babbage-doc-001 text-search-ada-doc-001
        code-search-babbage-code-001 code-search-ada-code-001""",
    "gpt2": "gpt2 gpt-2",
}


def encoding_of_model(model: str) -> str | None:
    """The name of the encoding that an OpenAI model uses."""
    for encoding, listed in OPENAI_MODELS.items():
        for name in listed.split():
            if model.startswith(name[:-1]) if name.endswith("*") else model == name:
                return encoding
    return None


def find_published(name: str) -> Published | None:
    if "/" in name:
        return None
    return PUBLISHED.get(name) or PUBLISHED.get(encoding_of_model(name) or "")
