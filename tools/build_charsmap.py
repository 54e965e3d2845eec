"""Write SentencePiece's default character map, which BPEmb's .vocab files leave out."""

import zlib
from pathlib import Path

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

TARGET = Path(__file__).parent.parent / "src/tokenloom/formats/nmt_nfkc.bin"

normalizer = sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc")
spec = sentencepiece_model_pb2.NormalizerSpec.FromString(normalizer.serialized_normalizer_spec())
TARGET.write_bytes(zlib.compress(spec.precompiled_charsmap, 9))
