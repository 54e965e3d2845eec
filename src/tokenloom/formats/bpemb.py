"""BPEmb's .vocab: the pieces of a SentencePiece BPE model, each with a tab and its score."""

import re
import zlib
from dataclasses import replace
from pathlib import Path

from tokenloom.definition import (
    AddedToken,
    Definition,
    LongestMatch,
    Lowercase,
    MetaspaceDecoder,
    Regex,
    Replace,
    SentencePieceNormalizer,
    Split,
    TokenKind,
    Vocabulary,
)
from tokenloom.formats.file import File, Options
from tokenloom.formats.pieces import index_text
from tokenloom.formats.sentencepiece import ModelType, assemble
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.lists import read_scored_lines
from tokenloom.kernels.reading.vocabularies import repeats, revise
from tokenloom.kernels.tokens import Tokens

NAME = "BPEmb"
OPTIONS = ("preset",)
PRESETS = ("bpemb", "bpe-tokenizer")

_MARKERS = {"unk": "<unk>", "bos": "<s>", "eos": "</s>"}
_CHARSMAP = Path(__file__).with_name("nmt_nfkc.bin")
"""SentencePiece's default character map, from tools/build_charsmap.py."""


def recognises(file: File) -> bool:
    return re.match(rb"\s*[^\t\n]+\t[-+]?[0-9]", file.head) is not None


def read(file: File, options: Options) -> Definition:
    preset = options.choose_preset(file, PRESETS)
    try:
        tokens = index_text(file, "", read_scored_lines(file.text.encode()))
    except EntryError as error:
        raise file.malformed(*error.args) from None
    return _bpemb(file, tokens) if preset == "bpemb" else _bpe_tokenizer(tokens)


def _bpemb(file: File, tokens: Tokens) -> Definition:
    if repeated := repeats(tokens):
        piece = tokens.vocabulary[repeated[0]].decode()
        raise file.malformed(_line_of(file, piece), f"{piece!r} is listed again further on")
    roles = _roles(tokens)
    if "unk" not in roles:
        raise file.malformed("", "no line holds <unk>")
    vocabulary = _with_kinds(tokens.vocabulary, roles)
    has_bytes = tokens.find(b"<0x00>") is not None
    if has_bytes or not vocabulary.score(len(vocabulary) - 1).is_integer():
        raise file.unsupported(
            "", "Unigram scores or byte pieces are not BPEmb's. Load the .model of this vocabulary"
        )
    normalizer = SentencePieceNormalizer(zlib.decompress(_CHARSMAP.read_bytes()))
    definition = assemble(vocabulary, ModelType.BPE, normalizer, roles=tuple(roles.items()))
    preprocessing = Lowercase(final_sigma=True), Replace(Regex(r"\d", "python"), "0")
    return replace(definition, normalizers=preprocessing + definition.normalizers)


def _bpe_tokenizer(tokens: Tokens) -> Definition:
    """The crate writes its three markers whether or not the file lists them."""
    roles = _roles(tokens)
    vocabulary = tokens.vocabulary
    if missing := [marker.encode() for role, marker in _MARKERS.items() if role not in roles]:
        kinds = vocabulary.kinds + bytes([TokenKind.NORMAL] * len(missing))
        return _bpe_tokenizer(revise(tokens, kinds, dict(enumerate(missing, len(vocabulary)))))
    return Definition(
        LongestMatch(_with_kinds(vocabulary, roles), roles["unk"]),
        normalizers=(Lowercase(final_sigma=True),),
        splitters=(Split("\n", "removed"),),
        # Not special, so that they always match. The clean-up leaves none but its own.
        added_tokens=tuple(AddedToken(_MARKERS[role], roles[role]) for role in ("bos", "eos")),
        decoders=(MetaspaceDecoder(),),
        roles=tuple(roles.items()),
        cleanup="bpe-tokenizer",
    )


def _roles(tokens: Tokens) -> dict[str, int]:
    found = {role: tokens.find(marker.encode()) for role, marker in _MARKERS.items()}
    return {role: token_id for role, token_id in found.items() if token_id is not None}


def _with_kinds(vocabulary: Vocabulary, roles: dict[str, int]) -> Vocabulary:
    kinds = bytearray(vocabulary.kinds)
    for role, token_id in roles.items():
        kinds[token_id] = TokenKind.UNKNOWN if role == "unk" else TokenKind.CONTROL
    return replace(vocabulary, kinds=bytes(kinds))


def _line_of(file: File, piece: str) -> int:
    return file.line_at((b"\n" + file.data).index(f"\n{piece}\t".encode()))
