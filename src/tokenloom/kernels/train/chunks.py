"""The hot path of counting: one look-up for each chunk of the corpus."""

import cython
from cython import cast, size_t, sizeof
from cython.cimports.libc.stdlib import free
from cython.cimports.tokenloom.kernels.base import SEGMENT_END, Piece, Pieces, Text, U32s, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load64, rarely
from cython.cimports.tokenloom.kernels.train.chunks import (
    LONGEST_RECENT,
    RECENT_BITS,
    Recent,
    Recents,
)
from cython.cimports.tokenloom.kernels.train.common import zeroed
from cython.cimports.tokenloom.kernels.train.words import SIGHTINGS_AT_ONCE, Sighting, WordCounts

# Read from 16 - n, this keeps the first n bytes.
MASK = cython.declare(cython.uchar[32], [255] * 16 + [0] * 16)  # type: ignore[misc, valid-type]


@cython.final
@cython.cclass
class ChunkCounts:
    def __init__(self) -> None:
        self.table = WordCounts()
        self.pending_count = 0
        self.recent = cast(Recents, zeroed(1 << RECENT_BITS, sizeof(Recent)))

    def __dealloc__(self) -> None:
        free(self.recent)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count(self, text: Text, segments: Pieces, segment_count: size_t, cuts: U32s) -> cython.int:
        """One scan made the cuts of all segments. A cut within a byte of a segment's end may rest
        on the neighbouring segment, so it is passed over."""
        i: size_t
        for i in range(segment_count):
            segment: Piece = segments[i]
            start: u32 = segment.start
            tag: u32 = segment.token & ~SEGMENT_END
            while cuts[0] < min(start + 2, segment.end):
                cuts += 1
            while cuts[0] + 1 < segment.end:
                self.see(text + start, cuts[0] - start, tag)
                start, tag = cuts[0], 0
                cuts += 1
            if start < segment.end:
                self.see(text + start, segment.end - start, tag | segment.token & SEGMENT_END)
        # What is pending may point into the text.
        count: size_t = self.pending_count
        self.pending_count = 0
        return self.table.add_all(self.pending, count)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def see(self, text: Text, size: u32, tag: u32) -> cython.int:
        if rarely(size > LONGEST_RECENT):
            return self.hold(Sighting(text, 1, size, tag))
        low: u64 = load64(text) & load64(MASK + 16 - size)
        high: u64 = load64(text + 8) & load64(MASK + 24 - size) | cast(u64, tag << 4 | size) << 56
        digest: u64 = (low ^ high * 31 ^ high >> 32) * cast(u64, 0x9E3779B97F4A7C15)
        entry: Recents = self.recent + (digest >> 64 - RECENT_BITS)
        if rarely((entry.low ^ low) | (entry.high ^ high) != 0):
            self.evict(entry)
            entry.low, entry.high = low, high
        entry.count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def evict(self, entry: Recents) -> cython.int:
        if not entry.count:
            return 0
        copy: Recents = self.evicted + self.pending_count
        copy[0] = entry[0]
        entry.count = 0
        return self.hold(
            Sighting(cast(Text, copy), copy.count, copy.high >> 56 & 15, copy.high >> 60)
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def hold(self, sighting: Sighting) -> cython.int:
        self.pending[self.pending_count] = sighting
        self.pending_count = (self.pending_count + 1) % SIGHTINGS_AT_ONCE
        return 0 if self.pending_count else self.table.add_all(self.pending, SIGHTINGS_AT_ONCE)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def settle(self) -> cython.int:
        i: size_t
        for i in range(1 << RECENT_BITS):
            self.evict(self.recent + i)
        return self.count(cython.NULL, cython.NULL, 0, cython.NULL)
