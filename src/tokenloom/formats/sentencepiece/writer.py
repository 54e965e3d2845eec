"""Write a SentencePiece .model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tokenloom import definition as d
from tokenloom.definition import TokenKind
from tokenloom.formats.conversion import Conversion
from tokenloom.formats.sentencepiece import ROLE_PIECES, ModelType
from tokenloom.formats.sentencepiece.schema import ModelField, NormalizerField, TrainerField
from tokenloom.kernels.reading.vocabularies import repeats, revise
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.writing.output import Output
from tokenloom.kernels.writing.pieces import holds_past_start, spells_alone, sums_exactly
from tokenloom.kernels.writing.records import write_pieces

_MARK = "▁"
_MAX_PIECE_BYTES = 7999
# Which pieces are the unknown one and the bytes is decided anew.
_AS_CONTROL = bytes.maketrans(
    bytes([TokenKind.UNKNOWN, TokenKind.BYTE, TokenKind.LITERAL]), bytes([TokenKind.CONTROL] * 3)
)


def write(definition: d.Definition, conversion: Conversion) -> bytes:
    model = definition.model
    if not isinstance(model, d.BPE | d.Unigram | d.WordLevel) or getattr(
        model, "byte_level", False
    ):
        raise conversion.impossible("a .model file holds only Unigram, words, or BPE by character")
    conversion.lose_template(definition)
    pieces = _pieces(definition, model.byte_fallback, conversion)
    if isinstance(model, d.BPE):
        model_type, pieces = _bpe(model, pieces, conversion)
    elif isinstance(model, d.Unigram):
        model_type = ModelType.UNIGRAM
        _check_unigram(model, pieces, conversion)
    else:
        model_type = ModelType.WORD
        if model.word_start != _MARK:
            conversion.lose("SentencePiece starts a word at each ▁, and fuses unknown words")
    normalizer = _normalizer(definition, pieces, conversion)
    decoder = next(
        (step for step in definition.decoders or () if isinstance(step, d.SentencePieceDecoder)),
        d.SentencePieceDecoder(),
    )
    trainer = _trainer_spec(definition, pieces.vocabulary)
    trainer |= {
        TrainerField.MODEL_TYPE: model_type,
        TrainerField.TREAT_WHITESPACE_AS_SUFFIX: normalizer.whitespace_as_suffix,
        TrainerField.UNK_SURFACE: decoder.unknown_surface.encode(),
    }
    specs = {
        ModelField.TRAINER_SPEC: _message(trainer),
        ModelField.NORMALIZER_SPEC: _normalizer_spec(normalizer),
    }
    if decoder.denormalizer:
        specs[ModelField.DENORMALIZER_SPEC] = _normalizer_spec(decoder.denormalizer)
    out = Output(len(pieces.vocabulary.data) + 12 * len(pieces.vocabulary))
    write_pieces(pieces, ModelField.PIECES, out)
    out.add(_message(specs))
    return bytes(out.finish())


def _pieces(definition: d.Definition, byte_fallback: bool, conversion: Conversion) -> Tokens:
    """Every id as a distinct piece of the right kind, with exactly one unknown piece."""
    pieces, unknown_id = _with_added(definition, conversion), definition.model.unknown_id
    kinds = bytearray(pieces.vocabulary.kinds)
    byte_ids = [i for byte in range(256) if (i := pieces.find(b"<0x%02X>" % byte)) is not None]
    falls_back = byte_fallback and len(byte_ids) == 256
    if byte_fallback and not falls_back:
        conversion.lose("SentencePiece's byte fallback needs all 256 byte pieces")
    for i in byte_ids if falls_back else ():
        kinds[i] = TokenKind.BYTE
    texts = {}
    for i in _unwritable(pieces, conversion):
        texts[i], kinds[i] = b"<no token %d>" % i, TokenKind.CONTROL
    if unknown_id is None:
        if not falls_back:
            conversion.lose("SentencePiece needs an unknown token, and would use it")
        unknown_id = len(kinds)
        kinds.append(TokenKind.UNKNOWN)
        is_free = pieces.find(b"<unk>") is None
        texts[unknown_id] = b"<unk>" if is_free else b"<no token %d>" % unknown_id
    kinds[unknown_id] = TokenKind.UNKNOWN
    distinct: Tokens = revise(pieces, kinds, texts)
    return distinct


def _with_added(definition: d.Definition, conversion: Conversion) -> Tokens:
    """The vocabulary, with the added tokens as control or user-defined pieces."""
    vocabulary = definition.model.vocabulary
    count = max([len(vocabulary), *(token.id + 1 for token in definition.added_tokens)])
    kinds = bytearray(vocabulary.kinds.translate(_AS_CONTROL).ljust(count, b"\0"))
    texts = {}
    for added in definition.added_tokens:
        if not added.special or added.lstrip or added.rstrip or added.single_word:
            conversion.lose("SentencePiece does not match added tokens as this tokenizer does")
        if kinds[added.id] == TokenKind.ABSENT:
            texts[added.id] = added.content.encode()
        if kinds[added.id] in (TokenKind.ABSENT, TokenKind.NORMAL):
            kinds[added.id] = TokenKind.CONTROL if added.special else TokenKind.USER_DEFINED
    pieces: Tokens = revise(Tokens(vocabulary), kinds, texts)
    pieces.require_text()
    return pieces


def _unwritable(pieces: Tokens, conversion: Conversion) -> list[int]:
    """The ids that need a stand-in for their text."""
    vocabulary = pieces.vocabulary
    found = [*vocabulary.ids_of_kind(TokenKind.ABSENT), *repeats(pieces)]
    if (empty := pieces.find(b"")) is not None:
        found.append(empty)
    if pieces.longest > _MAX_PIECE_BYTES or b"\0" in vocabulary.data:
        refused = [i for i, t in enumerate(vocabulary) if b"\0" in t or len(t) > _MAX_PIECE_BYTES]
        conversion.lose(f"SentencePiece refuses the token with id {refused[0]}: a NUL, or too long")
        found += refused
    return found


def _bpe(model: d.BPE, pieces: Tokens, conversion: Conversion) -> tuple[ModelType, Tokens]:
    if model.prefix or model.suffix or model.whole_words:
        conversion.lose("SentencePiece has no subword prefix, word suffix or whole-word look-up")
    if not model.fuse_unknown and TokenKind.BYTE not in pieces.vocabulary.kinds:
        conversion.lose("SentencePiece fuses neighbouring unknown tokens")
    if (model.merges or not model.late_fallback) and not spells_alone(pieces):
        conversion.lose("SentencePiece would merge characters that are not tokens themselves")
    if model.merges == b"":
        return ModelType.CHAR, pieces
    if model.merges is None and model.vocabulary.scores:
        return ModelType.BPE, pieces
    merges = conversion.merges(model, pieces)
    pieces = Tokens(replace(pieces.vocabulary, scores=merges.as_scores()))
    implied = d.BPE(pieces.vocabulary, late_fallback=True)
    if not merges.acts_as(conversion.merges(implied, pieces)):
        conversion.lose("no scores make SentencePiece merge as the listed merges do")
    return ModelType.BPE, pieces


def _check_unigram(model: d.Unigram, pieces: Tokens, conversion: Conversion) -> None:
    if model.dialect == "sentencepiece":
        return
    if not sums_exactly(pieces):
        conversion.lose("SentencePiece sums scores in float32, which breaks near ties differently")
    if not spells_alone(pieces):
        conversion.lose("SentencePiece scores unknown characters differently")
    kinds, byte_ids = model.vocabulary.kinds, pieces.vocabulary.ids_of_kind(TokenKind.BYTE)
    if any(i < len(kinds) and kinds[i] == TokenKind.NORMAL for i in byte_ids):
        conversion.lose("SentencePiece never matches text such as <0x41> to a byte piece")


def _normalizer(
    definition: d.Definition, pieces: Tokens, conversion: Conversion
) -> d.SentencePieceNormalizer:
    found = d.SentencePieceNormalizer(b"", (), False, False, False)
    prefix = ""
    steps = (*definition.normalizers, *definition.splitters)
    for step in steps:
        match step:
            case d.SentencePieceNormalizer() if step is steps[0]:
                found = step
            case d.Prepend(" " | "▁" as text, False) if not prefix and not found.add_dummy_prefix:
                prefix = text
            case d.Replace(" ", "▁") | d.Metaspace("▁"):
                found, prefix = replace(found, escape_whitespaces=True), prefix and _MARK
            case d.Split("▁", "merged_with_next", False):
                pass
            case d.Precompiled(charsmap):
                conversion.lose("SentencePiece applies a character map by key, not by grapheme")
                found = replace(found, charsmap=charsmap)
            case _:
                conversion.lose(f"SentencePiece has no step like {type(step).__name__}")
        if isinstance(step, d.Metaspace) and step.prepend != "never" and not prefix:
            conversion.lose("SentencePiece adds its prefix even to text that starts with a space")
            prefix = _MARK
    splits = any(isinstance(s, d.Split) or (isinstance(s, d.Metaspace) and s.split) for s in steps)
    if splits and holds_past_start(pieces, _MARK.encode()):
        conversion.lose("SentencePiece does not split text, so a token could span a ▁")
    if prefix not in ("", _MARK if found.escape_whitespaces else " "):
        conversion.lose("SentencePiece spells its prefix as it spells spaces")
    return replace(found, add_dummy_prefix=found.add_dummy_prefix or bool(prefix))


def _trainer_spec(definition: d.Definition, pieces: d.Vocabulary) -> dict[int, int | bytes]:
    unknown_id = pieces.kinds.index(TokenKind.UNKNOWN)
    spec: dict[int, int | bytes] = {
        TrainerField.VOCAB_SIZE: len(pieces),
        TrainerField.BYTE_FALLBACK: TokenKind.BYTE in pieces.kinds,
        TrainerField.UNK_ID: unknown_id,
        TrainerField.UNK_PIECE: pieces[unknown_id],
    }
    roles = dict(definition.roles)
    for role, (piece_field, _) in ROLE_PIECES.items():
        spec[TrainerField[f"{role.upper()}_ID"]] = roles.get(role, -1)
        if role in roles:
            spec[piece_field] = pieces[roles[role]]
    return spec


def _normalizer_spec(step: d.SentencePieceNormalizer) -> bytes:
    return _message(
        {
            NormalizerField.PRECOMPILED_CHARSMAP: step.charsmap,
            NormalizerField.ADD_DUMMY_PREFIX: step.add_dummy_prefix,
            NormalizerField.REMOVE_EXTRA_WHITESPACES: step.remove_extra_whitespaces,
            NormalizerField.ESCAPE_WHITESPACES: step.escape_whitespaces,
        }
    )


def _message(fields: Mapping[Any, int | bytes]) -> bytes:
    return b"".join(_field(number, fields[number]) for number in sorted(fields))


def _field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, bytes):
        return _varint(number << 3 | 2) + _varint(len(value)) + value
    return _varint(number << 3) + _varint(value % (1 << 64))


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
