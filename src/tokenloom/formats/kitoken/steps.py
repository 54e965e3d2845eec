"""kitoken's steps as tokenloom's. One that has no exact counterpart is refused."""

from array import array
from collections.abc import Iterator
from itertools import pairwise

from tokenloom.definition import (
    Behavior,
    BertNormalizer,
    ByteFallback,
    ByteLevelDecoder,
    Decoder,
    Fuse,
    Lowercase,
    Metaspace,
    Normalizer,
    Pattern,
    Precompiled,
    Prepend,
    Regex,
    Replace,
    SentencePieceNormalizer,
    Split,
    Splitter,
    StripDecoder,
    UnicodeForm,
    WordPieceDecoder,
)
from tokenloom.errors import FormatError
from tokenloom.formats.file import File
from tokenloom.formats.kitoken.postcard import Variant
from tokenloom.formats.kitoken.schema import Kit

_ALL = 0xFFFFFFFF
_BEHAVIORS: dict[str, Behavior] = {
    "Match": "removed",
    "Remove": "removed",
    "Isolate": "isolated",
    "Merge": "contiguous",
    "MergeLeft": "merged_with_previous",
    "MergeRight": "merged_with_next",
}
# Unlike the NMT of tokenizers, this leaves tabs alone and makes a space of NUL.
_NMT = (
    Replace(Regex(r"[\x01-\x08\x0b\x0e-\x1f\x7f\x8f\x9f]", "fancy"), ""),
    Replace(Regex("[\\x00\n\f\r\u1680\u200b-\u200f\u2028\u2029▁\ufeff\ufffd]", "fancy"), " "),
)
_CHINESE = (
    r"([\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B73F}"
    r"\x{2B740}-\x{2B81F}\x{2B920}-\x{2CEAF}\x{F900}-\x{FAFF}\x{2F800}-\x{2FA1F}])"
)
_MARK_SPACES = Replace(" ", "▁")
_TIDY_SPACES = Variant("Strip", (" ", _ALL, _ALL)), Variant("Collapse", (" ",))
_PAD_MARK = Variant("Extend", ("▁", 1, 0, True))


def read_steps(file: File, kit: Kit) -> tuple[tuple[Normalizer, ...], tuple[Splitter, ...]]:
    splitters = tuple(_splitter(file, step) for step in kit.split)
    match kit.normalization:
        case [Variant("Replace", (pattern, "▁")), last] if _pattern(pattern) == " " and all(
            special.extract for special in kit.specials
        ):
            if last == _PAD_MARK:
                return (), (Metaspace(prepend="always", split=False), *splitters)
            if last == Variant("Conditional", ("StartOfText", _PAD_MARK)):
                return (), (Metaspace(prepend="first", split=False), *splitters)
    normalizers: list[Normalizer] = []
    for before, step in pairwise([Variant(""), *kit.normalization]):
        if (before, step) == _TIDY_SPACES:
            # The same as the two steps, but text can still be cut.
            normalizers[-2:] = [SentencePieceNormalizer(b"", (), False, True, False)]
        else:
            normalizers += _normalizers(file, step, normalizers)
    return tuple(normalizers), splitters


def _normalizers(file: File, step: Variant, earlier: list[Normalizer]) -> tuple[Normalizer, ...]:
    may_be_emptied = any(done != _MARK_SPACES for done in earlier)
    match step:
        case Variant("Unicode", (form,)):
            return (UnicodeForm(form),)
        case Variant("NMT"):
            return _NMT
        case Variant("CaseFold", (False,)):
            return (Lowercase(final_sigma=True),)
        case Variant("Prepend", (text,)) | Variant("Extend", (text, 1, 0, False)):
            return (Prepend(text, may_be_emptied),)
        case Variant("Extend", (mark, 1, 0, True)):
            return Prepend(mark, may_be_emptied), Replace(_regex(rf"\A{_code(mark)}{{2}}"), mark)
        case Variant("Strip", (mark, left, right)):
            return tuple(_strips(_code(mark), left, right))
        case Variant("Collapse", (mark,)):
            return (_collapse(mark),)
        case Variant("Replace", (Variant("Regex", (source,)), " $1 ")) if source == _CHINESE:
            return (BertNormalizer(False, True, False, False),)
        case Variant("Replace", (pattern, content)) if _is_literal(pattern, content):
            return (Replace(_pattern(pattern), content),)
        case Variant("CharsMap", (units, replacements)) if max(units, default=0) <= _ALL:
            # kitoken drops the map's last unit, which is padding.
            trie = array("I", [*units, *[1 << 31] * (-len(units) % 256)]).tobytes()
            return (Precompiled(len(trie).to_bytes(4, "little") + trie + replacements),)
    raise _refusal(file, "normalization", step)


def _strips(mark: str, left: int, right: int) -> Iterator[Replace]:
    def run(most: int) -> str:
        return f"{mark}+" if most == _ALL else f"{mark}{{1,{most}}}"

    if left:
        yield Replace(_regex(rf"\A{run(left)}"), "")
    if right:
        yield Replace(_regex(rf"{run(right)}\z"), "")


def _splitter(file: File, step: Variant) -> Splitter:
    if step.name == "Pattern":
        pattern, behavior = step.fields
        # kitoken takes every character for one byte long, which only this behaviour survives.
        if pattern.name != "Character" or pattern.fields[0].isascii() or behavior == "MergeRight":
            return Split(_pattern(pattern), _BEHAVIORS[behavior], invert=behavior == "Match")
    raise _refusal(file, "split", step)


def read_decoders(file: File, kit: Kit) -> tuple[Decoder, ...]:
    if kit.model == "WordPiece":
        cleans_up = any(step.fields[-1] == "$1" for step in kit.decoding)
        return (WordPieceDecoder(kit.templates["WordContinuation"], cleans_up),)
    steps = tuple(_decoder(file, step) for step in kit.decoding)
    if kit.model == "BytePair" and not kit.setting:
        return ByteLevelDecoder(), *steps
    # Replacing in each piece gives the same text, and comes straight from a table.
    if (unmark := Replace("▁", " ")) in steps[:1]:
        return unmark, ByteFallback(), Fuse(), *steps[1:]
    if steps == (StripDecoder("▁", 1), unmark):
        return unmark, ByteFallback(), Fuse(), StripDecoder(" ", 1)
    return ByteFallback(), Fuse(), *steps


def _decoder(file: File, step: Variant) -> Decoder:
    match step:
        case Variant("Strip", (mark, left, right)):
            return StripDecoder(mark, left, right)
        case Variant("Collapse", (mark,)):
            return _collapse(mark)
        case Variant("Replace", (pattern, content)) if _is_literal(pattern, content):
            return Replace(_pattern(pattern), content)
    raise _refusal(file, "decoding", step)


def _collapse(mark: str) -> Replace:
    return Replace(_regex(f"{_code(mark)}{{2,}}"), mark)


def _is_literal(pattern: Variant, content: str) -> bool:
    """After a regex, kitoken expands `$1` and the like."""
    return bool(pattern.fields[0]) and (pattern.name != "Regex" or "$" not in content)


def _pattern(pattern: Variant) -> Pattern:
    source: str = pattern.fields[0]
    return _regex(source) if pattern.name == "Regex" and source != " " else source


def _regex(source: str) -> Regex:
    return Regex(source, "fancy")


def _code(mark: str) -> str:
    return rf"\x{{{ord(mark):X}}}"


def _refusal(file: File, field: str, step: Variant) -> FormatError:
    return file.unsupported(field, f"{step.name}{step.fields}"[:120] + " has no exact counterpart")
