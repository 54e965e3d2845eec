"""Finds a window of texts in the cache. Each step is a pass over the window, so that memory is
fetched ahead of its use and no branch depends on whether one text hits. A window of few texts
cannot repay the passes, and takes a shorter way."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    Status,
    Text,
    U8s,
    U32s,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load64, prefetch, rarely
from cython.cimports.tokenloom.kernels.encoding.cache import (
    AHEAD,
    ARENA_BYTES,
    FEW_TEXTS,
    LONG_TAG,
    LONGEST_KEY,
    RECENT,
    Buckets,
    CacheRef,
    Cell,
    Cells,
    WindowRef,
    bucket_at,
    hash_key,
    make_room,
    place_of,
    size_of,
    text_of,
)
from cython.cimports.tokenloom.kernels.hashing import hash_text, same_text
from cython.cimports.tokenloom.kernels.vectors import (
    differ_16,
    mask_inverse_16,
)

# By size: the bytes that a text has in its key. A long text has none, and so matches no entry.
_TEXT_BITS = cython.declare(Cell[17])
for _size in range(16):
    _TEXT_BITS[_size] = Cell((1 << 8 * min(_size, 8)) - 1, ((1 << 8 * _size) - 1) >> 64)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_up(cache: CacheRef, window: WindowRef, outermost: cython.bint) -> Status:
    is_full: cython.bint = cache.inserts >= cache.grows_at or cache.arena.size > ARENA_BYTES
    if rarely(outermost and is_full) and not make_room(cache):
        return NO_MEMORY
    window.overflow.size = 0
    absent: size_t = 0
    k: size_t
    if window.count <= FEW_TEXTS:
        for k in range(_probe_few(cache, window)):
            window.pending[absent] = window.pending[k]
            absent += not _probe_again(cache, window, window.pending[k])
    else:
        _make_keys(cache, window)
        pending: size_t = _probe_first_entries(cache, window)
        _make_long_keys(cache, window, pending)
        absent = _probe_both_entries(cache, window, pending)
    _list_misses(window, absent)
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probe_few(cache: CacheRef, window: WindowRef) -> size_t:
    """What `_make_keys` and `_probe_first_entries` do, in one pass."""
    text: Text = window.text
    starts: U32s = cast(U32s, window.starts)
    stride: size_t = window.stride
    buckets: Text = cast(Text, cache.buckets)
    shift: u32 = 32 - cache.bits
    tag: u64 = cast(u64, window.tag) << 56
    pending: size_t = 0
    i: size_t
    for i in range(window.count):
        bits: Cells = _TEXT_BITS + min(starts[1] - starts[0], 16)
        start: Text = text + starts[0]
        key: Cell = Cell(~load64(start) & bits.low, ~load64(start + 8) & bits.high | tag)
        place: u32 = hash_key(address(key)) >> shift << 6
        key.high |= cast(u64, window.edges[i]) << 56
        bucket: Buckets = cast(Buckets, buckets + place)
        window.keys[i].low, window.keys[i].high, window.places[i] = key.low, key.high, place
        window.values[i] = bucket.values[0]
        window.pending[pending] = i
        pending += not _same(bucket.keys[0], key)
        starts += stride
    return pending


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probe_again(cache: CacheRef, window: WindowRef, i: size_t) -> cython.bint:
    is_long: cython.bint = window.keys[i].low == 0
    if is_long:
        _make_long_key(cache, window, i)
    bucket: Buckets = bucket_at(cache, window.places[i])
    way: size_t = _same(bucket.keys[1], window.keys[i])
    if not way | _same(bucket.keys[0], window.keys[i]):
        return False
    window.values[i] = bucket.values[way]
    _promote(bucket, way)
    return not is_long or _holds_text(cache, window, i)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _same(one: Cell, other: Cell) -> cython.bint:
    return (one.low ^ other.low | one.high ^ other.high) == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _make_long_key(cache: CacheRef, window: WindowRef, i: size_t) -> cython.void:
    size: u64 = size_of(window, i)
    # A text too long to keep needs no true hash, as no entry has its size.
    digest: u64 = hash_text(text_of(window, i), min(size, LONGEST_KEY))
    key: Cell = Cell(digest | 1, window.keys[i].high | size | cast(u64, LONG_TAG) << 56)
    window.keys[i], window.places[i] = key, place_of(cache, address(key))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _promote(bucket: Buckets, way: size_t) -> cython.void:
    key: Cell = bucket.keys[way]
    value: Cell = bucket.values[way]
    bucket.keys[way], bucket.values[way] = bucket.keys[0], bucket.values[0]
    bucket.keys[0], bucket.values[0] = key, value


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _holds_text(cache: CacheRef, window: WindowRef, i: size_t) -> cython.bint:
    """Whether the entry that a long key found is for this very text."""
    size: size_t = size_of(window, i)
    kept: Text = cache.arena.data + cast(u32, window.values[i].low) - size
    return same_text(text_of(window, i), kept, size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _measure(window: WindowRef, i: u32, starts: U32s, count: u32) -> cython.void:
    """Texts are taken four at a time, so some past the last are made up, as long ones."""
    inside: u32 = -cast(u32, i < count)
    window.places[i] = starts[0] & inside
    window.masks[i] = min(starts[1] - starts[0] | ~inside, 16) * cython.sizeof(Cell)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _make_keys(cache: CacheRef, window: WindowRef) -> cython.void:
    text: Text = window.text
    starts: U32s = cast(U32s, window.starts)
    count: u32 = window.count
    stride: size_t = window.stride
    i: size_t
    j: size_t
    # Whole vectors where they can be had: what lies past the last text does no harm.
    if stride == 1:
        for i in range((count + 15) & ~15):
            _measure(window, i, starts + i, count)
    elif stride == 2:
        for i in range((count + 15) & ~15):
            _measure(window, i, starts + 2 * i, count)
    else:
        for i in range(count + 3):
            _measure(window, i, starts + stride * min(i, count - 1), count)
    tag: Cell = Cell(0, cast(u64, window.tag) << 56)
    upcoming: Text = window.upcoming or text
    for i in range(0, count, 4):
        prefetch(upcoming + window.places[i])
        for j in range(4):
            mask: Text = cast(Text, _TEXT_BITS) + window.masks[i + j]
            mask_inverse_16(window.keys + i + j, text + window.places[i + j], mask, address(tag))
    shift: u32 = 32 - cache.bits
    for i in range((count + 15) & ~15):
        window.places[i] = hash_key(window.keys + i) >> shift << 6
    step: size_t = 1 if window.all_have_edges else max(count - 1, 1)
    i = 0
    while i < count:
        if window.edges[i] or window.all_have_edges:
            cast(U8s, window.keys + i)[15] |= window.edges[i]
        i += step


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probe_first_entries(cache: CacheRef, window: WindowRef) -> size_t:
    """Copy out the values, list the texts that need a second look, and return their number."""
    buckets: Text = cast(Text, cache.buckets)
    count: size_t = window.count
    pending: size_t = 0
    i: size_t
    j: size_t
    for i in range(AHEAD):
        prefetch(buckets + window.places[i])
    for i in range(0, count, 4):
        for j in range(4):
            prefetch(buckets + window.places[i + j + AHEAD])
            bucket: Buckets = cast(Buckets, buckets + window.places[i + j])
            differs: u32 = differ_16(bucket.keys, window.keys + i + j)
            window.values[i + j] = bucket.values[0]
            window.pending[pending] = i + j
            pending += differs
    return pending - (-count & 3)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _make_long_keys(cache: CacheRef, window: WindowRef, pending: size_t) -> cython.void:
    long_count: size_t = 0
    k: size_t
    for k in range(pending):
        window.longs[long_count] = window.pending[k]
        long_count += window.keys[window.pending[k]].low == 0
    for k in range(long_count):
        _make_long_key(cache, window, window.longs[k])
        prefetch(bucket_at(cache, window.places[window.longs[k]]))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probe_both_entries(cache: CacheRef, window: WindowRef, pending: size_t) -> size_t:
    """Leave only the texts that are absent pending. A hit moves to the front of its bucket."""
    absent: size_t = 0
    long_hits: size_t = 0
    k: size_t
    i: size_t
    for k in range(pending):
        i = window.pending[k]
        bucket: Buckets = bucket_at(cache, window.places[i])
        way: size_t = not differ_16(bucket.keys + 1, window.keys + i)
        missed: size_t = differ_16(bucket.keys, window.keys + i) & (way ^ 1)
        window.values[i] = bucket.values[way]
        _promote(bucket, way)
        window.pending[absent] = i
        window.longs[long_hits] = i
        absent += missed
        long_hits += (missed ^ 1) & window.keys[i].high >> 63
    for k in range(long_hits):
        prefetch(cache.arena.data + cast(u32, window.values[window.longs[k]].low) - 16)
    for k in range(long_hits):
        i = window.longs[k]
        if rarely(not _holds_text(cache, window, i)):
            window.pending[absent] = i
            absent += 1
    return absent


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _list_misses(window: WindowRef, absent: size_t) -> cython.void:
    """A new word tends to come again at once, and is then encoded only once."""
    misses: size_t = 0
    repeats: size_t = 0
    k: size_t
    for k in range(absent):
        i: size_t = window.pending[k]
        slot: size_t = (window.places[i] >> 6) % RECENT
        known: size_t = window.recent[slot]
        twin: size_t = window.pending[known]
        repeated: size_t = (known < k) & (not differ_16(window.keys + i, window.keys + twin))
        if repeated & window.keys[i].high >> 63:
            repeated = same_text(text_of(window, i), text_of(window, twin), size_of(window, i))
        window.repeats[repeats], window.misses[misses] = i << 16 | twin, i
        window.recent[slot] = k
        repeats += repeated
        misses += repeated ^ 1
    window.miss_count, window.repeat_count = misses, repeats
