# Counts the chunks between cuts, for one thread.

from tokenloom.kernels.base cimport Piece, Text, u32, u64
from tokenloom.kernels.train.words cimport SIGHTINGS_AT_ONCE, Sighting, WordCounts

cdef enum:
    RECENT_BITS = 15
    LONGEST_RECENT = 15

# The text, then zeros, and in the last byte its size below its tag.
ctypedef struct Recent:
    u64 low
    u64 high
    u64 count
ctypedef Recent* Recents


cdef class ChunkCounts:
    cdef readonly WordCounts table
    # Most chunks are short and common. They are counted here, and reach `table` when evicted.
    cdef Recent* recent
    cdef Sighting pending[SIGHTINGS_AT_ONCE]
    cdef Recent evicted[SIGHTINGS_AT_ONCE]  # the texts of `pending`
    cdef size_t pending_count

    # Count the chunks of adjoining segments, whose `token` fields hold their edges.
    cdef int count(self, Text text, Piece* segments, size_t segment_count, u32* cuts) except -1 nogil
    cdef int see(self, Text text, u32 size, u32 tag) except -1 nogil
    cdef int evict(self, Recent* entry) except -1 nogil
    cdef int hold(self, Sighting sighting) except -1 nogil
    # Make `table` complete.
    cdef int settle(self) except -1 nogil
