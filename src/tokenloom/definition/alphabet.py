"""GPT-2's byte alphabet: one printable character for each byte."""

_PRINTABLE = frozenset([*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)])
_STAND_INS = iter(range(0x100, 0x200))

BYTE_ALPHABET = "".join(chr(b if b in _PRINTABLE else next(_STAND_INS)) for b in range(256))
_BYTE_OF = {character: byte for byte, character in enumerate(BYTE_ALPHABET)}
BYTE_BY_CODE = [_BYTE_OF.get(chr(code), -1) for code in range(0x200)]
"""The inverse as the kernels hold it: each code point's byte, or -1."""


def spell_bytes(token: bytes) -> str:
    """`b" a"` is `"Ġa"`."""
    return token.decode("latin-1").translate(BYTE_ALPHABET)


def read_bytes(piece: str) -> bytes | None:
    """The inverse of `spell_bytes`, or None if a character is outside the alphabet."""
    try:
        return bytes(map(_BYTE_OF.__getitem__, piece))
    except KeyError:
        return None
