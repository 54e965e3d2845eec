"""The library that each format comes from, set up for `verify` to compare with."""

import base64
import importlib
import importlib.util
import json
import re
import runpy
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tokenloom import formats
from tokenloom.definition import (
    GPT2_PATTERN,
    BertNormalizer,
    Definition,
    PrefixSpace,
    Regex,
    Split,
    TokenKind,
)
from tokenloom.errors import MissingExtraError, TextError, UnsupportedError
from tokenloom.formats import File


class Origin(NamedTuple):
    name: str
    encode: Callable[[str], list[int]]
    """Adds no template."""
    parses_special_tokens: bool


def open_origin(file: File, definition: Definition) -> Origin:
    """`definition` is what tokenloom read from `file`, and supplies what the file does not say."""
    reader = formats.identify(file)
    if reader.NAME not in _OPENERS:
        raise _no_origin(file, f"{reader.NAME} files have no other library")
    return _OPENERS[reader.NAME](file, definition)


def _no_origin(file: File, why: str) -> UnsupportedError:
    return file.unsupported("", f"there is nothing to compare with: {why}")


def _require(module: str, package: str = "") -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = package or module
        raise MissingExtraError(f"the origin is {package}: pip install {package}") from None


def _from_tokenizers(library: Any, definition: Definition) -> Origin:
    """A folder's config files may have added tokens that the file lacks."""
    library.no_padding()
    library.no_truncation()
    known = {token.content for token in library.get_added_tokens_decoder().values()}
    make = _require("tokenizers").AddedToken
    flags = ("special", "normalized", "lstrip", "rstrip", "single_word")
    further = sorted(definition.added_tokens, key=lambda token: token.id)
    library.add_tokens(
        [
            make(token.content, **{flag: getattr(token, flag) for flag in flags})
            for token in further
            if token.content not in known
        ]
    )
    encode = partial(library.encode_batch_fast, add_special_tokens=False)
    return Origin("tokenizers", lambda text: encode([text])[0].ids, True)


def _tokenizer_json(file: File, definition: Definition) -> Origin:
    return _from_tokenizers(_require("tokenizers").Tokenizer.from_str(file.text), definition)


def _vocab_txt(file: File, definition: Definition) -> Origin:
    (settings,) = definition.normalizers
    assert isinstance(settings, BertNormalizer)
    tokenizers = _require("tokenizers")
    unknown = definition.model.vocabulary[dict(definition.roles)["unk"]].decode()
    library = tokenizers.Tokenizer(
        tokenizers.models.WordPiece.from_file(str(file.path), unk_token=unknown)
    )
    library.normalizer = tokenizers.normalizers.BertNormalizer(*vars(settings).values())
    library.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    return _from_tokenizers(library, definition)


def _vocab_json(file: File, definition: Definition) -> Origin:
    from tokenloom.formats.vocab_json import find_pair

    if definition.normalizers or definition.splitters[-1] != Split(GPT2_PATTERN):
        raise _no_origin(file, "these files alone give only GPT-2's pipeline")
    tokenizers = _require("tokenizers")
    paths = (str(each.path) for each in find_pair(file))
    library = tokenizers.Tokenizer(tokenizers.models.BPE.from_file(*paths))
    adds_space = PrefixSpace() in definition.splitters
    library.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=adds_space)
    return _from_tokenizers(library, definition)


def _sentencepiece(file: File, definition: Definition) -> Origin:
    library = _require("sentencepiece").SentencePieceProcessor(model_proto=file.data)
    return Origin("sentencepiece", library.encode, False)


def _tiktoken(file: File, definition: Definition) -> Origin:
    (split,) = definition.splitters
    assert isinstance(split, Split) and isinstance(split.pattern, Regex)
    words = file.data.split()
    ranks = dict(zip(map(base64.b64decode, words[::2]), map(int, words[1::2]), strict=True))
    library = _require("tiktoken").Encoding(
        file.name, pat_str=split.pattern.source, mergeable_ranks=ranks, special_tokens={}
    )
    return Origin("tiktoken", library.encode_ordinary, False)


