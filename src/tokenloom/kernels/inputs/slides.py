"""Offsets in a piece from which a byte-level model has dropped bytes.

tokenizers adds up the sizes of what is kept, so the offsets slide back. It counts in the byte
alphabet, where a printable ASCII byte takes one byte and any other takes two.
"""

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import Spans, Text, U32s, u32
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.tokens import TokenTableRef, token_text


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def slide(table: TokenTableRef, text: Text, start: u32, run: ModelRunRef) -> cython.void:
    at: u32 = 0
    ahead: cython.int = 0  # how far past `text[at]` the tokens so far reach
    i: size_t
    j: u32
    for i in range(run.ids.size // 4):
        span: Spans = cast(Spans, run.spans.data) + i
        own: Text = token_text(table, cast(U32s, run.ids.data)[i])
        size: u32 = span.end - span.start
        span.start = start + at
        for j in range(size):
            ahead += _width(own[j])
        while ahead >= _width(text[at]):
            ahead, at = ahead - _width(text[at]), at + 1
        span.end = start + at + (ahead > 0)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _width(byte: u32) -> cython.int:
    return 1 if 0x21 <= byte <= 0x7E else 2
