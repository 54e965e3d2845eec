# Finds how far a text goes on repeating itself, as a run of one character does.

from libc.string cimport memcmp

from tokenloom.kernels.base cimport Text

cdef enum:
    PERIOD = 12  # bytes; the size of any character divides it
    LEAP = 252


cdef inline size_t past_repeats(Text text, size_t at, size_t end) noexcept nogil:
    """Move on by whole periods while the one before `at` comes again, and a byte more of it."""
    while end - at > LEAP and not memcmp(text + at - PERIOD, text + at, LEAP + 1):
        at += LEAP
    return at
