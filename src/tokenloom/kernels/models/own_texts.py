"""Encodes the tokens' own texts with a BPE model, which shows what its merges can make."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcmp
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    Piece,
    Pieces,
    Status,
    Text,
    U8s,
    U32s,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.models.bpe import BpeModel
from cython.cimports.tokenloom.kernels.models.model import (
    ENDS_PIECE,
    STARTS_PIECE,
    release_model_run,
)
from cython.cimports.tokenloom.kernels.tokens import (
    USER_DEFINED,
    TokenTableRef,
    token_size,
)


@cython.final
@cython.cclass
class OwnTexts:
    """The encodings of up to 256 tokens' own texts."""

    def __dealloc__(self) -> None:
        release_model_run(cython.address(self.run))

    @cython.cfunc
    def encode(self, model: BpeModel, tokens: U32s, count: size_t) -> cython.bint:
        """False if one of them cannot be spelled."""
        pieces = cython.declare(Piece[256])
        i: size_t
        for i in range(count):
            prefetch(model.tokens.table.starts + tokens[i])
        for i in range(count):
            _strip_affixes(model, tokens[i], pieces + i)
            prefetch(model.tokens.table.data + pieces[i].start)
        self.run.ids.size = 0
        status: Status = model.encode_many(
            model.tokens.table.data, pieces, count, self.ends + 1, cython.address(self.run)
        )
        if status == NO_MEMORY:
            raise MemoryError
        return not status

    @cython.cfunc
    @cython.exceptval(check=False)
    def size(self, i: size_t) -> u32:
        return self.ends[i + 1] - self.ends[i]

    @cython.cfunc
    @cython.exceptval(check=False)
    def ids(self, i: size_t) -> U32s:
        return cast(U32s, self.run.ids.data) + self.ends[i]


@cython.cfunc
def encode_each_token(model: BpeModel) -> bytearray:
    """For each id, 1 if its own text encodes to just that token."""
    table: TokenTableRef = cython.address(model.tokens.table)
    made_whole: bytearray = bytearray(table.count)
    by_size: bytearray = order_by_size(model)
    order: U32s = cast(U32s, cast(U8s, by_size))
    group: OwnTexts = OwnTexts()
    first: size_t
    i: size_t
    for first in range(0, len(by_size) // 4, 256):
        count: size_t = min(len(by_size) // 4 - first, 256)
        for i in range(count if group.encode(model, order + first, count) else 0):
            token: u32 = order[first + i]
            cast(U8s, made_whole)[token] = group.size(i) == 1 and group.ids(i)[0] == token
    return made_whole


@cython.cfunc
@cython.exceptval(check=False)
def _strip_affixes(model: BpeModel, token: u32, piece: Pieces) -> cython.void:
    data: Text = model.tokens.table.data
    piece[0] = Piece(
        model.tokens.table.starts[token], model.tokens.table.starts[token + 1], STARTS_PIECE
    )
    prefix: bytes = model.symbols.prefix
    suffix: bytes = model.symbols.suffix
    if 0 < len(suffix) < piece.end - piece.start and not memcmp(
        data + piece.end - len(suffix), cast(Text, suffix), len(suffix)
    ):
        piece.end -= len(suffix)
        piece.token |= ENDS_PIECE
    if 0 < len(prefix) < piece.end - piece.start and not memcmp(
        data + piece.start, cast(Text, prefix), len(prefix)
    ):
        piece.start += len(prefix)
        piece.token ^= STARTS_PIECE


@cython.cfunc
def order_by_size(model: BpeModel) -> bytearray:
    """The ids that merging may make, shortest first."""
    table: TokenTableRef = cython.address(model.tokens.table)
    usable: Text = model.symbols.usable
    tally: bytearray = bytearray(4 * (table.longest + 2))
    places: U32s = cast(U32s, cast(U8s, tally))
    token: u32
    for token in range(table.count):
        if _may_be_made(table, usable, token):
            places[token_size(table, token) + 1] += 1
    for token in range(table.longest + 1):
        places[token + 1] += places[token]
    order: bytearray = bytearray(4 * places[table.longest + 1])
    ids: U32s = cast(U32s, cast(U8s, order))
    for token in range(table.count):
        if _may_be_made(table, usable, token):
            ids[places[token_size(table, token)]] = token
            places[token_size(table, token)] += 1
    return order


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _may_be_made(table: TokenTableRef, usable: Text, token: u32) -> cython.bint:
    return usable[token] and table.kinds[token] != USER_DEFINED and token_size(table, token) != 0
