"""A tokenizer before training: its whole pipeline, and a vocabulary of only the reserved tokens."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from tokenloom.definition import (
    BPE,
    AddedToken,
    BertNormalizer,
    ByteFallback,
    ByteLevelDecoder,
    Definition,
    Fuse,
    Lowercase,
    Metaspace,
    Model,
    Normalizer,
    Punctuation,
    Regex,
    Replace,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Slot,
    Split,
    StripAccents,
    TokenKind,
    UnicodeForm,
    Unigram,
    Vocabulary,
    Whitespace,
    WhitespaceSplit,
    WordLevel,
    WordPiece,
    WordPieceDecoder,
)
from tokenloom.errors import ArgumentError
from tokenloom.training.growing import is_sentencepiece

Algorithm = Literal["bpe", "unigram", "wordpiece", "wordlevel"]

# It means the same to tokenizers and to tiktoken. Marks stay with their letters.
DEFAULT_PATTERN = Regex(
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
BYTE_TOKENS = [b"<0x%02X>" % byte for byte in range(256)]
# tokenizers lets text match any entry of a Unigram vocabulary. With this score it never pays.
_RESERVED_SCORE = -1000.0

_NORMALIZERS: dict[str, Normalizer] = {
    "nfc": UnicodeForm("NFC"),
    "nfd": UnicodeForm("NFD"),
    "nfkc": UnicodeForm("NFKC"),
    "nfkd": UnicodeForm("NFKD"),
    "lowercase": Lowercase(),
    "strip_accents": StripAccents(),
}
_ROLES = {
    "bos": ("<s>", "<bos>"),
    "eos": ("</s>", "<eos>", "<|endoftext|>"),
    "unk": ("<unk>", "[UNK]"),
    "pad": ("<pad>", "[PAD]"),
    "sep": ("[SEP]",),
    "cls": ("[CLS]",),
    "mask": ("<mask>", "[MASK]"),
}
_EMPTY = Vocabulary.from_tokens([])


class _Entry(NamedTuple):
    token: bytes
    kind: int


def new_draft(
    algorithm: str,
    special_tokens: list[str],
    pattern: Regex | None,
    normalization: Iterable[str | Normalizer],
    byte_level: bool | None,
    byte_fallback: bool | None,
) -> Definition:
    if algorithm not in get_args(Algorithm):
        names = ", ".join(get_args(Algorithm))
        raise ArgumentError(f"the algorithm must be one of {names}, not {algorithm!r}")
    byte_level = algorithm == "bpe" if byte_level is None else byte_level
    may_fall_back = algorithm in ("bpe", "unigram") and not byte_level
    if byte_level and algorithm != "bpe":
        raise ArgumentError("only BPE can be byte_level; Unigram has byte_fallback")
    if byte_fallback and not may_fall_back:
        raise ArgumentError("byte_fallback is for Unigram, and for BPE with byte_level=False")
    if byte_level:
        split = Split(pattern or DEFAULT_PATTERN)
        draft = Definition(BPE(_EMPTY, b"", True), (), (split,), decoders=(ByteLevelDecoder(),))
    elif may_fall_back:
        draft = _by_character(algorithm, pattern, byte_fallback is not False)
    else:
        draft = _by_word(algorithm, pattern)
    draft = replace(draft, normalizers=(*map(_normalizer, normalization), *draft.normalizers))
    return _reserve(draft, special_tokens)


def _normalizer(step: str | Normalizer) -> Normalizer:
    found = _NORMALIZERS.get(step.lower()) if isinstance(step, str) else step
    if not isinstance(found, Normalizer):
        raise ArgumentError(f"normalization takes {', '.join(_NORMALIZERS)}, not {step!r}")
    return found


def _by_character(algorithm: str, pattern: Regex | None, byte_fallback: bool) -> Definition:
    """No space is added or dropped. SentencePiece's form, unless there is a pattern to apply."""
    model: Model
    if algorithm == "unigram":
        model = Unigram(_EMPTY, None, byte_fallback, "tokenizers" if pattern else "sentencepiece")
    elif pattern:
        model = BPE(_EMPTY, b"", fuse_unknown=True, byte_fallback=byte_fallback)
    else:
        model = BPE(_EMPTY, fuse_unknown=True, byte_fallback=byte_fallback, late_fallback=True)
    if pattern:
        splitters = (Split(pattern), Metaspace(prepend="never", split=False))
        return Definition(
            model, (), splitters, decoders=(Replace("▁", " "), ByteFallback(), Fuse())
        )
    normalizer = SentencePieceNormalizer(add_dummy_prefix=False, remove_extra_whitespaces=False)
    return Definition(model, (normalizer,), decoders=(SentencePieceDecoder(False, False),))


