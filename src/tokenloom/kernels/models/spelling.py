"""What a model may spell text with."""

import cython
from cython import size_t
from cython.cimports.tokenloom.kernels.base import NO_TOKEN, Text, U8s
from cython.cimports.tokenloom.kernels.models.model import Model
from cython.cimports.tokenloom.kernels.tokens import ABSENT, NORMAL, USER_DEFINED, Tokens

from tokenloom.errors import DefinitionError


def matchable(model: Model) -> bytes:
    """A byte for each id: 1 if text can match it."""
    mask: bytearray = bytearray(model.tokens.table.count)
    flags: U8s = mask
    kinds: Text = model.tokens.table.kinds
    hidden: Text = model.hidden
    token: size_t
    for token in range(model.tokens.table.count):
        flags[token] = kinds[token] in (NORMAL, USER_DEFINED) and not hidden[token]
    return bytes(mask)


def fallback_ids(tokens: Tokens, enabled: bool) -> list[int]:
    """The id of `<0xHH>` for each byte, or NO_TOKEN."""
    found = [tokens.find(b"<0x%02X>" % byte) if enabled else None for byte in range(256)]
    return [NO_TOKEN if token is None else token for token in found]


def checked_unknown_id(tokens: Tokens, unknown_id: int | None) -> int:
    """The id, or NO_TOKEN for None."""
    if unknown_id is None:
        return cython.cast(cython.int, NO_TOKEN)
    if not 0 <= unknown_id < tokens.table.count or tokens.table.kinds[unknown_id] == ABSENT:
        raise DefinitionError(f"the unknown token's id, {unknown_id}, is not in the vocabulary")
    return unknown_id
