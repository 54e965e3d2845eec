"""Learn BPE merges, in time that is about linear in the size of the distinct words.

A merged symbol stands in the first and the last cell that it spans. Every pair that a merge
makes holds the new symbol, so a pair's count only falls once it is listed. Nothing is therefore
updated when a pair loses an occurrence: its count is an upper bound, put right if it comes on top.
"""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.stdlib import free, malloc
from cython.cimports.tokenloom.kernels.base import Buffer, BufferRef, U32s, U64s, append, u32, u64
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.hashing import mix
from cython.cimports.tokenloom.kernels.train.cells import GAP, Cells, weight_at
from cython.cimports.tokenloom.kernels.train.common import BREATH_MASK, breathe, zeroed
from cython.cimports.tokenloom.kernels.train.pairs import Pair, Pairs, pop, release_pairs, sift_up

AHEAD = cython.declare(size_t, 48)


@cython.final
@cython.cclass
class MergeLearner:
    """Call `best`, and then `merge` or `skip`. New symbols are numbered on from the given ones.

    `lengths` has the length of each symbol from GAP on; no merge gives one above `longest`.
    """

    cells: Cells
    symbol_count: u32
    room: u32
    longest: u32
    lengths: U32s
    spans: U32s
    # For each symbol, the number of symbols just after it last took part in a merge.
    changed_at: U32s
    # During a merge: the new pairs by neighbour and side, and which of them are in use.
    tallies: Pairs
    tallied: U32s
    # Pairs below `bar` wait unsorted, which keeps the heap small enough to stay in the cache.
    heap: Buffer
    waiting: Buffer
    bar: u64
    # Rare pairs are most of all pairs and are seldom merged. None below `floor` is kept;
    # if the others run out, pairs are listed again with a lower floor.
    floor: u64
    min_count: u64
    table: Pairs
    table_mask: size_t

    def __init__(
        self, cells: Cells, lengths: list[int], merges: u32, min_count: u64, longest: u32
    ) -> None:
        self.cells = cells
        self.symbol_count = len(lengths)
        self.room = self.symbol_count + merges
        self.longest = longest
        self.lengths = cast(U32s, zeroed(self.room, 4))
        self.spans = cast(U32s, zeroed(self.room, 4))
        self.changed_at = cast(U32s, zeroed(self.room, 4))
        self.tallies = cast(Pairs, zeroed(2 * self.room, sizeof(Pair)))
        self.tallied = cast(U32s, zeroed(2 * self.room, 4))
        symbol: size_t
        for symbol in range(self.symbol_count):
            self.lengths[symbol], self.spans[symbol] = lengths[symbol], 1
        self.min_count = min_count or 1
        self.floor = max(self.min_count, cells.total // (merges + 1) // 96)
        self.bar = cells.total
        self.list_pairs()

    def __dealloc__(self) -> None:
        release_pairs(address(self.heap))
        release_pairs(address(self.waiting))
        free(self.lengths)
        free(self.spans)
        free(self.changed_at)
        free(self.tallies)
        free(self.tallied)
        free(self.table)

    def best(self) -> tuple[int, int] | None:
        """The most frequent pair, or None if none is left."""
        while self.symbol_count < self.room:
            if self.heap.size:
                top: Pairs = cast(Pairs, self.heap.data)
                if self.is_counted(top):
                    return top.key >> 32, cast(u32, top.key)
                pair: Pair = pop(address(self.heap))
                self.prefetch_start(address(pair))
                self.recount(address(pair))
                self.enqueue(pair)
            elif self.waiting.size:
                self.lower_bar()
            elif self.floor > self.min_count:
                self.floor = max(self.min_count, self.floor // 8)
                self.list_pairs()
            else:
                break
        return None

    def skip(self) -> None:
        free(pop(address(self.heap)).positions)

    def merge(self) -> None:
        pair: Pair = pop(address(self.heap))
        try:
            self.join(address(pair))
            self.list_new_pairs(pair.positions, pair.size)
        finally:
            free(pair.positions)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def enqueue(self, pair: Pair) -> cython.int:
        queue: BufferRef = address(self.heap) if pair.count >= self.bar else address(self.waiting)
        if pair.count < self.floor:
            free(pair.positions)
        elif not append(queue, address(pair), sizeof(Pair)):
            raise MemoryError
        elif pair.count >= self.bar:
            sift_up(cast(Pairs, queue.data), queue.size // sizeof(Pair) - 1, pair)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def lower_bar(self) -> cython.int:
        """Move the best of the waiting pairs to the heap. `enqueue` closes up the others."""
        pairs: Pairs = cast(Pairs, self.waiting.data)
        size: size_t = self.waiting.size // sizeof(Pair)
        i: size_t
        due: size_t = 0
        self.bar = 0
        for i in range(size):
            self.bar = max(self.bar, pairs[i].count - pairs[i].count // 3)
        for i in range(size):
            if pairs[i].count >= self.bar:
                pairs[i], pairs[due] = pairs[due], pairs[i]
                due += 1
        for i in range(due):
            prefetch(pairs[min(i + 6, due - 1)].positions)
            self.prefetch_start(pairs + min(i + 2, due - 1))
            self.recount(pairs + i)
        self.waiting.size = 0
        for i in range(size):
            self.enqueue(pairs[i])
        return breathe()

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def prefetch_start(self, pair: Pairs) -> cython.void:
        i: size_t
        for i in range(min(cast(size_t, pair.size), AHEAD)):
            prefetch(self.cells.symbols + pair.positions[i])

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def is_counted(self, pair: Pairs) -> cython.bint:
        changed: u32 = max(self.changed_at[pair.key >> 32], self.changed_at[cast(u32, pair.key)])
        return changed <= pair.counted_at

    @cython.cfunc
    @cython.exceptval(check=False)
    def recount(self, pair: Pairs) -> cython.void:
        """Keep the positions where the pair still stands, and sum their weights."""
        symbols: U32s = self.cells.symbols
        weights: U64s = self.cells.weights
        positions: U32s = pair.positions
        left: u32 = pair.key >> 32
        right: u32 = cast(u32, pair.key)
        span: size_t = self.spans[left]
        size: size_t = pair.size
        kept: size_t = 0
        count: u64 = 0
        i: size_t
        for i in range(size):
            prefetch(symbols + positions[min(i + AHEAD, size - 1)])
            at: u32 = positions[i]
            stands: u64 = (symbols[at] == left) & (symbols[at + span] == right)
            positions[kept] = at
            kept += stands
            count += stands * weight_at(weights, at)
        pair.count, pair.size, pair.counted_at = count, kept, self.symbol_count

    @cython.cfunc
    @cython.exceptval(check=False)
    def join(self, pair: Pairs) -> cython.void:
        """Write a new symbol over the pair, and keep the positions where that was done."""
        symbols: U32s = self.cells.symbols
        positions: U32s = pair.positions
        left: u32 = pair.key >> 32
        right: u32 = cast(u32, pair.key)
        joined: u32 = self.symbol_count
        self.symbol_count += 1
        self.changed_at[left] = self.changed_at[right] = self.symbol_count
        self.lengths[joined] = self.lengths[left] + self.lengths[right]
        second: size_t = self.spans[left]
        span: size_t = second + self.spans[right]
        self.spans[joined] = span
        size: size_t = pair.size
        kept: size_t = 0
        i: size_t
        for i in range(size):
            prefetch(symbols + positions[min(i + AHEAD, size - 1)])
            at: size_t = positions[i]
            # In "aaa" the first pair takes the start of the second.
            if symbols[at] == left:
                symbols[at + second] = GAP
                symbols[at] = symbols[at + span - 1] = joined
                positions[kept] = at
                kept += 1
        pair.size = kept

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def list_new_pairs(self, positions: U32s, size: size_t) -> cython.int:
        """List the pairs of the newest symbol. Tally `2n` is for n before it, `2n + 1` after it."""
        symbols: U32s = self.cells.symbols
        tallies: Pairs = self.tallies
        joined: u64 = self.symbol_count - 1
        span: size_t = self.spans[joined]
        used: size_t = 0
        i: size_t
        side: size_t
        for i in range(size):
            prefetch(symbols + positions[min(i + AHEAD, size - 1)])
            at: size_t = positions[i]
            weight: u64 = weight_at(self.cells.weights, at)
            for side in range(2):
                index: u32 = 2 * symbols[at + span if side else at - 1] + side
                self.tallied[used] = index
                used += tallies[index].size == 0
                tallies[index].size += 1
                tallies[index].count += weight
        for i in range(used):
            index = self.tallied[i]
            other: u64 = index // 2
            tallies[index].key = joined << 32 | other if index & 1 else other << 32 | joined
            # The symbol beside itself is tallied from both sides.
            if other != GAP and index != 2 * joined:
                self.admit(tallies + index)
        for i in range(size):
            prefetch(symbols + positions[min(i + AHEAD, size - 1)])
            at = positions[i]
            _note(tallies + 2 * symbols[at - 1], at - self.spans[symbols[at - 1]])
            _note(tallies + 2 * symbols[at + span] + 1, at)
        for i in range(used):
            tallies[self.tallied[i]] = Pair(0, 0, cython.NULL, 0, 0)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def admit(self, pair: Pairs) -> cython.int:
        """If the pair may be merged, enqueue it, with room for `_note` to fill."""
        if pair.count < self.floor:
            return 0
        if self.lengths[pair.key >> 32] + self.lengths[cast(u32, pair.key)] > self.longest:
            return 0
        pair.positions = cast(U32s, malloc(4 * cast(size_t, pair.size)))
        if not pair.positions:
            raise MemoryError
        pair.counted_at = self.symbol_count
        return self.enqueue(pair[0])

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def list_pairs(self) -> cython.int:
        """List all pairs of the cells, by way of a hash table of all pairs."""
        self.table_mask = 0
        self.grow_table()
        self.walk_pairs(False)
        i: size_t
        for i in range(self.table_mask + 1):
            self.admit(self.table + i)
        self.walk_pairs(True)
        free(self.table)
        self.table = cython.NULL
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def walk_pairs(self, noting: cython.bint) -> cython.int:
        """Count each pair into the table or, the second time, note its positions."""
        symbols: U32s = self.cells.symbols
        weights: U64s = self.cells.weights
        distinct: size_t = 0
        # A symbol's last cell is followed by the next symbol, and the cells before are skipped.
        start: size_t = 0
        at: size_t
        for at in range(self.cells.size):
            if not at & BREATH_MASK:
                breathe()
            if at < start:
                continue
            left: u64 = symbols[at]
            if self.spans[left] > 1:
                start = at + self.spans[left]
            right: u32 = symbols[max(start, at + 1)]
            if left == GAP or right == GAP:
                continue
            pair: Pairs = _slot(self.table, self.table_mask, left << 32 | right)
            if noting:
                _note(pair, at)
                continue
            pair.count += weight_at(weights, at)
            pair.size += 1
            if not pair.key:
                pair.key = left << 32 | right
                distinct += 1
                if 3 * distinct > self.table_mask:
                    self.grow_table()
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def grow_table(self) -> cython.int:
        mask: size_t = 2 * self.table_mask + 1 if self.table else 0xFFFF
        table: Pairs = cast(Pairs, zeroed(mask + 1, sizeof(Pair)))
        i: size_t
        for i in range(self.table_mask + 1 if self.table else 0):
            if self.table[i].key:
                _slot(table, mask, self.table[i].key)[0] = self.table[i]
        free(self.table)
        self.table, self.table_mask = table, mask
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _slot(table: Pairs, mask: size_t, key: u64) -> Pairs:
    at: size_t = mix(0, key) & mask
    while table[at].key != key and table[at].key:
        at = (at + 1) & mask
    return table + at


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _note(pair: Pairs, position: u32) -> cython.void:
    """Append to the list of an admitted pair. The queued copy keeps the list's start."""
    if pair.positions:
        pair.positions[0] = position
        pair.positions += 1
