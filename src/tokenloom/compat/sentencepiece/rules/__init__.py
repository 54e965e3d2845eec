"""SentencePiece's normalization rules."""

import zlib
from importlib.resources import files

from tokenloom.definition import SentencePieceNormalizer
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.kernels.calls.sentencepiece.errors import StatusError
from tokenloom.kernels.calls.sentencepiece.normalizer import Normalizer

# The package that holds each rule's character map.
_HOMES = {"nmt_nfkc": "tokenloom.formats"} | dict.fromkeys(
    ("nfkc", "nmt_nfkc_cf", "nfkc_cf"), __name__
)


def charsmap_named(name: str) -> bytes:
    if name == "identity":
        return b""
    if name not in _HOMES:
        raise StatusError(f"the rule name must be identity, {', '.join(_HOMES)}, not {name!r}")
    return zlib.decompress((files(_HOMES[name]) / f"{name}.bin").read_bytes())


def build_normalizer(step: SentencePieceNormalizer) -> Normalizer:
    return Normalizer(build_rewriters([step]))
