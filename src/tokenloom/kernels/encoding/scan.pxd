# Finds the places where cut rules hold.

from tokenloom.kernels.base cimport Buffer, Status, Text, u8, u32
from tokenloom.kernels.models.fragments cimport Fragmenter

cdef enum:
    ASTRAL = 0x10000  # stands for every character past the Basic Multilingual Plane
    EDGE_KIND = 0
    KIND_TABLE_BYTES = 128

# Characters that all rules treat alike are of one kind, below 32. For each of a rule's four
# places, a table gives each kind a bit for each rule that admits it there.
ctypedef struct CutTable:
    const u8* kinds  # by code point, up to ASTRAL
    const u8* earlier
    const u8* before
    const u8* after
    const u8* then
    # By kind, not 0 for the letters of a seam and for its spoilers.
    const u8* letters
    const u8* spoilers
    u32 letter_kinds  # a bit for each, or 0 if there are no seams
    const u8* spanned
    bint has_partial
    u32 digit_group  # so many digits of a long number are a piece, or 0
ctypedef const CutTable* CutTableRef


cdef class Cuts:
    cdef CutTable table
    cdef bytes kinds, places
    cdef Fragmenter fragmenter


# Replace the content of `cuts` by u32 offsets: 0, each cut, and `size`, which is not 0.
cdef Status find_cuts(CutTableRef table, Text text, size_t size, Buffer* kinds, Buffer* cuts) noexcept nogil
