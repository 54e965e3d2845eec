from tokenloom.kernels.base cimport u32

# A character of a decomposed stretch.
ctypedef struct Part:
    u32 code
    u32 rank      # its combining class
    u32 order     # its place before sorting, which breaks ties
    u32 consumes  # how many input characters it stands for: 0 if it was split off one
ctypedef Part* Parts
ctypedef const void* Compared

# Hangul syllables decompose by arithmetic (The Unicode Standard, section 3.12).
cdef enum:
    SYLLABLE = 0xAC00
    SYLLABLES = 11172
    LEAD = 0x1100
    LEADS = 19
    VOWEL = 0x1161
    VOWELS = 21
    TAIL = 0x11A7  # stands for no tail
    TAILS = 28
