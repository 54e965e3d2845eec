"""Unigram for the cache: each fragment's best path, and how large a running score it survives."""

import cython
from cython import address, cast, double, size_t
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    BufferRef,
    Pieces,
    Status,
    Text,
    U32s,
    append,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.models.lattice import (
    CELLS,
    EDGES,
    STOP,
    WINDOW,
    Edge,
    Edges,
    WindowBytes,
    WindowWords,
    edge_end,
    edge_start,
    edge_token,
)
from cython.cimports.tokenloom.kernels.models.margins import Cell, Cells
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.models.unigram import REBASE_AT, TRAILER, UnigramModel


@cython.final
@cython.cclass
class CachingUnigram(UnigramModel):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_many(
        self, text: Text, pieces: Pieces, count: size_t, ends: U32s, run: ModelRunRef
    ) -> Status:
        no_limit: u32 = TRAILER
        first: size_t = 0
        while first < count:
            last: size_t = first
            size: size_t = 0
            while last < count and size + pieces[last].end - pieces[last].start < WINDOW:
                size += pieces[last].end - pieces[last].start + 1
                last += 1
            if last > first:
                if self.encode_group(text, pieces + first, last - first, ends + first, run):
                    return NO_MEMORY
                first = last
            elif append(address(run.ids), address(no_limit), 4):
                ends[first] = run.ids.size // 4
                first += 1
            else:
                return NO_MEMORY
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_group(
        self, text: Text, pieces: Pieces, count: size_t, ends: U32s, run: ModelRunRef
    ) -> Status:
        """`encode_many` for fragments that fit one window together, with a STOP after each."""
        run.scratch[CELLS].size = 0
        if not reserve(address(run.scratch[CELLS]), WINDOW * cython.sizeof(Cell)):
            return NO_MEMORY
        cells: Cells = cast(Cells, run.scratch[CELLS].data)
        joined = cython.declare(WindowBytes)
        size: u32 = 0
        i: size_t
        for i in range(count):
            length: u32 = pieces[i].end - pieces[i].start
            memcpy(joined + size, text + pieces[i].start, 32)
            if length > 32:
                memcpy(joined + size, text + pieces[i].start, length)
            joined[size + length] = STOP
            ends[i] = size
            size += length + 1
        for i in range(size):
            cells[i].best = cells[i].runner_up = -INFINITY
        for i in range(count):
            cells[ends[i]].best = 0
        if not self.lattice.find_edges(joined, size, run):
            return NO_MEMORY
        _rank(address(run.scratch[EDGES]), self.edge_scores, cells)

        # Paths are traced backwards, and so the fragments are too.
        ids = cython.declare(WindowWords)
        out: U32s = ids + size
        end: u32 = size
        for i in range(count, 0, -1):
            start: u32 = ends[i - 1]
            ends[i - 1] = out - ids
            out = self.trace(joined, cells, start, end - 1, out)
            end = start
        for i in range(count):
            ends[i] += run.ids.size // 4 - (out - ids)
        return OK if append(address(run.ids), out, 4 * (ids + size - out)) else NO_MEMORY

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def trace(self, text: Text, cells: Cells, start: u32, end: u32, out: U32s) -> U32s:
        """Write a fragment's ids and trailer so that they end at `out`, and return their start."""
        trailer: U32s = out - 1
        out = trailer
        unknown: u32 = self.lattice.unknown
        margin: double = INFINITY
        plain: cython.bint = True
        at: u32 = end
        while at > start:
            margin = min(margin, cells[at].best - cells[at].runner_up)
            token: u32 = edge_token(cells[at].edge)
            before: u32 = edge_start(cells[at].edge)
            if token != unknown:
                plain &= token != self.unknown_id
                if self.byte_fallback:
                    plain &= self.scores[token] == self.edge_scores[token]
                out -= 1
                out[0] = token
            else:
                plain &= self.plain_unknowns
                while self.byte_fallback and at > before + 1:
                    at -= 1
                    out -= 1
                    out[0] = self.byte_ids[text[at]]
                out -= 1
                out[0] = self.byte_ids[text[before]] if self.byte_fallback else self.unknown_id
            at = before
        if self.unknown_id == NO_TOKEN:
            for at in range(start + 1, end):
                plain &= cells[at].best == -INFINITY or edge_token(cells[at].edge) != unknown
        if not plain:
            trailer[0] = TRAILER
            return trailer
        trailer[0] = TRAILER | _limit(
            margin, end - start, self.largest_score, self.single_precision
        )
        return out


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rank(found: BufferRef, scores: cython.p_const_double, cells: Cells) -> cython.void:
    """Viterbi's forward pass in float64, keeping each position's two best candidates."""
    edges: Edges = cast(Edges, found.data)
    i: size_t
    for i in range(found.size // 8):
        edge: Edge = edges[i]
        cell: Cells = cells + edge_end(edge)
        score: double = cells[edge_start(edge)].best + scores[edge_token(edge)]
        best: double = cell.best
        wins: u64 = -cast(u64, score > best)
        cell.edge = (edge & wins) | (cell.edge & ~wins)
        cell.runner_up = max(cell.runner_up, min(best, score))
        cell.best = max(best, score)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _limit(margin: double, size: u32, largest_score: double, single_precision: cython.bint) -> u32:
    """The outgoing score below which rounding cannot close `margin`, and nothing is rebased.

    A path has at most `size` edges, and each sum is off by at most 2^-24 of its magnitude in
    float32. In float64 it is 2^-53, and as much again for the sums that gave the margin.
    Any sum is within `size` scores of the incoming one, and that as near to the outgoing one.
    """
    if single_precision:
        magnitude: double = min(margin * 2.0**23 / (size + 1), REBASE_AT)
    else:
        magnitude = min(margin * 2.0**51 / (size + 1), TRAILER)
    return cast(u32, max(magnitude - 2 * size * (largest_score + 1 / 128.0) - 1, 0))