def _tekken(file: File, definition: Definition) -> Origin:
    module = _require("mistral_common.tokens.tokenizers.tekken", "mistral-common")
    library = module.Tekkenizer.from_file(file.path)
    return Origin("mistral-common", partial(library.encode, bos=False, eos=False), False)


def _kitoken(file: File, definition: Definition) -> Origin:
    library = _require("kitoken").Kitoken(file.data)
    settings = library.config()
    kept = [step for step in settings["processing"] if not {"Pad", "Truncate"} & set(step)]
    library.set_config(settings | {"processing": kept})
    # Unless it parses them, kitoken still cuts the text at the tokens that it finds first.
    parses = any(token.special and not token.normalized for token in definition.added_tokens)
    return Origin("kitoken", lambda text: library.encode(text, parses), parses)


def openai_clip(path: Path) -> Any:
    """CLIP's `SimpleTokenizer`. Importing its package would import torch."""
    package = importlib.util.find_spec("clip")
    source = (
        Path(package.origin).with_name("simple_tokenizer.py")
        if package and package.origin
        else None
    )
    if source is None or not source.is_file():
        raise MissingExtraError("the origin is OpenAI's CLIP: install its repository, openai/CLIP")
    return runpy.run_path(str(source))["SimpleTokenizer"](str(path))


def _clip(file: File, definition: Definition) -> Origin:
    if definition.cleanup == "clip":
        return Origin("CLIP", openai_clip(file.path).encode, True)
    if definition.cleanup is None:
        raise _no_origin(file, "for the preset 'hf', verify the model's tokenizer.json")
    module = _require("instant_clip_tokenizer", "instant-clip-tokenizer")
    with tempfile.TemporaryDirectory() as folder:
        (unpacked := Path(folder, "merges.txt")).write_bytes(file.data)
        library = module.Tokenizer.load(str(unpacked), len(definition.model.vocabulary))
    return Origin("instant-clip-tokenizer", library.encode, True)


def _bpemb(file: File, definition: Definition) -> Origin:
    """sentencepiece, on a model of the file's pieces and its own default normalizer."""
    if definition.cleanup:
        raise _no_origin(file, "bpe-tokenizer is a Rust crate")
    sentencepiece = _require("sentencepiece")
    schema = _require("sentencepiece.sentencepiece_model_pb2", "protobuf")
    model = schema.ModelProto(trainer_spec={"model_type": "BPE"})
    default = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc")
    spec = schema.NormalizerSpec.FromString(default.serialized_normalizer_spec())
    model.normalizer_spec.precompiled_charsmap = spec.precompiled_charsmap
    kinds = {"<unk>": TokenKind.UNKNOWN, "<s>": TokenKind.CONTROL, "</s>": TokenKind.CONTROL}
    for line in file.text.split("\n"):
        piece, _, score = line.partition("\t")
        if score.strip():
            model.pieces.add(piece=piece, score=float(score), type=kinds.get(piece, 1))
    library = sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString())
    return Origin(
        "sentencepiece", lambda text: library.encode(re.sub(r"\d", "0", text.lower())), False
    )


def _gguf(file: File, definition: Definition) -> Origin:
    if not (program := shutil.which("llama-tokenize")):
        raise MissingExtraError("the origin is llama.cpp: put its llama-tokenize on the PATH")
    options = ["--stdin", "--ids", "--no-bos", "--no-escape", "--no-parse-special", "--log-disable"]

    def encode(text: str) -> list[int]:
        command = [program, "--model", str(file.path.absolute()), *options]
        done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        if done.returncode:
            raise TextError(f"llama-tokenize failed: {done.stderr.decode(errors='replace')[-200:]}")
        return list(json.loads(done.stdout))

    return Origin("llama.cpp (a process a text)", encode, False)


_OPENERS = {
    "tokenizer.json": _tokenizer_json,
    "vocab.txt": _vocab_txt,
    "vocab.json": _vocab_json,
    "SentencePiece": _sentencepiece,
    "tiktoken": _tiktoken,
    "Tekken": _tekken,
    "kitoken": _kitoken,
    "CLIP": _clip,
    "BPEmb": _bpemb,
    "GGUF": _gguf,
}
