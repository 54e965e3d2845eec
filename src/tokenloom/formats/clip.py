"""CLIP's list of merges, from which the whole vocabulary follows."""

import re
from dataclasses import replace

from tokenloom.definition import (
    BPE,
    GPT2_PATTERN,
    AddedToken,
    ByteLevelDecoder,
    Definition,
    Lowercase,
    Regex,
    Replace,
    Slot,
    Split,
    StripDecoder,
    Template,
    TokenKind,
    UnicodeForm,
)
from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.formats.file import File, Options
from tokenloom.formats.pieces import index_text
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.lists import first_out_of_order, read_lines
from tokenloom.kernels.reading.merges import read_merge_lines
from tokenloom.kernels.reading.vocabularies import to_raw_bytes

NAME = "CLIP"
OPTIONS = ("preset",)
PRESETS = ("openai", "instant", "hf")

VOCAB_SIZE = 49408
OPENAI_MARKERS = ("<|startoftext|>", "<|endoftext|>")
INSTANT_MARKERS = ("<start_of_text>", "<end_of_text>")

_SUFFIX = "</w>"
_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
# OpenAI's pattern ignores case. In lowercased text, that makes ſ an s and U+0345 match nothing.
_OPENAI_WORDS = r"<\|ſtartoftext\|>|'[sſtmd]|'re|'ve|'ll|\p{L}+|\p{N}|[^\s\p{L}\p{N}\u0345]+"
_USUAL_BYTES = 576 << 10
"""The published file has six times as much, but no merge that is used lies past this."""


def recognises(file: File) -> bool:
    header = file.head.partition(b"\n")[0]
    # Other merge lists with `</w>` have the same header as a retrained one, but are not packed.
    is_retrained = file.name.lower().endswith(".gz") and _SUFFIX.encode() in file.head
    return b"#version" in header and (b"bpe_simple_vocab" in header or is_retrained)


def read(file: File, options: Options, vocab_size: int = VOCAB_SIZE) -> Definition:
    preset = options.choose_preset(file, PRESETS)
    lines = _merge_lines(file, vocab_size - 514)
    # OpenAI gives an id even to the empty line that ends a short file.
    ending = "\n" if preset == "openai" and lines.endswith("\n") else ""
    lines = lines.rstrip() + ending
    if (blank := f"\n{lines}".find("\n\n")) >= 0:
        line = lines.count("\n", 0, blank) + 2
        raise file.malformed(line, "the line is blank, which would shift every later id")
    alphabet = sorted(BYTE_ALPHABET)
    markers = INSTANT_MARKERS if preset == "instant" else OPENAI_MARKERS
    listed = [*alphabet, *(c + _SUFFIX for c in alphabet), lines.replace(" ", ""), *markers]
    try:
        tokens = index_text(file, "", read_lines("\n".join(listed)))
        merges = read_merge_lines(b"\n" + lines.encode(), tokens)
    except EntryError as error:
        raise file.malformed(*error.args) from None
    # CLIP merges all occurrences of a pair at once, which is plain BPE only in such a list.
    if (index := first_out_of_order(merges, 2 * len(alphabet))) is not None:
        raise file.malformed(index + 2, "a merge must make a new token, from earlier ones")
    vocabulary = to_raw_bytes(tokens)
    kinds = vocabulary.kinds[:-2] + bytes([TokenKind.CONTROL] * 2)
    model = BPE(replace(vocabulary, kinds=kinds), merges, byte_level=True)
    return assemble(model, len(kinds) - 2, len(kinds) - 1, preset)


def assemble(model: BPE, start: int, end: int, preset: str) -> Definition:
    """`start` and `end` are the ids of the markers."""
    first, last = INSTANT_MARKERS if preset == "instant" else OPENAI_MARKERS
    _, _, sep = single = Slot(start), Slot("A"), Slot(end)
    decoders = (Replace(_SUFFIX, "Ġ"), ByteLevelDecoder())
    # No preset needs its origin's collapsing of whitespace, which the pattern drops anyway.
    shared = Definition(
        replace(model, suffix=_SUFFIX),
        normalizers=(Lowercase(final_sigma=True),),
        added_tokens=(
            AddedToken(first, start, special=True, normalized=True),
            AddedToken(last, end, special=True, normalized=preset != "hf"),
        ),
        template=Template(single, (*single, sep, Slot("B"), sep)),
        decoders=decoders,
        roles=(("bos", start), ("eos", end), ("pad", end if preset == "hf" else 0)),
    )
    if preset == "openai":
        return replace(shared, splitters=(_keep(Regex(_OPENAI_WORDS, "python")),), cleanup="clip")
    if preset == "instant":
        return replace(shared, splitters=(_keep(Regex(_WORDS, "fancy")),), cleanup="clip-instant")
    return replace(
        shared,
        normalizers=(UnicodeForm("NFC"), Lowercase()),
        splitters=(
            _keep(Regex("|".join([*map(re.escape, OPENAI_MARKERS), _WORDS]))),
            Split(GPT2_PATTERN),
        ),
        decoders=(*decoders, StripDecoder(" ", 0, 1)),
    )


def _keep(pattern: Regex) -> Split:
    return Split(pattern, "removed", invert=True)


def _merge_lines(file: File, count: int) -> str:
    """At most `count` lines after the header."""
    data = file.start(_USUAL_BYTES)
    if data.count(b"\n") <= count:
        data = file.data
    rest = data.partition(b"\n")[2]
    if (excess := rest.count(b"\n") + 1 - count) > 0:
        rest = rest.rsplit(b"\n", excess)[0]
    try:
        lines = rest.decode()
    except UnicodeDecodeError as error:
        line = rest.count(b"\n", 0, error.start) + 2
        raise file.malformed(line, "the text is not UTF-8") from None
    if not lines.strip():
        raise file.malformed("", "it holds no merges")
    is_untidy = b"\r" in rest or b" \n" in rest or b"\t" in rest
    return "\n".join(map(str.strip, lines.split("\n"))) if is_untidy else lines
