"""Vocabularies and merges as tokenizers spells them, in tokenizer.json and in vocab.json."""

from tokenloom.definition import Vocabulary
from tokenloom.errors import DefinitionError, LimitError
from tokenloom.formats.file import File
from tokenloom.kernels.reading import json, merges
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.vocabularies import repeats
from tokenloom.kernels.tokens import Tokens


def read_vocab(file: File, where: str, source: bytes) -> Tokens:
    """Read `{"token": id}`. For a byte-level model, `to_raw_bytes` is the last step."""
    try:
        entries = json.read_ids(source)
    except EntryError as error:
        raise file.malformed(f"{where}[{error.args[0]}]", error.args[1]) from None
    try:
        tokens = index_text(file, where, entries.vocabulary())
    except EntryError as error:
        raise file.unsupported(where, error.args[1]) from None
    # Of equal tokens the file means the last, and a Vocabulary the one with the highest id.
    if not entries.ascending and (repeated := repeats(tokens)):
        piece = tokens.vocabulary[repeated[0]].decode()
        raise file.malformed(where, f"{piece!r} is listed twice")
    return tokens


def read_scored_vocab(file: File, where: str, source: bytes) -> Tokens:
    """Read `[["token", score]]`, rounding the scores as tokenizers does."""
    try:
        return index_text(file, where, json.read_scores(source))
    except EntryError as error:
        raise file.malformed(f"{where}[{error.args[0]}]", error.args[1]) from None


def read_merges(file: File, where: str, source: bytes, tokens: Tokens, prefix: str = "") -> bytes:
    try:
        return json.read_merges(source, tokens, len(prefix.encode()))
    except EntryError as error:
        raise file.malformed(f"{where}[{error.args[0]}]", error.args[1]) from None


def read_merge_lines(file: File, tokens: Tokens) -> bytes:
    """Read a merges.txt."""
    try:
        return merges.read_merge_lines(file.data, tokens)
    except EntryError as error:
        raise file.malformed(*error.args) from None


def index_text(file: File, where: str, vocabulary: Vocabulary) -> Tokens:
    """Index tokens that must be UTF-8."""
    try:
        tokens = Tokens(vocabulary)
        tokens.require_text()
    except LimitError as error:
        raise LimitError(f"{file.name}: {where}: {error}") from None
    except DefinitionError as error:
        raise file.malformed(where, str(error)) from None
    return tokens
