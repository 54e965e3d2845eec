"""The origin libraries, behind tokenloom's own signatures and defaults.

`origin(name).encode(text, **options)` is what `tokenloom.load(...).encode(text, **options)` must
give. `.library` is the origin's own object.
"""

import base64
import functools
from unittest import mock

from support.files import locate

LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}&&[^\p{Han}]]"
ENDING = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
KIMI_PATTERN = (
    r"[\p{Han}]+"
    f"|{LEAD}{UPPER}*{LOWER}+{ENDING}|{LEAD}{UPPER}+{LOWER}*{ENDING}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


class Origin:
    parses = True
    """Whether it can find special tokens in text."""
    skip_modes = (False, True)
    """The values of `skip_special_tokens` that it can answer for."""

    def garbles(self, decoded):
        """Whether it may have lost valid characters to a bad byte, which tokenloom keeps."""
        return False

    def mend(self, decoded):
        """Its decoded text, as tokenloom means to give it."""
        return decoded


class TokenizersOrigin(Origin):
    """With `parse_special_tokens=False`, a model that lists a control token may still give it."""

    def __init__(self, json_text):
        import tokenizers

        self.library = tokenizers.Tokenizer.from_str(json_text)
        self.library.no_padding()
        self.library.no_truncation()
        self.decoder = repr(self.library.decoder)

    def analyze(self, text, *, add_special_tokens=True, parse_special_tokens=False):
        self.library.encode_special_tokens = not parse_special_tokens
        return self.library.encode(text, add_special_tokens=add_special_tokens)

    def encode(self, text, **options):
        return self.analyze(text, **options).ids

    def decode(self, ids, *, skip_special_tokens=False):
        return self.library.decode(ids, skip_special_tokens=skip_special_tokens)

    def garbles(self, decoded):
        return "\ufffd" in decoded and "ByteFallback" in self.decoder

    def mend(self, decoded):
        suffix = getattr(self.library.model, "end_of_word_suffix", None)
        is_clip = suffix and self.decoder.startswith("ByteLevel")
        return decoded.replace(suffix, " ") if is_clip else decoded


class SentencePieceOrigin(Origin):
    """It adds no tokens, never finds control tokens in text, and always drops them in decoding."""

    parses = False
    skip_modes = (True,)

    def __init__(self, model_bytes):
        import sentencepiece

        self.library = sentencepiece.SentencePieceProcessor(model_proto=model_bytes)

    def encode(self, text, *, add_special_tokens=True, parse_special_tokens=False):
        assert not parse_special_tokens, "sentencepiece has no such mode"
        return self.library.encode(text)

    def decode(self, ids, *, skip_special_tokens=True):
        return self.library.decode(ids)


class TiktokenOrigin(Origin):
    def __init__(self, ranks, pattern, special_tokens):
        import tiktoken

        self.parses = bool(special_tokens)
        self.library = tiktoken.Encoding(
            "origin", pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens
        )

    def encode(self, text, *, add_special_tokens=True, parse_special_tokens=False):
        if parse_special_tokens:
            return self.library.encode(text, allowed_special="all")
        return self.library.encode_ordinary(text)

    def decode(self, ids, *, skip_special_tokens=False):
        if skip_special_tokens:
            ids = [each for each in ids if not self.library.is_special_token(each)]
        return self.library.decode(ids)


def openai_settings(encoding):
    """The pattern and special tokens that tiktoken itself gives an encoding."""
    from tiktoken_ext import openai_public

    with mock.patch.object(openai_public, "load_tiktoken_bpe"):
        settings = openai_public.ENCODING_CONSTRUCTORS[encoding]()
    return settings["pat_str"], settings["special_tokens"]


def rank_file_settings(stem):
    """tiktoken does not know the special tokens of other publishers, so those have none here."""
    if stem == "kimi_k2":
        return KIMI_PATTERN, {}
    if stem == "llama4":
        return openai_settings("o200k_base")[0], {}
    return openai_settings(stem)


def origin(name, *, pattern=None, special_tokens=None):
    """The origin of anything that `locate` finds. A rank file of your own needs `pattern`."""
    path = locate(name)
    if pattern is not None:
        return TiktokenOrigin(read_ranks(path), pattern, special_tokens or {})
    return open_origin(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=4)
def open_origin(path, _modified):
    match path.suffix:
        case ".json":
            return TokenizersOrigin(path.read_text("utf-8"))
        case ".model":
            return SentencePieceOrigin(path.read_bytes())
        case ".tiktoken":
            return TiktokenOrigin(read_ranks(path), *rank_file_settings(path.stem))
    raise ValueError(f"no origin library reads {path}")


def read_ranks(path):
    fields = path.read_bytes().split()
    return dict(zip(map(base64.b64decode, fields[::2]), map(int, fields[1::2]), strict=True))
