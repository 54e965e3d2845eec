# The one BPE table: (left, right) -> priority and result.

from tokenloom.kernels.base cimport u32, u64
from tokenloom.kernels.cpu cimport lowest_bit, rarely
from tokenloom.kernels.vectors cimport match_8

cdef enum:
    # A priority is stored shifted up by so many bits, which leaves room for a position.
    POSITION_BITS = 6
    NO_MERGE = 0x7FFFFFFF
    LOOK_FURTHER = 0x7FFFFFFE
    TIED = 0x7FFFFFFF
    FURTHEST = 30

# Seven pairs. The last value is what to make of a pair that is none of them.
ctypedef struct PairBucket:
    u32 tags[8]
    u32 values[8]
ctypedef PairBucket* PairBuckets

# The hash is one-to-one, and there are so many buckets that two pairs with one tag lie over
# FURTHEST apart. So the tag identifies the pair.
ctypedef struct PairMap:
    PairBucket* buckets
    void* block
    u64 bucket_count
    u64 left_factor
    u64 right_factor
    u32 tag_shift
ctypedef PairMap* PairMapRef

ctypedef struct MergeTable:
    PairMap priorities
    u32* results   # by priority, or NULL if the priority is the result
    PairMap ties   # the results of priorities that are marked TIED
    u32 no_symbol  # in no pair
    u64 no_pair    # the hash of two of those
ctypedef MergeTable* MergeTableRef


cdef int open_pair_map(PairMap* pairs, size_t capacity, u32 symbol_count) except -1
# A pair that is there already gets the new value.
cdef int put_pair(PairMap* pairs, u32 left, u32 right, u32 value) except -1


cdef inline u64 hash_pair(const PairMap* pairs, u32 left, u32 right) noexcept nogil:
    return left * pairs.left_factor + right * pairs.right_factor


cdef inline PairBucket* bucket_of(const PairMap* pairs, u64 digest) noexcept nogil:
    return pairs.buckets + ((digest >> 32) * pairs.bucket_count >> 32)


cdef inline u32 find_in(const PairBucket* bucket, u32 tag) noexcept nogil:
    cdef u32 value = bucket.values[lowest_bit(match_8(bucket.tags, tag) | 0x80)]
    while rarely(value == LOOK_FURTHER):
        bucket += 1
        value = bucket.values[lowest_bit(match_8(bucket.tags, tag) | 0x80)]
    return value


cdef inline u32 find_pair(const PairMap* pairs, u32 left, u32 right) noexcept nogil:
    cdef u64 digest = hash_pair(pairs, left, right)
    return find_in(bucket_of(pairs, digest), <u32>(digest >> pairs.tag_shift))


cdef inline u32 result_of(const MergeTable* table, u32 key, u32 left, u32 right) noexcept nogil:
    if table.results == NULL:
        return key >> POSITION_BITS
    cdef u32 result = table.results[key >> POSITION_BITS]
    return find_pair(&table.ties, left, right) if rarely(result == TIED) else result
