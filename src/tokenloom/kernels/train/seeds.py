"""Find a Unigram model's candidates: the frequent substrings of the words."""

from array import array

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import U32s, append, u32, u64
from cython.cimports.tokenloom.kernels.train.cells import GAP, Cells, weight_at
from cython.cimports.tokenloom.kernels.train.common import BREATH_MASK, breathe, zeroed
from cython.cimports.tokenloom.kernels.train.lattice import MAX_PIECE_LENGTH, Candidate, Lattice


@cython.final
@cython.cclass
class SeedSearch:
    """Fills an empty lattice, by sorting suffixes one symbol at a time while they stay frequent.

    Candidates are the single symbols, the words of count 0, and the substrings of at most
    `longest` symbols that occur `min_count` times and not always inside one longer substring.
    """

    lattice: Lattice
    cells: Cells
    min_count: u64
    longest: u32
    suffixes: U32s
    spare: U32s
    bucket_sizes: U32s
    buckets_used: U32s
    work: size_t
    counts: object

    def __init__(self, lattice: Lattice, symbol_count: u32, min_count: u64, longest: u32) -> None:
        self.lattice, self.cells = lattice, lattice.cells
        self.min_count, self.longest = min_count or 1, min(longest, cast(u32, MAX_PIECE_LENGTH))
        self.suffixes = cast(U32s, zeroed(self.cells.size, 4))
        self.spare = cast(U32s, zeroed(self.cells.size, 4))
        self.bucket_sizes = cast(U32s, zeroed(symbol_count + 1, 4))
        self.buckets_used = cast(U32s, zeroed(symbol_count + 1, 4))
        self.counts = array("d", [0])

    def __dealloc__(self) -> None:
        free(self.suffixes)
        free(self.spare)
        free(self.bucket_sizes)
        free(self.buckets_used)

    def run(self) -> object:
        """Return an array of how often each candidate occurs."""
        size: size_t = 0
        at: size_t
        for at in range(self.cells.size):
            self.suffixes[size] = at
            size += self.cells.symbols[at] != GAP
        self.branch(self.suffixes, size, 0, 0)
        return self.counts

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def branch(self, group: U32s, size: size_t, length: u32, shorter: u32) -> cython.int:
        """Visit each way to go on from the `length` symbols that the group's suffixes share."""
        following: U32s = self.cells.symbols + length
        self.sort_by_symbol(group, size, following)
        start: size_t = 0
        while start < size:
            symbol: u32 = following[group[start]]
            end: size_t = start
            count: u64 = 0
            while end < size and following[group[end]] == symbol:
                count += weight_at(self.cells.weights, group[end])
                end += 1
            if symbol != GAP:
                self.visit(group + start, end - start, length + 1, count, shorter)
            start = end
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def visit(self, group: U32s, size: size_t, length: u32, count: u64, shorter: u32) -> cython.int:
        symbols: U32s = self.cells.symbols
        self.work += size
        if self.work > BREATH_MASK:
            self.work = 0
            breathe()
        starts_given: cython.bint = False
        given: cython.bint = False
        i: size_t = 0
        while i < size and not weight_at(self.cells.weights, group[i]):
            if symbols[group[i] - 1] == GAP:
                starts_given = True
                given |= symbols[group[i] + length] == GAP
            i += 1
        frequent: cython.bint = count >= self.min_count and length <= self.longest
        maximal: cython.bint = frequent and (
            length == self.longest
            or (_varies(group, size, symbols + length) and _varies(group, size, symbols - 1))
        )
        if length == 1 or given or maximal:
            shorter = self.add(Candidate(length, shorter, group[0], given), count)
            for i in range(size):
                self.lattice.longest[group[i]] = shorter
        if (frequent and length < self.longest) or (starts_given and length < MAX_PIECE_LENGTH):
            self.branch(group, size, length, shorter)
        return 0

    @cython.cfunc
    def add(self, candidate: Candidate, count: u64) -> u32:
        if not append(address(self.lattice.candidates), address(candidate), sizeof(Candidate)):
            raise MemoryError
        self.lattice.reach = max(self.lattice.reach, candidate.length)
        self.counts.append(count)
        return self.lattice.candidates.size // sizeof(Candidate) - 1

    @cython.cfunc
    @cython.exceptval(check=False)
    def sort_by_symbol(self, group: U32s, size: size_t, symbols: U32s) -> cython.void:
        """Bring equal symbols together. Stable, so that words of count 0 stay in front."""
        sizes: U32s = self.bucket_sizes
        used: size_t = 0
        i: size_t
        for i in range(size):
            symbol: u32 = symbols[group[i]]
            self.buckets_used[used] = symbol
            used += sizes[symbol] == 0
            sizes[symbol] += 1
        if used > 1:
            start: u32 = 0
            for i in range(used):
                symbol = self.buckets_used[i]
                sizes[symbol], start = start, start + sizes[symbol]
            for i in range(size):
                symbol = symbols[group[i]]
                self.spare[sizes[symbol]] = group[i]
                sizes[symbol] += 1
            memcpy(group, self.spare, 4 * size)
        for i in range(used):
            sizes[self.buckets_used[i]] = 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _varies(group: U32s, size: size_t, symbols: U32s) -> cython.bint:
    """False if one and the same symbol stands at that distance from every suffix."""
    first: u32 = symbols[group[0]]
    i: size_t = 1
    while first != GAP and i < size and symbols[group[i]] == first:
        i += 1
    return first == GAP or i < size
