# Random numbers that depend only on a seed, on every platform: the SplitMix64 sequence.

from tokenloom.kernels.base cimport u64

ctypedef struct Dropout:
    double rate
    u64 state
    bint retries  # a dropped merge is tried again after the next step, and is not lost
ctypedef Dropout* DropoutRef


cdef inline double uniform(u64* state) noexcept nogil:
    """At least 0 and below 1."""
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef u64 bits = (state[0] ^ state[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
    return <long long>((bits ^ bits >> 31) >> 11) * (1.0 / 9007199254740992.0)
