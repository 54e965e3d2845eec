"""The passes of Unigram training over all segmentations of all words.

The pieces that start at a cell are its longest candidate and that one's chain of prefixes, so no
pass looks any text up.
"""

import cython
from cython import address, cast, double, p_double, size_t, sizeof
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdlib import free
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, append, release, u32
from cython.cimports.tokenloom.kernels.train.cells import Cells, weight_at
from cython.cimports.tokenloom.kernels.train.common import breathe, zeroed
from cython.cimports.tokenloom.kernels.train.lattice import (
    Candidate,
    Candidates,
    Edge,
    Edges,
)

# A longer word is taken in stretches of so many cells, which bounds the scratch.
STRETCH = cython.declare(size_t, 1024)


@cython.final
@cython.cclass
class Lattice:
    """Empty until a `SeedSearch` has run. Arrays in and out have an item for each candidate."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.longest = cast(U32s, zeroed(cells.size, 4))
        none: Candidate = Candidate(0, 0, 0, 0)
        if not append(address(self.candidates), address(none), sizeof(Candidate)):
            raise MemoryError

    def __dealloc__(self) -> None:
        free(self.longest)
        release(address(self.candidates))

    def __len__(self) -> int:
        return self.candidates.size // sizeof(Candidate)

    def table(self) -> bytes:
        """Four uint32 a candidate: length, longest prefix, position, and whether it was given."""
        return self.candidates.data[: self.candidates.size]

    def symbols(self, piece: size_t) -> list[int]:
        found: Candidate = cast(Candidates, self.candidates.data)[piece]
        return [self.cells.symbols[found.position + i] for i in range(found.length)]

    def expected_counts(self, probabilities: bytes) -> bytearray:
        """How often each piece is used, averaged over segmentations. Both are float64."""
        counts: bytearray = bytearray(8 * len(self))
        edges: Edges = cast(Edges, zeroed(STRETCH * (self.reach + 1) + 1, sizeof(Edge)))
        start: size_t = 0
        try:
            while start < self.cells.size:
                end: size_t = start
                while self.longest[end] and end - start < STRETCH:
                    end += 1
                if end > start and weight_at(self.cells.weights, start):
                    last: Edges = _share(
                        self, start, end, cast(p_double, cast(Text, probabilities)), edges + 1
                    )
                    weight: double = weight_at(self.cells.weights, start)
                    _flow(last, end - start, weight, cast(p_double, cast(U8s, counts)))
                end += not self.longest[end]
                if (start ^ end) >> 18:
                    breathe()
                start = end
        finally:
            free(edges)
        return counts

    def alternatives(self, scores: bytes) -> bytearray:
        """Two float64 a piece: the score and the token count of its best other segmentation."""
        found: bytearray = bytearray(16 * len(self))
        piece: size_t
        for piece in range(1, cast(size_t, len(self))):
            if not piece & 0xFFFF:
                breathe()
            _best_split(
                self,
                piece,
                cast(p_double, cast(Text, scores)),
                cast(p_double, cast(U8s, found)) + 2 * piece,
            )
        return found

    def keep(self, wanted: bytes) -> None:
        """Drop the candidates whose byte is 0, and close up. The single symbols must stay."""
        pieces: Candidates = cast(Candidates, self.candidates.data)
        count: size_t = len(self)
        # A dropped candidate is renumbered as its longest prefix that stays.
        numbers: U32s = cast(U32s, zeroed(count, 4))
        kept: size_t = 1
        i: size_t
        for i in range(1, count):
            numbers[i] = pieces[i].shorter = numbers[pieces[i].shorter]
            if wanted[i]:
                numbers[i], pieces[kept] = kept, pieces[i]
                kept += 1
        self.candidates.size = kept * sizeof(Candidate)
        for i in range(self.cells.size):
            self.longest[i] = numbers[self.longest[i]]
        free(numbers)


@cython.cfunc
@cython.exceptval(check=False)
def _share(
    lattice: Lattice, start: size_t, end: size_t, probabilities: p_double, edges: Edges
) -> Edges:
    """Going backwards, list each position's edges, and then one of length 0 that has their sum.

    Returns the last thing listed. Only ratios matter, so the sums are scaled up as they shrink.
    """
    rest = cython.declare(double[1025])  # type: ignore[misc, valid-type]
    pieces: Candidates = cast(Candidates, lattice.candidates.data)
    size: size_t = end - start
    rest[size] = 1
    at: size_t = size
    i: size_t
    while at:
        at -= 1
        total: double = 0
        piece: u32 = lattice.longest[start + at]
        while piece:
            length: u32 = pieces[piece].length
            if at + length <= size:
                edges[0] = Edge(probabilities[piece] * rest[at + length], piece, length)
                total += edges.share
                edges += 1
            piece = pieces[piece].shorter
        edges[0] = Edge(total, 0, 0)
        edges += 1
        rest[at] = total
        if total < 1e-60:
            for i in range(at, min(at + lattice.reach, size + 1)):
                rest[i] = min(rest[i] / total, 1e280)
    return edges - 1


@cython.cfunc
@cython.exceptval(check=False)
def _flow(edge: Edges, size: size_t, weight: double, counts: p_double) -> cython.void:
    """Send the word's weight forwards along the edges, which `_share` listed last to first."""
    arrived = cython.declare(double[1025])  # type: ignore[misc, valid-type]
    at: size_t
    for at in range(size + 1):
        arrived[at] = 0
    arrived[0] = weight
    for at in range(size):
        scale: double = arrived[at] / edge.share if arrived[at] > 1e-9 else 0
        edge -= 1
        while edge.length:
            counts[edge.piece] += scale * edge.share
            arrived[at + edge.length] += scale * edge.share
            edge -= 1


@cython.cfunc
@cython.exceptval(check=False)
def _best_split(lattice: Lattice, whole: u32, scores: p_double, out: p_double) -> cython.void:
    best = cython.declare(double[256])  # type: ignore[misc, valid-type]
    tokens = cython.declare(u32[256])
    pieces: Candidates = cast(Candidates, lattice.candidates.data)
    size: size_t = pieces[whole].length
    best[size], tokens[size] = 0, 0
    at: size_t = size
    while at:
        at -= 1
        best[at], tokens[at] = -INFINITY, 0
        piece: u32 = lattice.longest[pieces[whole].position + at]
        while piece:
            end: size_t = at + pieces[piece].length
            if end <= size and piece != whole and scores[piece] + best[end] > best[at]:
                best[at], tokens[at] = scores[piece] + best[end], tokens[end] + 1
            piece = pieces[piece].shorter
    out[0], out[1] = best[0], tokens[0]
