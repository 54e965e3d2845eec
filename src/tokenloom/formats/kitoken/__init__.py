"""kitoken's .kit, with the ids that kitoken gives for it."""

from array import array
from dataclasses import replace
from math import isfinite

from tokenloom import limits
from tokenloom.definition import (
    BPE,
    AddedToken,
    Definition,
    Model,
    TokenKind,
    UnicodeForm,
    Unigram,
    Vocabulary,
    WordPiece,
)
from tokenloom.formats.file import File, Options
from tokenloom.formats.kitoken.postcard import Variant
from tokenloom.formats.kitoken.schema import Kit, Special, parse
from tokenloom.formats.kitoken.steps import read_decoders, read_steps
from tokenloom.formats.pieces import index_text
from tokenloom.formats.settings import ROLES
from tokenloom.kernels.reading.vocabularies import repeats, revise
from tokenloom.kernels.tokens import Tokens

NAME = "kitoken"
OPTIONS = ()

_NO_ID = 0xFFFFFFFF
_UPPER_BYTES = [byte for byte in range(0x80, 0xF5) if byte not in (0xC0, 0xC1)]
"""Those that occur in UTF-8."""


def recognises(file: File) -> bool:
    return True


def read(file: File, options: Options) -> Definition:
    kit = parse(file)
    kit = kit._replace(specials=[s for s in kit.specials if s.id != _NO_ID and s.content])
    if any(special.id >= limits.MAX_IDS for special in kit.specials):
        raise file.malformed("specials", f"an id is past the limit of {limits.MAX_IDS - 1:,}")
    tokens = Tokens(kit.vocabulary)
    if not kit.order or repeats(tokens):
        raise file.malformed("model.vocab", "it is empty, or lists a token twice")
    if "WordEnd" in kit.templates:
        raise file.unsupported("templates", "WordEnd has no exact counterpart")
    matching = _matching(kit.specials)
    model = _model(file, kit, tokens, _vocabulary(file, kit, tokens, set(matching)))
    normalizers, splitters = read_steps(file, kit)
    return Definition(
        model,
        normalizers,
        splitters,
        added_tokens=tuple(
            AddedToken(s.content, s.id, s.kind != "Priority", not s.extract, verbatim=not s.extract)
            for s in matching
        ),
        decoders=read_decoders(file, kit),
        roles=_roles(kit),
        cleanup="unicode-9" if any(isinstance(step, UnicodeForm) for step in normalizers) else None,
    )


def _matching(specials: list[Special]) -> list[Special]:
    """The first listed wins, so a token that starts with an earlier one is never found."""
    found: dict[tuple[bool, str], Special] = {}
    sizes: set[int] = set()
    for special in specials:
        if not any((special.extract, special.content[:size]) in found for size in sizes):
            found[special.extract, special.content] = special
            sizes.add(len(special.content))
    return list(found.values())


def _vocabulary(file: File, kit: Kit, tokens: Tokens, matching: set[Special]) -> Vocabulary:
    """With scores, `<0xHH>` for lone bytes, and the special tokens that only the model has."""
    count = max([len(kit.vocabulary), *(special.id + 1 for special in kit.specials)])
    kinds = bytearray(kit.vocabulary.kinds.ljust(count, b"\0"))
    texts = {}
    for special in kit.specials:
        is_unknown = special.kind == "Unknown"
        if not kinds[special.id] and (is_unknown or special not in matching):
            texts[special.id] = special.content.encode()
            kinds[special.id] = TokenKind.UNKNOWN if is_unknown else TokenKind.CONTROL
    scores = _scores(file, kit, count)
    byte_level = kit.model == "BytePair" and not kit.setting
    for byte in () if byte_level else range(0x80, 0x100):
        if (found := tokens.find(bytes([byte]))) is not None:
            texts[found], kinds[found] = b"<0x%02X>" % byte, TokenKind.BYTE
        elif kit.fallback[:1] == ["Bytes"] and byte in _UPPER_BYTES:
            raise file.unsupported("fallback", f"Bytes, with no token for byte {byte:#x}")
    vocabulary: Vocabulary = replace(revise(tokens, kinds, texts).vocabulary, scores=scores)
    return vocabulary if byte_level else index_text(file, "model.vocab", vocabulary).vocabulary


def _scores(file: File, kit: Kit, count: int) -> bytes:
    # BytePair prefers the token that is listed first.
    values = kit.scores if kit.model == "Unigram" else range(-1, -1 - len(kit.order), -1)
    if len(values) != len(kit.order) or not isfinite(sum(values)):
        raise file.malformed("model.scores", "expected a finite score for each token")
    scores = array("d", bytes(8 * count))
    for token_id, value in zip(kit.order, values, strict=True):
        scores[token_id] = value
    return scores.tobytes()


def _model(file: File, kit: Kit, listed: Tokens, vocabulary: Vocabulary) -> Model:
    uses_bytes = kit.fallback[:1] == ["Bytes"]
    unknown_id = next((s.id for s in kit.specials if s.kind == "Unknown"), None)
    fuses = _fuses_unknown(file, kit, unknown_id)
    if kit.fallback[uses_bytes:][:1] != ["Unknown"]:
        unknown_id = None
    if kit.model == "BytePair":
        return BPE(
            vocabulary,
            byte_level=not kit.setting,
            whole_words=True,
            unknown_id=unknown_id,
            fuse_unknown=fuses,
            byte_fallback=uses_bytes and bool(kit.setting),
            late_fallback=True,
        )
    if uses_bytes:
        raise file.unsupported("fallback", f"Bytes has no exact counterpart for {kit.model}")
    if kit.model == "WordPiece":
        if not (prefix := kit.templates.get("WordContinuation")):
            raise file.unsupported("templates", "WordPiece needs a WordContinuation")
        return WordPiece(vocabulary, unknown_id, prefix, kit.setting or limits.MAX_UNCUT_BYTES)
    if unknown_id is not None and not fuses:
        raise file.unsupported("processing", "Unigram needs a Collapse of the unknown id")
    # kitoken turns to the unknown id only where no token ends, and others weigh it against tokens.
    for character in sorted(set(kit.vocabulary.data.decode(errors="ignore"))):
        if listed.find(character.encode()) is None:
            raise file.unsupported("model.vocab", f"{character!r} is in a token, but is not one")
    return Unigram(vocabulary, unknown_id)


def _fuses_unknown(file: File, kit: Kit, unknown_id: int | None) -> bool:
    """Padding and truncation do not apply, as with those of a tokenizer.json."""
    steps = [step for step in kit.processing if step.name not in ("Pad", "Truncate")]
    # Unknown tokens fuse only within a piece. None starts with one if each starts with its mark.
    stays_within = kit.model != "WordPiece" and (
        kit.fallback[:1] == ["Bytes"] or all("MergeRight" in step.fields for step in kit.split)
    )
    for step in steps:
        if step != Variant("Collapse", (unknown_id,)) or not stays_within:
            raise file.unsupported("processing", f"this {step.name} has no exact counterpart")
    return bool(steps)


def _roles(kit: Kit) -> tuple[tuple[str, int], ...]:
    ids = {special.content: special.id for special in kit.specials}
    ends = {"bos": kit.templates.get("SequenceStart"), "eos": kit.templates.get("SequenceEnd")}
    roles = {role: ids[content] for role, content in ends.items() if content in ids}
    return tuple((roles | {s.role: s.id for s in kit.specials if s.role in ROLES}).items())
