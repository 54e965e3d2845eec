"""SentencePiece's normalization rules, by name and with its offsets."""

import zlib
from importlib.resources import files
from itertools import accumulate
from typing import Any

from tokenloom.compat.sentencepiece.conventions import StatusError
from tokenloom.definition import SentencePieceNormalizer
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.errors import ArgumentTypeError, TextError
from tokenloom.kernels.normalizers.step import normalize, normalize_with_origins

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


def as_text(text: str | bytes) -> str:
    if isinstance(text, str):
        return text
    if not isinstance(text, bytes | bytearray):
        raise ArgumentTypeError(f"expected str or bytes, not {type(text).__name__}")
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        raise TextError(f"not UTF-8 at byte offset {error.start}: {error.reason}") from None


def characters_before(text: bytes) -> list[int]:
    """For each byte offset, the end included."""
    return list(accumulate((byte & 0xC0 != 0x80 for byte in text), initial=0))


class Rules:
    def __init__(self, step: SentencePieceNormalizer) -> None:
        self._rewriters = build_rewriters([step])

    def trace(self, text: str) -> tuple[bytes, list[int]]:
        """The normalized text and, for each of its byte offsets, the one in `text`."""
        normalized, origins = normalize_with_origins(self._rewriters, text)
        end = [origins[-1][1] if origins else 0]
        return normalized.encode(), [start for start, _ in origins] + end

    def normalize_text(self, text: str) -> str:
        return normalize(self._rewriters, text)

    def normalize(self, given: Any, with_offsets: bool | None = None) -> Any:
        """`str` gives `str` and offsets in characters, and `bytes` gives bytes."""
        if isinstance(given, list):
            return [self.normalize(item, with_offsets) for item in given]
        text = as_text(given)
        if not with_offsets:
            result = self.normalize_text(text)
            return result if text is given else result.encode()
        normalized, offsets = self.trace(text)
        if text is not given:
            return normalized, offsets if normalized else []
        before = characters_before(text.encode())
        starts = zip(offsets, normalized + b" ", strict=False)
        return normalized.decode(), [before[at] for at, byte in starts if byte & 0xC0 != 0x80]
