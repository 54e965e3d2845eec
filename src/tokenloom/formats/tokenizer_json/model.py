"""The four models. Tokens stay as the file spells them until `fold_byte_alphabet`."""

from collections.abc import Callable
from dataclasses import replace

from tokenloom.definition import BPE, Model, Unigram, WordLevel, WordPiece
from tokenloom.definition.alphabet import BYTE_ALPHABET, read_bytes
from tokenloom.formats import pieces
from tokenloom.formats.file import File
from tokenloom.formats.node import Node
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.json import read_members
from tokenloom.kernels.reading.vocabularies import to_raw_bytes
from tokenloom.kernels.tokens import Tokens


def open_model(file: File) -> Node:
    try:
        members = read_members(file.fields["model"])
    except EntryError as error:
        raise file.malformed("model", error.args[1]) from None
    return Node.parse(file, "model", members, "vocab", "merges")


def _unknown_id(model: Node, tokens: Tokens) -> int | None:
    """As in tokenizers, a token that is missing matters only once some text needs it."""
    token = model.get("unk_token", str, None)
    return None if token is None else tokens.find(token.encode())


def _bpe(model: Node, tokens: Tokens) -> BPE:
    prefix = model.get("continuing_subword_prefix", str, "")
    if not 0 <= (dropout := model.get("dropout", float, 0.0)) <= 1:
        raise model.malformed("dropout", "must be from 0 to 1")
    merges = model.get("merges", bytes)
    unknown_id = _unknown_id(model, tokens)
    return BPE(
        tokens.vocabulary,
        pieces.read_merges(model.file, "model.merges", merges, tokens, prefix),
        whole_words=model.get("ignore_merges", bool, False),
        prefix=prefix,
        suffix=model.get("end_of_word_suffix", str, ""),
        unknown_id=unknown_id,
        must_spell=unknown_id is None and model.get("unk_token", str, None) is not None,
        fuse_unknown=model.get("fuse_unk", bool, False),
        byte_fallback=model.get("byte_fallback", bool, False),
        dropout=dropout,
    )


def _unigram(model: Node, tokens: Tokens) -> Unigram:
    unknown_id = model.get("unk_id", int, None)
    if unknown_id is not None and unknown_id >= len(tokens.vocabulary):
        raise model.malformed("unk_id", f"{unknown_id} is not in the vocabulary")
    return Unigram(tokens.vocabulary, unknown_id, model.get("byte_fallback", bool, False))


def _word_piece(model: Node, tokens: Tokens) -> WordPiece:
    return WordPiece(
        tokens.vocabulary,
        _unknown_id(model, tokens),
        model.get("continuing_subword_prefix", str),
        model.get("max_input_chars_per_word", int),
    )


_MODELS: dict[str, Callable[[Node, Tokens], Model]] = {
    "BPE": _bpe,
    "Unigram": _unigram,
    "WordLevel": lambda model, tokens: WordLevel(tokens.vocabulary, _unknown_id(model, tokens)),
    "WordPiece": _word_piece,
}
_UNTYPED = {
    "merges": "BPE",
    "max_input_chars_per_word": "WordPiece",
    "unk_token": "WordLevel",
    "vocab": "Unigram",
}


def read_model(model: Node) -> tuple[Model, Tokens]:
    name = model.type_name(_MODELS, _UNTYPED)
    read_vocab = pieces.read_scored_vocab if name == "Unigram" else pieces.read_vocab
    tokens = read_vocab(model.file, "model.vocab", model.get("vocab", bytes))
    return _MODELS[name](model, tokens), tokens


def fold_byte_alphabet(model: Model, tokens: Tokens) -> BPE | None:
    """The model that does on raw bytes what `model` does after `ByteAlphabet`, if there is one."""
    if not isinstance(model, BPE):
        return None
    affixes = model.prefix + model.suffix
    if read_bytes(affixes) != affixes.encode():
        return None
    # Byte fallback would spell the alphabet's characters, so it must be out of reach.
    if model.byte_fallback and (
        affixes or None in map(tokens.find, map(str.encode, BYTE_ALPHABET))
    ):
        return None
    return replace(model, vocabulary=to_raw_bytes(tokens), byte_level=True, byte_fallback=False)
