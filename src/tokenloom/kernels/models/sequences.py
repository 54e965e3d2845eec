"""Merges one sequence of any length: as a word, through a heap, or a block at a time."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcmp
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    RAISED,
    BufferRef,
    Piece,
    Pieces,
    Status,
    U32s,
    U64s,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import lowest_bit
from cython.cimports.tokenloom.kernels.models.merging import (
    LANES,
    LONGEST_WORD,
    Word,
    Words,
    close_word,
    merge_words,
)
from cython.cimports.tokenloom.kernels.models.pairs import (
    NO_MERGE,
    MergeTableRef,
    PairMapRef,
    find_pair,
    result_of,
)
from cython.cimports.tokenloom.kernels.models.sequences import BLOCK_MARGIN, BLOCK_SYMBOLS
from cython.cimports.tokenloom.kernels.sampling.chance import DropoutRef, uniform
from cython.cimports.tokenloom.kernels.signals import WatchRef, note_progress

# In place of a number of symbols: a signal's handler raised.
_STOPPED = cython.declare(size_t, ~cast(size_t, 0))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge_sequence(
    table: MergeTableRef,
    symbols: U32s,
    count: size_t,
    merged: BufferRef,
    scratch: BufferRef,
    watch: WatchRef,
) -> Status:
    merged.size = scratch.size = 0
    if not reserve(merged, count * cython.sizeof(Piece)) or not reserve(
        scratch, 52 * BLOCK_SYMBOLS
    ):
        return NO_MEMORY
    out: Pieces = cast(Pieces, merged.data)
    left: size_t = 0
    if count <= LONGEST_WORD:
        left = _merge_one_word(table, symbols, count, out)
    elif count > BLOCK_SYMBOLS:
        left = _merge_blocks(table, symbols, count, out, cast(U64s, scratch.data), watch)
    if count and not left:
        if not reserve(scratch, 40 * count):
            return NO_MEMORY
        left = _merge_by_heap(
            table, symbols, count, out, cast(U64s, scratch.data), cython.NULL, watch
        )
    if left == _STOPPED:
        return RAISED
    merged.size = left * cython.sizeof(Piece)
    return OK


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge_with_dropout(
    table: MergeTableRef,
    symbols: U32s,
    count: size_t,
    dropout: DropoutRef,
    merged: BufferRef,
    scratch: BufferRef,
    watch: WatchRef,
) -> Status:
    merged.size = scratch.size = 0
    if not reserve(merged, count * cython.sizeof(Piece)) or not reserve(scratch, 40 * count):
        return NO_MEMORY
    out: Pieces = cast(Pieces, merged.data)
    left: size_t = _merge_by_heap(
        table, symbols, count, out, cast(U64s, scratch.data), dropout, watch
    )
    if left == _STOPPED:
        return RAISED
    merged.size = left * cython.sizeof(Piece)
    return OK


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge_one_word(table: MergeTableRef, symbols: U32s, count: size_t, out: Pieces) -> size_t:
    word = cython.declare(Word)
    i: size_t
    for i in range(LANES):
        word.keys[i] = NO_MERGE
    for i in range(count):
        word.symbols[i + 1] = symbols[i]
    for i in range(1, count):
        word.keys[i] = find_pair(cython.address(table.priorities), symbols[i - 1], symbols[i]) | i
    active: Words = cython.address(word)
    close_word(table, active, count)
    merge_words(table, cython.address(active), 1, LANES)
    left: size_t = 0
    rest: u64 = word.alive >> 1
    while rest & (rest - 1):
        i = lowest_bit(rest)
        rest &= rest - 1
        out[left] = Piece(i, lowest_bit(rest), word.symbols[i + 1])
        left += 1
    return left


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge_blocks(
    table: MergeTableRef, symbols: U32s, count: size_t, out: Pieces, scratch: U64s, watch: WatchRef
) -> size_t:
    """Linear. Returns 0 if two blocks disagree, which takes merges that reach very far.

    Tokens are the encoding of their text exactly if each two neighbours are the encoding of
    theirs. So blocks may be chained wherever they overlap in one whole token.
    """
    block: Pieces = cast(Pieces, scratch + 5 * BLOCK_SYMBOLS)
    block_count: size_t = 0
    last_start: size_t = 0
    start: size_t = 0
    left: size_t = 0
    while True:
        size: size_t = min(count - start, BLOCK_SYMBOLS)
        # A run of one character gives the same block over and over.
        if (
            not left
            or size < BLOCK_SYMBOLS
            or memcmp(symbols + last_start, symbols + start, 4 * size)
        ):
            block_count = _merge_by_heap(
                table, symbols + start, size, block, scratch, cython.NULL, watch
            )
        if block_count == _STOPPED:
            return _STOPPED
        if left and start + block[0].end != out[left - 1].end:
            return 0
        trusted: size_t = size if start + size == count else size - BLOCK_MARGIN
        i: size_t = 1 if left else 0
        while i < block_count and block[i].end <= trusted:
            out[left] = Piece(start + block[i].start, start + block[i].end, block[i].token)
            left += 1
            i += 1
        if start + size == count:
            return left
        if i < 2 or block[i - 1].start < BLOCK_MARGIN:
            return 0
        last_start, start = start, out[left - 1].start


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge_by_heap(
    table: MergeTableRef,
    start_symbols: U32s,
    count: size_t,
    out: Pieces,
    scratch: U64s,
    dropout: DropoutRef,
    watch: WatchRef,
) -> size_t:
    """n log n. An entry of the heap is stale unless `keys` still has its priority."""
    pairs: PairMapRef = cython.address(table.priorities)
    heap: U64s = scratch
    symbols: U32s = cast(U32s, scratch + 3 * count)
    keys: U32s = symbols + count
    following: U32s = keys + count
    preceding: U32s = following + count
    size: size_t = 0
    at: u32
    for at in range(count):
        if note_progress(watch, 1):
            return _STOPPED
        symbols[at], following[at], preceding[at] = start_symbols[at], at + 1, at - 1
        keys[at] = NO_MERGE
        if at + 1 < count:
            keys[at] = find_pair(pairs, start_symbols[at], start_symbols[at + 1])
            size = _push(heap, size, keys[at], at)
    # Entries to retry wait at the far end of the heap's room.
    waiting: size_t = 3 * count
    while size:
        # A heap that outgrows the processor's caches is far slower than any other kernel.
        if note_progress(watch, 2 if count <= BLOCK_SYMBOLS else 8):
            return _STOPPED
        best: u64 = _pop(heap, size)
        size -= 1
        at = cast(u32, best)
        if dropout != cython.NULL and uniform(cython.address(dropout.state)) < dropout.rate:
            if dropout.retries:
                waiting -= 1
                heap[waiting] = best
            elif keys[at] == best >> 32:
                keys[at] = NO_MERGE
            continue
        # As in tokenizers, a stale entry that is not dropped brings them back too.
        while waiting < 3 * count:
            _raise(heap, size, heap[waiting])
            size, waiting = size + 1, waiting + 1
        if keys[at] != best >> 32:
            continue
        right: u32 = following[at]
        symbols[at] = result_of(table, keys[at], symbols[at], symbols[right])
        keys[at] = keys[right] = NO_MERGE
        right = following[right]
        following[at] = right
        if right < count:
            preceding[right] = at
            keys[at] = find_pair(pairs, symbols[at], symbols[right])
            size = _push(heap, size, keys[at], at)
        if at:
            keys[preceding[at]] = find_pair(pairs, symbols[preceding[at]], symbols[at])
            size = _push(heap, size, keys[preceding[at]], preceding[at])
    at = 0
    while at < count:
        out[size] = Piece(at, following[at], symbols[at])
        size += 1
        at = following[at]
    return size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _push(heap: U64s, size: size_t, key: u64, at: u32) -> size_t:
    if key == NO_MERGE:
        return size
    _raise(heap, size, key << 32 | at)
    return size + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _raise(heap: U64s, hole: size_t, entry: u64) -> cython.void:
    while hole and heap[(hole - 1) // 2] > entry:
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = entry


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pop(heap: U64s, size: size_t) -> u64:
    least: u64 = heap[0]
    hole: size_t = 0
    while 2 * hole + 2 < size:
        child: size_t = 2 * hole + 1 + (heap[2 * hole + 2] < heap[2 * hole + 1])
        heap[hole] = heap[child]
        hole = child
    _raise(heap, hole, heap[size - 1])
    return least
