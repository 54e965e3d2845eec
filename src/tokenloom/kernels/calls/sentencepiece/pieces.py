"""The ids of many pieces, found a block at a time so that the waits for memory overlap."""

from typing import Any

import cython
from cython import Py_ssize_t, address, cast
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    Buffer,
    BufferRef,
    Text,
    U8s,
    U32s,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.calls.sentencepiece.normalizer import as_text
from cython.cimports.tokenloom.kernels.calls.sentencepiece.pieces import BLOCK, Starts
from cython.cimports.tokenloom.kernels.decoding.names import Names
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.tokens import TokenTableRef, expect_token, find_token
from cython.cimports.tokenloom.kernels.utf8 import write_char


@cython.cfunc
def ids_of_pieces(names: Names, pieces: Any, missing: u32) -> list:  # type: ignore[type-arg]
    held: tuple[Any, ...] = tuple(pieces)
    table: TokenTableRef = address(names.tokens.table)
    text: Buffer = Buffer(cython.NULL, 0, 0)
    ids: Buffer = Buffer(cython.NULL, 0, 0)
    starts = cython.declare(Starts)
    first: Py_ssize_t = 0
    i: Py_ssize_t
    try:
        if not reserve(address(ids), 4 * len(held)):
            raise MemoryError
        while first < len(held):
            count: Py_ssize_t = min(len(held) - first, BLOCK)
            starts[0] = text.size = 0
            for i in range(count):
                piece = held[first + i]
                _add(address(text), piece if type(piece) is str else as_text(piece))
                starts[i + 1] = text.size
            for i in range(count):
                expect_token(table, text.data + starts[i], starts[i + 1] - starts[i])
            for i in range(count):
                token: u32 = find_token(table, text.data + starts[i], starts[i + 1] - starts[i])
                if token == NO_TOKEN and missing == NO_TOKEN:
                    return None
                cast(U32s, ids.data)[first + i] = missing if token == NO_TOKEN else token
            first += count
        return list_of_ids(cast(Text, ids.data), len(held), 4)
    finally:
        release(address(text))
        release(address(ids))


@cython.cfunc
@cython.inline
def _add(text: BufferRef, piece: str) -> cython.int:
    if not reserve(text, 4 * len(piece)):
        raise MemoryError
    at: U8s = text.data + text.size
    character: cython.Py_UCS4
    for character in piece:
        at += write_char(at, cast(u32, character))
    text.size = at - text.data
    return 0
