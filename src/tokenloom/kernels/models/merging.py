"""Merges many short words side by side: the best pair, the leftmost among equals, each time."""

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import highest_bit, lowest_bit, prefetch
from cython.cimports.tokenloom.kernels.models.merging import (
    LANES,
    WordList,
    Words,
)
from cython.cimports.tokenloom.kernels.models.pairs import (
    NO_MERGE,
    MergeTable,
    MergeTableRef,
    PairMapRef,
    bucket_of,
    find_in,
    hash_pair,
    result_of,
)
from cython.cimports.tokenloom.kernels.vectors import (
    VECTOR_BYTES,
    Vector,
    least_word,
    load,
    min_words,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def merge_words(
    shared: MergeTableRef, active: WordList, count: size_t, lanes: size_t
) -> cython.void:
    """One merge for each word in turn, so that one word's wait for memory is another's work."""
    table: MergeTable = shared[0]
    word: Words
    kept: size_t = 0
    i: size_t
    for i in range(count):
        word = active[i]
        best: u32 = _least_key(word, 32) if lanes == 32 else _least_key(word, LANES)
        word.best, active[kept] = best, word
        kept += best != NO_MERGE
    while kept:
        count, kept = kept, 0
        for i in range(count):
            _merge_best(cython.address(table), active[i])
        for i in range(count):
            word = active[i]
            at: u32 = word.best % LANES
            before: u32 = word.before
            # The least of the old keys is found while the two new ones are on their way.
            best = _least_key(word, 32) if lanes == 32 else _least_key(word, LANES)
            left: u32 = find_in(word.buckets[0], word.tags[0]) | before
            right: u32 = find_in(word.buckets[1], word.tags[1]) | at
            best = min(best, left, right)
            word.keys[before], word.keys[at] = left, right
            word.best, active[kept] = best, word
            kept += best != NO_MERGE


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _least_key(word: Words, lanes: size_t) -> u32:
    least: Vector = load(word.keys)
    lane: size_t
    for lane in range(1, 4 * lanes // VECTOR_BYTES):
        least = min_words(least, load(word.keys + lane * VECTOR_BYTES // 4))
    return least_word(least)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _merge_best(table: MergeTableRef, word: Words) -> cython.void:
    at: u32 = word.best % LANES
    below: u64 = (cast(u64, 1) << at) - 1
    above: u64 = word.alive & ~(2 * below + 1)
    right: u32 = lowest_bit(above)
    result: u32 = result_of(table, word.best, word.symbols[at], word.symbols[right])
    word.symbols[at] = result
    before: u32 = highest_bit(word.alive & below)
    word.alive ^= above & -above
    word.keys[before] = word.keys[at] = word.keys[right] = NO_MERGE
    word.before = before
    above &= above - 1
    pairs: PairMapRef = cython.address(table.priorities)
    # A pair with an end of the word would miss anywhere, so it need not fetch a new bucket.
    beginning: u64 = -cast(u64, before == 0)
    ending: u64 = -cast(u64, above & (above - 1) == 0)
    digest: u64 = hash_pair(pairs, word.symbols[before], result)
    _request(pairs, word, 0, digest ^ (digest ^ table.no_pair) & beginning)
    digest = hash_pair(pairs, result, word.symbols[lowest_bit(above)])
    _request(pairs, word, 1, digest ^ (digest ^ table.no_pair) & ending)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _request(pairs: PairMapRef, word: Words, side: size_t, digest: u64) -> cython.void:
    word.tags[side] = cast(u32, digest >> pairs.tag_shift)
    word.buckets[side] = bucket_of(pairs, digest)
    prefetch(word.buckets[side])
