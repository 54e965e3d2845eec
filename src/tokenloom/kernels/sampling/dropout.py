"""BPE dropout: the merge loop, with each merge passed over at some rate."""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    Buffer,
    BufferRef,
    Piece,
    Pieces,
    Status,
    Text,
    U8s,
    U32s,
    append,
    release,
    u32,
)
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder
from cython.cimports.tokenloom.kernels.models.bpe import MERGED, OFFSETS, SYMBOLS, WORK, BpeModel
from cython.cimports.tokenloom.kernels.models.fragments import Fragmenter
from cython.cimports.tokenloom.kernels.models.model import WHOLE_PIECE, ModelRunRef
from cython.cimports.tokenloom.kernels.models.pairs import (
    POSITION_BITS,
    TIED,
    MergeTableRef,
    open_pair_map,
    put_pair,
)
from cython.cimports.tokenloom.kernels.models.sequences import merge_with_dropout
from cython.cimports.tokenloom.kernels.models.symbols import Symbols
from cython.cimports.tokenloom.kernels.sampling.chance import Dropout
from cython.cimports.tokenloom.kernels.sampling.sampler import RequestRef, Sampler
from cython.cimports.tokenloom.kernels.signals import note_progress
from cython.cimports.tokenloom.kernels.tokens import (
    USER_DEFINED,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

LONGEST_UNCUT = cython.declare(u32, 24)


@cython.final
@cython.cclass
class DropoutSampler(Sampler):
    """With `retries` it drops merges as tokenizers does, and otherwise as SentencePiece does."""

    model: BpeModel
    retries: cython.bint
    fragmenter: Fragmenter | None

    def __init__(self, encoder: Encoder, model: BpeModel, retries: bool) -> None:
        super().__init__(encoder)
        self.model, self.retries = model, retries
        # Small heaps are quicker. But with retries, any merge of a piece bears on all the others.
        self.fragmenter = None if retries else encoder.program.misses.fragmenter

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, text: Text, piece: Piece, request: RequestRef, run: ModelRunRef) -> Status:
        piece.token = WHOLE_PIECE
        if self.fragmenter is None or piece.end - piece.start < LONGEST_UNCUT:
            return self.draw_part(text, piece, request, run)
        parts: Buffer = Buffer(cython.NULL, 0, 0)
        status: Status = self.fragmenter.cut(text, piece, address(parts))
        i: size_t
        for i in range(parts.size // sizeof(Piece)):
            status = status or self.draw_part(text, cast(Pieces, parts.data)[i], request, run)
        release(address(parts))
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw_part(self, text: Text, piece: Piece, request: RequestRef, run: ModelRunRef) -> Status:
        dropout: Dropout = Dropout(request.amount, request.state, self.retries)
        status: Status = self.model.symbols.start(
            text + piece.start,
            piece.end - piece.start,
            piece.token,
            run.scratch + SYMBOLS,
            run.scratch + OFFSETS,
        ) or merge_with_dropout(
            address(self.model.table),
            cast(U32s, run.scratch[SYMBOLS].data),
            run.scratch[SYMBOLS].size // 4,
            address(dropout),
            run.scratch + MERGED,
            run.scratch + WORK,
            address(run.watch),
        )
        request.state = dropout.state
        status = status or note_progress(address(run.watch), piece.end - piece.start)
        return status or self.model.finish(text, piece, run)


def pair_every_way(model: BpeModel, derived: bytes) -> None:
    """Let any two symbols that spell a token merge, given what `derive_merges` returned.

    Its one pair a token is enough only while no merge is dropped.
    """
    table: MergeTableRef = address(model.table)
    found = cython.declare(Buffer, Buffer(cython.NULL, 0, 0))
    try:
        _find_pairs(model.symbols, address(found))
        count: size_t = found.size // sizeof(Piece)
        free(table.priorities.block)
        free(table.ties.block)
        table.priorities.block = table.ties.block = cython.NULL
        open_pair_map(address(table.priorities), count, model.symbols.missing)
        open_pair_map(address(table.ties), count if table.results else 0, model.symbols.missing)
        i: size_t
        for i in range(count):
            merge: U32s = cast(U32s, found.data) + 3 * i
            priority: u32 = cast(U32s, cast(Text, derived))[3 * merge[2] + 2]
            put_pair(address(table.priorities), merge[0], merge[1], priority << POSITION_BITS)
            if table.results and table.results[priority] == TIED:
                put_pair(address(table.ties), merge[0], merge[1], merge[2])
            if model.parts and model.parts[2 * merge[2]] == NO_TOKEN:
                memcpy(model.parts + 2 * merge[2], merge, 8)
    finally:
        release(address(found))


@cython.cfunc
@cython.exceptval(-1, check=False)
def _find_pairs(symbols: Symbols, found: BufferRef) -> cython.int:
    """Append (left, right, token) for each way to cut a token into two symbols."""
    table: TokenTableRef = address(symbols.tokens.table)
    prefix: size_t = symbols.prefix_size
    room: bytearray = bytearray(symbols.prefix + bytes(table.longest + 16))
    right: U8s = room
    merge = cython.declare(u32[3])
    token: u32
    cut: u32
    for token in range(table.count):
        text: Text = token_text(table, token)
        size: u32 = token_size(table, token)
        merge[2] = token
        for cut in range(1, size if _symbol(symbols, text, size) == token else 0):
            if symbols.byte_level or not continues(text[cut]):
                merge[0] = _symbol(symbols, text, cut)
                if merge[0] == symbols.missing:
                    continue
                memcpy(right + prefix, text + cut, size - cut)
                merge[1] = _symbol(symbols, right, prefix + size - cut)
                if merge[1] != symbols.missing and not append(found, merge, 12):
                    raise MemoryError
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _symbol(symbols: Symbols, text: Text, size: u32) -> u32:
    """The symbol with this text, if it can take part in a merge. Otherwise `missing`."""
    symbol: u32 = symbols.find(text, size)
    if symbol != symbols.missing:
        return symbols.missing if symbols.tokens.table.kinds[symbol] == USER_DEFINED else symbol
    if symbols.byte_level:
        return min(symbols.by_code[text[0]] - 1, symbol) if size == 1 else symbol
    is_character: cython.bint = size == char_size(text[0])
    return min(symbols.by_code[read_char(text)] - 1, symbol) if is_character else symbol
