# Byte strings and how often each was seen.

from tokenloom.kernels.base cimport Buffer, Text, u32, u64
from tokenloom.kernels.train.common cimport breathe

# The text follows, and then the next Word at a multiple of 8 bytes.
ctypedef struct Word:
    u64 count
    u32 size
    u32 tag  # equal texts with different tags are different words
ctypedef Word* WordRef
ctypedef WordRef* WordRefs

ctypedef struct Sighting:
    Text text  # 16 bytes past it may be read
    u64 count
    u32 size
    u32 tag
ctypedef Sighting* Sightings

cdef enum:
    SIGHTINGS_AT_ONCE = 256


cdef class WordCounts:
    cdef Buffer arena
    # 0, or the high half of the hash above one plus the word's place in the arena, over 8.
    cdef u64* slots
    cdef u32 slot_bits
    cdef readonly size_t distinct

    cdef int add_all(self, Sighting* sightings, size_t count) except -1 nogil
    cdef int insert(self, Sighting* sighting, u64 digest, u64* slot) except -1 nogil
    cdef int make_room(self) except -1 nogil
    cdef void clear(self) noexcept nogil


cdef inline Text word_text(Word* word) noexcept nogil:
    return <Text>(word + 1)


cdef inline size_t word_bytes(size_t text_size) noexcept nogil:
    return sizeof(Word) + (text_size + 7) // 8 * 8


cdef inline Word* first_word(Buffer* arena) noexcept nogil:
    return <Word*>arena.data if arena.size else NULL


cdef inline Word* next_word(Buffer* arena, Word* word) noexcept nogil:
    cdef Text after = <Text>word + word_bytes(word.size)
    return <Word*>after if after < arena.data + arena.size else NULL


cdef inline Word* step(Buffer* arena, Word* word) except? NULL:
    """`next_word`, with a breath at each megabyte."""
    cdef Word* after = next_word(arena, word)
    if (<size_t>after ^ <size_t>word) >> 20:
        breathe()
    return after
