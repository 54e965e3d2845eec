"""The messages that `return_type="proto"` gives. Their wire format is sentencepiece's."""

from typing import Any

from tokenloom.errors import MissingExtraError

try:
    from google.protobuf import (  # type: ignore[import-untyped]
        descriptor_pb2,
        descriptor_pool,
        message_factory,
    )
except ImportError:
    raise MissingExtraError("protos need protobuf: pip install protobuf") from None

_Field = descriptor_pb2.FieldDescriptorProto


def _add_fields(message: Any, **types: str) -> Any:
    """Numbered from 1. A type that starts with a dot is a repeated message."""
    for number, (name, kind) in enumerate(types.items(), 1):
        field = message.field.add(name=name, number=number, label=_Field.LABEL_OPTIONAL)
        if kind.startswith("."):
            field.label, field.type_name = _Field.LABEL_REPEATED, f".sentencepiece{kind}"
        else:
            field.type = _Field.Type.Value(f"TYPE_{kind.upper()}")
    return message


def _build() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="sentencepiece.proto", package="sentencepiece")
    text = file.message_type.add(name="SentencePieceText")
    piece = text.nested_type.add(name="SentencePiece")
    _add_fields(piece, piece="string", id="uint32", surface="string", begin="uint32", end="uint32")
    _add_fields(text, text="string", pieces=".SentencePieceText.SentencePiece", score="float")
    _add_fields(file.message_type.add(name="NBestSentencePieceText"), nbests=".SentencePieceText")
    classes = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    for message in classes.values():
        message.__module__ = __name__  # for pickle
    return classes


_CLASSES = _build()
SentencePieceText = _CLASSES["sentencepiece.SentencePieceText"]
NBestSentencePieceText = _CLASSES["sentencepiece.NBestSentencePieceText"]
