"""Random SentencePiece models, of every type and with every option."""

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto, TrainerSpec

from support.origins import SentencePieceOrigin
from support.samples import parts

Piece = ModelProto.SentencePiece


def sentencepiece_model(random, model_type):
    atoms = parts.alphabet(random)
    proto = empty_model(random, model_type)
    normalize = sentencepiece.SentencePieceProcessor(
        model_proto=proto.SerializeToString()
    ).normalize
    words = [normalize(parts.text(random, atoms, 8)) for _ in range(20)]
    if random.random() < 0.6:  # as in most real models, no piece spans two words
        suffix = proto.trainer_spec.treat_whitespace_as_suffix
        words = "\0".join(words).replace("▁", "▁\0" if suffix else "\0▁").split("\0")

    pieces = parts.some(random, dict.fromkeys("".join(words)), random.choice([1, 1, 0.8]))
    if model_type == "BPE":
        pieces += [left + right for left, right in parts.learn_merges(random, words)]
    else:
        pieces += parts.substrings(random, words) + words[: 20 * (model_type == "WORD")]
    kinds = [Piece.NORMAL] * 12 + parts.some(random, [Piece.USER_DEFINED, Piece.UNUSED], 0.3)
    kind_of = {piece: random.choice(kinds) for piece in pieces}
    for piece in parts.some(random, [parts.text(random, atoms, 2), "<m>", "▁▁"], 0.15):
        kind_of[piece] = Piece.USER_DEFINED
        atoms.append(piece)

    score, taken = parts.scorer(random), {each.piece for each in proto.pieces}
    for piece, kind in kind_of.items():
        if piece and piece not in taken and "\0" not in piece:
            proto.pieces.add(piece=piece, type=kind, score=score())
    content = proto.SerializeToString()
    return parts.Sample(content, SentencePieceOrigin(content), atoms)


def empty_model(random, model_type):
    proto = ModelProto()
    trainer, normalizer = proto.trainer_spec, proto.normalizer_spec
    trainer.model_type = TrainerSpec.ModelType.Value(model_type)
    trainer.byte_fallback = random.random() < 0.4
    trainer.treat_whitespace_as_suffix = random.random() < 0.2
    normalizer.add_dummy_prefix = random.random() < 0.7
    normalizer.remove_extra_whitespaces = random.random() < 0.5
    normalizer.escape_whitespaces = random.random() < 0.9
    if random.random() < 0.5:
        normalizer.precompiled_charsmap = random.choice(parts.charsmaps())

    first = [("<unk>", Piece.UNKNOWN), ("<s>", Piece.CONTROL), ("~", Piece.NORMAL)]
    for piece, kind in random.sample(first, len(first)):
        proto.pieces.add(piece=piece, type=kind)
    for byte in range(256 * trainer.byte_fallback):
        proto.pieces.add(piece=f"<0x{byte:02X}>", type=Piece.BYTE)
    return proto
