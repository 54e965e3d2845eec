"""The forms that `return_type` names."""

from typing import Any

from tokenloom.compat.sentencepiece.model import Model, Spelled
from tokenloom.compat.sentencepiece.rules import characters_before
from tokenloom.definition import TokenKind
from tokenloom.errors import ArgumentError

PROTOS = ("proto", "serialized_proto")
SPELLED = (*PROTOS, "offset_mapping")
_TYPES = (int, str, bytes, "numpy", *SPELLED)


def resolve_type(return_type: Any, out_type: Any, default: Any, return_bytes: Any = None) -> Any:
    if return_type is not None and out_type is not None:
        raise ArgumentError("give return_type or its older name out_type, not both")
    wanted = return_type or out_type or default
    if wanted not in _TYPES:
        raise ArgumentError(f"return_type must be one of {_TYPES}, not {wanted!r}")
    if return_bytes is not None and wanted != "offset_mapping":
        raise ArgumentError("return_bytes goes only with return_type='offset_mapping'")
    return wanted


def as_array(ids: Any) -> Any:
    """Read-only, as sentencepiece's are."""
    import numpy as np

    return np.frombuffer(np.asarray(ids, np.int32).tobytes(), np.int32)


def as_mapping(spelled: Spelled, in_bytes: bool) -> dict[str, Any]:
    pieces = list(map(str.encode, spelled.pieces)) if in_bytes else spelled.pieces
    spans = spelled.spans
    if not in_bytes and not spelled.text.isascii():
        before = characters_before(spelled.text)
        spans = [(before[start], before[end]) for start, end in spans]
    return {"ids": spelled.ids, "pieces": pieces, "offsets": spans}


def as_proto(spelled: Spelled, wanted: str, model: Model, *, decoded: bool = False) -> Any:
    from tokenloom.compat.sentencepiece.sentencepiece_pb2 import SentencePieceText

    text, ids = spelled.text, spelled.ids
    message = SentencePieceText(
        text=model.denormalize(text) if decoded else text, score=spelled.score
    )
    add, kinds = message.pieces.add, model.vocabulary.kinds
    for token, piece, (start, end), follows in zip(
        ids, spelled.pieces, spelled.spans, _continued(spelled, kinds), strict=True
    ):
        surface = None if follows and not decoded else text[start:end]
        add(piece=piece, id=token, surface=surface, begin=start, end=end)
    return message if wanted == "proto" else message.SerializeToString()


def as_nbest_proto(rows: list[Spelled], wanted: str, model: Model) -> Any:
    from tokenloom.compat.sentencepiece.sentencepiece_pb2 import NBestSentencePieceText

    message = NBestSentencePieceText(nbests=[as_proto(row, "proto", model) for row in rows])
    return message if wanted == "proto" else message.SerializeToString()


def _continued(spelled: Spelled, kinds: bytes) -> list[bool]:
    """For each token, whether it is a byte that does not end its character."""
    continues = [
        kinds[token] == TokenKind.BYTE and piece[3] in "89AB"
        for token, piece in zip(spelled.ids, spelled.pieces, strict=True)
    ]
    return [*continues, False][1:]
