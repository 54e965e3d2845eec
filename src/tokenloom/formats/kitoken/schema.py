"""The layout of a .kit file."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from tokenloom.definition import Vocabulary
from tokenloom.formats.file import File
from tokenloom.formats.kitoken.postcard import (
    Cursor,
    Reader,
    Variant,
    blob,
    character,
    choice,
    flag,
    float32,
    listed,
    number,
    optional,
    record,
    text,
    variants,
)
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.lists import read_numbered

_MAGIC = b"kitoken\x00\x01"

_PATTERN = variants(Character=(character,), String=(text,), Regex=(text,))
_SIDE = choice("Left Right")
_EDITS = {
    "Extend": (character, number, number, flag),
    "Strip": (character, number, number),
    "Collapse": (character,),
    "Replace": (_PATTERN, text),
}
_NORMALIZATION: Reader = variants(
    Unicode=(choice("NFC NFD NFKC NFKD"),),
    NMT=(),
    CaseFold=(flag,),
    Append=(text,),
    Prepend=(text,),
    **_EDITS,
    CharsMap=(listed(number), blob),
    Conditional=(choice("StartOfText EndOfText"), lambda cursor: _NORMALIZATION(cursor)),
)
_SPLIT = variants(
    Pattern=(_PATTERN, choice("Match Remove Isolate Merge MergeLeft MergeRight")), UnicodeScript=()
)
_PROCESSING = variants(
    Strip=(number, number, number),
    Collapse=(number,),
    Pad=(number, number, number, _SIDE),
    Truncate=(number, number, _SIDE),
)
_POSITION = choice(
    "WordStart WordContinuation WordEnd SequenceStart SequenceContinuation SequenceEnd "
    "SubSequenceStart SubSequenceContinuation SubSequenceEnd"
)
_SPECIAL = record(number, text, choice("Unknown Control Priority"), optional(text), float32, flag)


class Special(NamedTuple):
    id: int
    content: str
    kind: str
    role: str | None
    score: float
    extract: bool
    """Found before normalizing, and not after."""


class Kit(NamedTuple):
    model: str
    vocabulary: Vocabulary
    order: Sequence[int]
    """The ids as the file lists them."""
    scores: Sequence[float]
    """Unigram's, in that order."""
    setting: int
    """For BytePair, whether it starts from characters; for WordPiece, the longest word."""
    specials: list[Special]
    fallback: list[str]
    normalization: list[Variant]
    split: list[Variant]
    processing: list[Variant]
    decoding: list[Variant]
    templates: dict[str, str]
    """By position, the first text listed."""


def parse(file: File) -> Kit:
    cursor = Cursor(file, 0)
    if (magic := cursor.take(len(_MAGIC))) != _MAGIC:
        raise file.unsupported("version", f"{magic[-2]}.{magic[-1]} is not 0.1")
    cursor.read("meta", record(text, text, listed(record(text, text))))
    model = cursor.read("model", choice("BytePair Unigram WordPiece"))
    count = number(cursor)
    try:
        vocabulary, order, cursor.at = read_numbered(file.data, cursor.at, count)
    except EntryError as error:
        raise file.malformed(f"model.vocab[{error.args[0]}]", error.args[1]) from None
    is_unigram = model == "Unigram"
    return Kit(
        model,
        vocabulary,
        order,
        array("f", cursor.take(4 * number(cursor)) if is_unigram else b""),
        0 if is_unigram else number(cursor),
        [Special(*fields) for fields in cursor.read("specials", listed(_SPECIAL))],
        cursor.read("fallback", listed(choice("Skip Unknown Bytes"))),
        cursor.read("normalization", listed(_NORMALIZATION)),
        cursor.read("split", listed(_SPLIT)),
        cursor.read("processing", listed(_PROCESSING)),
        cursor.read("decoding", listed(variants(**_EDITS))),
        {at: part for part, at in cursor.read("templates", listed(record(text, _POSITION)))[::-1]},
    )
