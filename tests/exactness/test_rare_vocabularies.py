"""The smallest forms of differences that the random tests have found."""

import json

import pytest
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec
from support.comparing import assert_same_ids
from support.origins import SentencePieceOrigin
from support.samples.parts import Sample

import tokenloom

Piece = ModelProto.SentencePiece


@pytest.mark.parametrize("model_type", [TrainerSpec.BPE, TrainerSpec.CHAR])
@pytest.mark.parametrize("kind", [Piece.UNUSED, Piece.USER_DEFINED])
def test_a_single_character_that_is_not_a_normal_piece(model_type, kind):
    proto = ModelProto(
        trainer_spec={"model_type": model_type}, normalizer_spec={"name": "identity"}
    )
    proto.pieces.add(piece="<unk>", type=Piece.UNKNOWN)
    proto.pieces.add(piece="g", type=kind)
    for piece in "▁", "a", "ag", "▁g":
        proto.pieces.add(piece=piece)
    content = proto.SerializeToString()
    sample = Sample(content, SentencePieceOrigin(content), [])
    assert assert_same_ids(sample.load(), sample.origin, ["g", "ag", "gg", "Xgg", "aggX", "g g"])


def test_an_added_token_that_normalizes_to_nothing_is_refused():
    flags = dict.fromkeys(["special", "lstrip", "rstrip", "single_word"], False)
    file = {
        "version": "1.0",
        "normalizer": {"type": "Strip", "strip_left": True, "strip_right": True},
        "added_tokens": [{"id": 1, "content": "  ", "normalized": True, **flags}],
        "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []},
    }
    with pytest.raises(tokenloom.FormatError, match="leaves nothing of the added token '  '"):
        Sample(json.dumps(file).encode(), None, []).load().encode("a")
