"""SentencePiece's .model: a protobuf of pieces, and of trainer and normalizer settings."""

from dataclasses import dataclass, replace
from enum import IntEnum

from tokenloom.definition import (
    BPE,
    AddedToken,
    Definition,
    Model,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    TokenKind,
    Unigram,
    Vocabulary,
    WordLevel,
)
from tokenloom.formats.file import File, Options
from tokenloom.formats.pieces import index_text
from tokenloom.formats.sentencepiece.schema import ModelField, NormalizerField, TrainerField
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.protobuf import read_fields, read_pieces
from tokenloom.kernels.reading.vocabularies import repeats
from tokenloom.kernels.tokens import Tokens

NAME = "SentencePiece"
OPTIONS = ()

ROLE_PIECES = {
    "bos": (TrainerField.BOS_PIECE, "<s>"),
    "eos": (TrainerField.EOS_PIECE, "</s>"),
    "pad": (TrainerField.PAD_PIECE, "<pad>"),
}


class ModelType(IntEnum):
    UNIGRAM = 1
    BPE = 2
    WORD = 3
    CHAR = 4


def assemble(
    vocabulary: Vocabulary,
    model_type: ModelType,
    normalizer: SentencePieceNormalizer,
    *,
    byte_fallback: bool = False,
    roles: tuple[tuple[str, int], ...] = (),
) -> Definition:
    """What SentencePiece makes of UTF-8 pieces that have kinds and scores."""
    protected = (vocabulary[i].decode() for i in vocabulary.ids_of_kind(TokenKind.USER_DEFINED))
    controls = vocabulary.ids_of_kind(TokenKind.CONTROL)
    return Definition(
        _model(vocabulary, model_type, byte_fallback),
        normalizers=(replace(normalizer, protected=tuple(protected)),),
        added_tokens=tuple(AddedToken(vocabulary[i].decode(), i, special=True) for i in controls),
        decoders=(
            SentencePieceDecoder(normalizer.add_dummy_prefix, normalizer.remove_extra_whitespaces),
        ),
        roles=roles,
    )


def _model(vocabulary: Vocabulary, model_type: ModelType, byte_fallback: bool) -> Model:
    unknown_id = next(vocabulary.ids_of_kind(TokenKind.UNKNOWN), None)
    if model_type == ModelType.UNIGRAM:
        return Unigram(vocabulary, unknown_id, byte_fallback, "sentencepiece")
    if model_type == ModelType.WORD:
        return WordLevel(vocabulary, unknown_id, "▁", byte_fallback)
    return BPE(
        vocabulary,
        merges=None if model_type == ModelType.BPE else b"",
        unknown_id=unknown_id,
        fuse_unknown=True,
        byte_fallback=byte_fallback,
        late_fallback=True,
    )


@dataclass(frozen=True)
class _Spec:
    """A message of settings. As in protobuf, a field of the wrong wire type counts as absent."""

    file: File
    name: str
    fields: dict[int, int | bytes]

    def number(self, field: IntEnum, default: int) -> int:
        value = self.fields.get(field)
        return value if isinstance(value, int) else default

    def data(self, field: IntEnum) -> bytes:
        value = self.fields.get(field)
        return value if isinstance(value, bytes) else b""

    def text(self, field: IntEnum, default: str) -> str:
        try:
            return self.data(field).decode() if field in self.fields else default
        except UnicodeDecodeError:
            raise self.file.malformed(f"{self.name}.{field.name.lower()}", "not UTF-8") from None


def recognises(file: File) -> bool:
    """The file opens with a piece, which opens with its text, and is not text itself."""
    head = file.head
    text_at = 2 if head[1:2] < b"\x80" else 3
    return head[text_at : text_at + 1] == b"\n" and any(tag in head for tag in b"\x15\x18")


