"""Write SentencePiece's named character maps, for BPEmb's .vocab files and for training."""

import zlib
from pathlib import Path

import sentencepiece
from sentencepiece import sentencepiece_model_pb2

PACKAGE = Path(__file__).parent.parent / "src/tokenloom"

for name in ("nmt_nfkc", "nfkc", "nmt_nfkc_cf", "nfkc_cf"):
    serialized = sentencepiece.SentencePieceNormalizer(rule_name=name).serialized_normalizer_spec()
    spec = sentencepiece_model_pb2.NormalizerSpec.FromString(serialized)
    folder = PACKAGE / ("formats" if name == "nmt_nfkc" else "compat/sentencepiece/rules")
    (folder / f"{name}.bin").write_bytes(zlib.compress(spec.precompiled_charsmap, 9))
