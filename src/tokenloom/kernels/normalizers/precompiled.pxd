from tokenloom.kernels.base cimport Span, Text

# A character's part in grapheme clusters: one class, and two flags for Indic conjuncts.
cdef enum:
    CONTROL = 1
    PREPEND, EXTEND, ZWJ, SPACING_MARK
    LEAD, VOWEL, TAIL, OPEN_SYLLABLE, SYLLABLE
    PICTURE, CONSONANT
    LINKER = 16
    IN_CONJUNCT = 32

# Deals out the origins of the input's characters in order, as tokenizers does.
ctypedef struct Dealer:
    Text text
    Span* origins
    size_t source  # the next input character to deal
    size_t spare   # the size of the last character written, if it only shares an origin
    bint at_start  # nothing has been written since the segment's start
ctypedef Dealer* DealerRef