def read(file: File, options: Options) -> Definition:
    try:
        vocabulary = read_pieces(file.data, ModelField.PIECES)
        fields = read_fields(file.data, ModelField.PIECES)
        trainer, normalizer, denormalizer = (
            _spec(file, fields, field)
            for field in (
                ModelField.TRAINER_SPEC,
                ModelField.NORMALIZER_SPEC,
                ModelField.DENORMALIZER_SPEC,
            )
        )
    except EntryError as error:
        raise file.malformed("", error.args[1]) from None
    # The settings come last, and a file that is cut between two pieces is valid protobuf.
    if not fields:
        raise file.malformed("trainer_spec", "the field is missing: the file is truncated")
    tokens = index_text(file, "pieces", vocabulary)
    byte_fallback = bool(trainer.number(TrainerField.BYTE_FALLBACK, 0))
    _check_pieces(file, tokens, byte_fallback)
    model_type = trainer.number(TrainerField.MODEL_TYPE, ModelType.UNIGRAM)
    if model_type not in list(ModelType):
        raise file.unsupported("trainer_spec.model_type", f"{model_type} is not a known type")
    as_suffix = bool(trainer.number(TrainerField.TREAT_WHITESPACE_AS_SUFFIX, 0))
    step = replace(_normalizer(normalizer), whitespace_as_suffix=as_suffix)
    definition = assemble(
        vocabulary,
        ModelType(model_type),
        step,
        byte_fallback=byte_fallback,
        roles=_roles(trainer, tokens),
    )
    restoring = _normalizer(denormalizer)
    decoder = SentencePieceDecoder(
        step.add_dummy_prefix,
        step.remove_extra_whitespaces,
        trainer.text(TrainerField.UNK_SURFACE, SentencePieceDecoder.unknown_surface),
        restoring if restoring.charsmap else None,
    )
    return replace(definition, decoders=(decoder,))


def _spec(file: File, fields: list[tuple[int, int | bytes]], field: ModelField) -> _Spec:
    parts = [value for number, value in fields if number == field and isinstance(value, bytes)]
    return _Spec(file, field.name.lower(), dict(read_fields(b"".join(parts))))


def _normalizer(spec: _Spec) -> SentencePieceNormalizer:
    return SentencePieceNormalizer(
        charsmap=spec.data(NormalizerField.PRECOMPILED_CHARSMAP),
        add_dummy_prefix=bool(spec.number(NormalizerField.ADD_DUMMY_PREFIX, 1)),
        remove_extra_whitespaces=bool(spec.number(NormalizerField.REMOVE_EXTRA_WHITESPACES, 1)),
        escape_whitespaces=bool(spec.number(NormalizerField.ESCAPE_WHITESPACES, 1)),
    )


def _check_pieces(file: File, tokens: Tokens, byte_fallback: bool) -> None:
    vocabulary: Vocabulary = tokens.vocabulary
    if repeated := repeats(tokens):
        raise file.malformed("pieces", f"{vocabulary[repeated[0]].decode()!r} is listed twice")
    if (count := vocabulary.kinds.count(TokenKind.UNKNOWN)) != 1:
        raise file.malformed("pieces", f"expected one unknown piece, found {count}")
    byte_pieces = {vocabulary[i] for i in vocabulary.ids_of_kind(TokenKind.BYTE)}
    if byte_pieces != {b"<0x%02X>" % byte for byte in range(256 * byte_fallback)}:
        raise file.malformed(
            "pieces", "there must be all 256 byte pieces with byte_fallback, and none without"
        )


def _roles(trainer: _Spec, tokens: Tokens) -> tuple[tuple[str, int], ...]:
    kinds = tokens.vocabulary.kinds
    roles = [("unk", kinds.index(TokenKind.UNKNOWN))]
    for role, (field, default) in ROLE_PIECES.items():
        token_id = tokens.find(trainer.data(field) or default.encode())
        if token_id is not None and kinds[token_id] == TokenKind.CONTROL:
            roles.append((role, token_id))
    return tuple(roles)
