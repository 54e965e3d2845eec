"""Fills the hash table of symbol pairs."""

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import U32s, u32, u64
from cython.cimports.tokenloom.kernels.cpu import highest_bit, lowest_bit
from cython.cimports.tokenloom.kernels.models.pairs import (
    FURTHEST,
    LOOK_FURTHER,
    NO_MERGE,
    PairBuckets,
    PairMapRef,
    bucket_of,
    hash_pair,
)
from cython.cimports.tokenloom.kernels.tables import allocate_table
from cython.cimports.tokenloom.kernels.vectors import match_8

from tokenloom.errors import LimitError


@cython.cfunc
@cython.exceptval(-1, check=False)
def open_pair_map(pairs: PairMapRef, capacity: size_t, symbol_count: u32) -> cython.int:
    bits: u32 = max(highest_bit(symbol_count | 1) + 1, 16)
    odd: u64 = cast(u64, 0x9E3779B97F4A7C15)
    # The hash is (left, right), as one number of 2 * bits, times an odd number.
    pairs.left_factor = (odd >> (64 - 2 * bits) | 1) << (64 - bits)
    pairs.right_factor = (odd >> (64 - 2 * bits) | 1) << (64 - 2 * bits)
    pairs.tag_shift = 64 - 2 * bits
    pairs.bucket_count = max(capacity // 3, cast(u64, 4 * FURTHEST) << (2 * bits - 32))
    words: size_t = 16 * (pairs.bucket_count + FURTHEST + 1)
    pairs.buckets = cast(PairBuckets, allocate_table(4 * words, cython.address(pairs.block)))
    if not pairs.buckets:
        raise MemoryError
    i: size_t
    for i in range(words):
        cast(U32s, pairs.buckets)[i] = NO_MERGE
    return 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def put_pair(pairs: PairMapRef, left: u32, right: u32, value: u32) -> cython.int:
    digest: u64 = hash_pair(pairs, left, right)
    tag: u32 = cast(u32, digest >> pairs.tag_shift)
    bucket: PairBuckets = bucket_of(pairs, digest)
    for _ in range(FURTHEST):
        slot: size_t = lowest_bit(
            match_8(bucket.tags, tag) | match_8(bucket.values, NO_MERGE) | 0x80
        )
        if slot < 7:
            bucket.tags[slot], bucket.values[slot] = tag, value
            return 0
        bucket.values[7] = LOOK_FURTHER
        bucket += 1
    raise LimitError("too many of the vocabulary's merges share one hash")