def _by_word(algorithm: str, pattern: Regex | None) -> Definition:
    matches = (Split(pattern, "removed", invert=True),) if pattern else None
    if algorithm == "wordlevel":
        return Definition(WordLevel(_EMPTY), (), matches or (Whitespace(),))
    return Definition(
        WordPiece(_EMPTY),
        (BertNormalizer(strip_accents=False, lowercase=False),),
        matches or (WhitespaceSplit(), Punctuation()),
        decoders=(WordPieceDecoder(),),
    )


def _reserve(draft: Definition, special_tokens: list[str]) -> Definition:
    """The unknown token if none is among the special tokens, then those, then the byte tokens."""
    model = draft.model
    unknown = next((text for text in special_tokens if text in _ROLES["unk"]), None)
    if isinstance(model, BPE) and model.byte_level:
        unknown = None
    elif unknown is None:
        unknown = "<unk>" if isinstance(model, BPE | Unigram) else "[UNK]"
        special_tokens = [unknown, *special_tokens]
    entries = [_entry(model, text, special=True) for text in special_tokens]
    added = [AddedToken(text, i, special=True) for i, text in enumerate(special_tokens)]
    unknown_id = None if unknown is None else special_tokens.index(unknown)
    if unknown_id is not None and is_sentencepiece(model):
        entries[unknown_id] = _Entry(entries[unknown_id].token, TokenKind.UNKNOWN)
        del added[unknown_id]
    if getattr(model, "byte_fallback", False):
        kind = TokenKind.BYTE if is_sentencepiece(model) else TokenKind.NORMAL
        entries += [_Entry(token, kind) for token in BYTE_TOKENS]
    roles = {
        role: i
        for role, names in _ROLES.items()
        for i, t in enumerate(special_tokens)
        if t in names
    }
    return replace(
        draft,
        model=_with_entries(model, entries, unknown_id),
        added_tokens=tuple(added),
        roles=tuple(roles.items()),
    )


def draft_like(old: Definition, special_tokens: list[str]) -> Definition:
    """The old pipeline, with the tokens that it refers to numbered from 0 in their old order."""
    model, vocabulary, template = old.model, old.model.vocabulary, old.template
    added = {token.id: token for token in old.added_tokens}
    slots = [slot.content for slot in template.single + template.pair]
    kept = {*added, *dict(old.roles).values(), *(slot for slot in slots if isinstance(slot, int))}
    kept.update([] if model.unknown_id is None else [model.unknown_id])
    for kind in (TokenKind.CONTROL, TokenKind.USER_DEFINED, TokenKind.BYTE):
        kept.update(vocabulary.ids_of_kind(kind))
    if getattr(model, "byte_fallback", False):
        byte_tokens = set(BYTE_TOKENS)
        kept.update(i for i, token in enumerate(vocabulary) if token in byte_tokens)
    ids = {old_id: new_id for new_id, old_id in enumerate(sorted(kept))}
    entries = [
        _Entry(vocabulary[i], vocabulary.kinds[i])
        if i < len(vocabulary) and vocabulary.kinds[i]
        else _entry(model, added[i].content if i in added else "", i in added and added[i].special)
        for i in ids
    ]
    tokens = [replace(token, id=ids[token.id]) for token in old.added_tokens]
    known = {token.content for token in tokens} | {
        e.token.decode(errors="replace") for e in entries
    }
    for text in special_tokens:
        if text not in known:
            tokens.append(AddedToken(text, len(entries), special=True))
            entries.append(_entry(model, text, special=True))

    def renumbered(slots: tuple[Slot, ...]) -> tuple[Slot, ...]:
        return tuple(
            replace(slot, content=ids[slot.content]) if isinstance(slot.content, int) else slot
            for slot in slots
        )

    unknown_id = None if model.unknown_id is None else ids[model.unknown_id]
    return replace(
        old,
        model=_with_entries(model, entries, unknown_id),
        added_tokens=tuple(tokens),
        template=replace(
            template, single=renumbered(template.single), pair=renumbered(template.pair)
        ),
        roles=tuple((role, ids[token_id]) for role, token_id in old.roles),
    )


def _entry(model: Model, text: str, special: bool) -> _Entry:
    """The vocabulary's entry for an added token. A byte-level model leaves it a gap."""
    if not text or (isinstance(model, BPE) and model.byte_level):
        return _Entry(b"", TokenKind.ABSENT)
    return _Entry(
        text.encode(),
        TokenKind.CONTROL if special and is_sentencepiece(model) else TokenKind.NORMAL,
    )


def _with_entries(model: Model, entries: list[_Entry], unknown_id: int | None) -> Model:
    score = _RESERVED_SCORE if isinstance(model, Unigram) else 0.0
    scored = isinstance(model, Unigram) or is_sentencepiece(model) or model.vocabulary.scores
    vocabulary = Vocabulary.from_tokens(
        [entry.token for entry in entries],
        kinds=[entry.kind for entry in entries],
        scores=[score] * len(entries) if scored else (),
    )
    if isinstance(model, BPE) and model.merges is not None:
        model = replace(model, merges=b"")
    return replace(model, vocabulary=vocabulary, unknown_id=unknown_id)
