"""The base of the model kernels."""

from collections.abc import Iterable

import cython
from cython import size_t
from cython.cimports.tokenloom.kernels.base import (
    OK,
    UNSPELLABLE,
    Piece,
    Pieces,
    Status,
    Text,
    U32s,
    u32,
)
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.tokens import Tokens


@cython.cclass
class Model:
    """Turns pieces into ids. No text matches a token in `hidden`."""

    def __init__(self, tokens: Tokens, hidden: Iterable[int]) -> None:
        self.ends_used = 0
        self.tokens = tokens
        flags = bytearray(tokens.table.count)
        for token in hidden:
            if 0 <= token < len(flags):
                flags[token] = 1
        self.hidden = bytes(flags)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        return UNSPELLABLE

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_many(
        self, text: Text, pieces: Pieces, count: size_t, ends: U32s, run: ModelRunRef
    ) -> Status:
        i: size_t
        for i in range(count):
            run.score = 0
            status: Status = self.encode(text, pieces[i].start, pieces[i].end, run)
            if status:
                return status
            ends[i] = run.ids.size // 4
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def takes_run(self, text: Text, piece: Piece) -> cython.bint:
        return False
