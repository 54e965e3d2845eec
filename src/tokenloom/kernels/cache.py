"""The cache. Each step is a pass over a window, so that memory is fetched ahead of its use and
no branch depends on whether one text hits."""

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    TOO_LONG,
    BufferRef,
    Status,
    Text,
    U8s,
    U32s,
    append,
    release,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cache import (
    ARENA_BYTES,
    FIRST_BUCKET_BITS,
    IN_ARENA,
    IN_OVERFLOW,
    LAST_BUCKET_BITS,
    LONGEST_INLINE_KEY,
    LONGEST_KEY,
    RECENT,
    CacheRef,
    Cell,
    Cells,
    Entries,
    Entry,
    WindowRef,
    size_of,
    text_of,
)
from cython.cimports.tokenloom.kernels.cpu import load64, prefetch, rarely
from cython.cimports.tokenloom.kernels.hashing import hash_text, low_bytes, same_text
from cython.cimports.tokenloom.kernels.tables import allocate_table
from cython.cimports.tokenloom.kernels.vectors import VECTOR_BYTES, load, store

# By size: the bits of 16 bytes that belong to a text, but never the last byte.
_TEXT_BITS = cython.declare(Cell[17])  # type: ignore[index]
for _size in range(17):
    _TEXT_BITS[_size].low = (1 << 8 * min(_size, 8)) - 1
    _TEXT_BITS[_size].high = ((1 << 8 * min(_size, 15)) - 1) >> 64


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _hash(low: u64, high: u64) -> u64:
    return (low * cast(u64, 0x9E3779B97F4A7C15) >> 7 ^ low ^ high) * cast(u64, 0xD6E8FEB86659FD93)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _differ(a: Cells, b: Cells) -> cython.bint:
    return (a.low ^ b.low) | (a.high ^ b.high) != 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def look_up(cache: CacheRef, window: WindowRef, outermost: cython.bint) -> Status:
    if rarely(not cache.entries or _is_crowded(cache)) and not _grow(cache):
        return NO_MEMORY
    if rarely(outermost and cache.arena.size > ARENA_BYTES):
        memset(cache.entries, 0, _entry_count(cache) * cython.sizeof(Entry))
        cache.arena.size = 0
    window.overflow.size = window.miss_count = window.repeat_count = 0
    _make_keys(cache, window)
    pending: size_t = _probe(window)
    if pending:
        _sort_out(cache, window, pending)
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _make_keys(cache: CacheRef, window: WindowRef) -> cython.void:
    entries: Entries = cache.entries
    shift: u32 = cache.shift
    text: Text = window.text
    starts: U32s = cast(U32s, window.starts)
    stride: size_t = window.stride
    long_count: size_t = 0
    i: size_t
    for i in range(window.count):
        size: u64 = min(starts[1] - starts[0], 16)
        low: u64 = load64(text + starts[0]) & _TEXT_BITS[size].low
        high: u64 = load64(text + starts[0] + 8) & _TEXT_BITS[size].high
        high |= (size << 4 | window.tags[i]) << 56
        starts += stride
        window.keys[i] = Cell(low, high)
        window.buckets[i] = entries + 2 * (_hash(low, high) >> shift)
        prefetch(window.buckets[i])
        window.pending[long_count] = i
        long_count += size >> 4
    k: size_t
    for k in range(long_count):
        i = window.pending[k]
        size = size_of(window, i)
        # A text too long to keep needs no true hash, as no entry has its size.
        low = hash_text(text_of(window, i), min(size, LONGEST_KEY))
        high = size | cast(u64, window.tags[i]) << 56
        window.keys[i] = Cell(low, high)
        window.buckets[i] = entries + 2 * (_hash(low, high) >> shift)
        prefetch(window.buckets[i])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _probe(window: WindowRef) -> size_t:
    """Copy out the values. Return how many texts missed, or have their ids in the arena."""
    count: size_t = 0
    i: size_t
    for i in range(window.count):
        key: Cells = window.keys + i
        entry: Entries = window.buckets[i]
        entry += _differ(key, cython.address(entry.key))
        window.values[i] = entry.value
        window.pending[count] = i
        count += _differ(key, cython.address(entry.key)) | entry.value.high >> 63
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sort_out(cache: CacheRef, window: WindowRef, pending: size_t) -> cython.void:
    """Keep the pending texts that are really in the arena, and list the rest as misses."""
    absent: size_t = 0
    long_hits: size_t = 0
    k: size_t
    i: size_t
    for k in range(pending):
        i = window.pending[k]
        key: Cells = window.keys + i
        bucket: Entries = window.buckets[i]
        missed: cython.bint = _differ(key, cython.address(bucket[0].key)) & _differ(
            key, cython.address(bucket[1].key)
        )
        prefetch(cache.arena.data + (cast(u32, window.values[i].low) & (cast(u32, missed) - 1)))
        window.pending[absent] = window.spilled[long_hits] = i
        absent += missed
        long_hits += (not missed) & (key.high >> 60 == 0)
    for k in range(long_hits):
        i = window.spilled[k]
        size: size_t = size_of(window, i)
        kept: Text = cache.arena.data + cast(u32, window.values[i].low) - size
        if rarely(not same_text(text_of(window, i), kept, size)):
            window.pending[absent] = i
            absent += 1
    for k in range(absent):
        _add_miss(window, window.pending[k])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_miss(window: WindowRef, i: size_t) -> cython.void:
    """A new word tends to come again at once, and is then encoded only once."""
    slot: size_t = cast(size_t, window.buckets[i]) // 64 % RECENT
    twin: size_t = window.misses[window.recent[slot]]
    repeated: cython.bint = (window.recent[slot] < window.miss_count) & (
        not _differ(window.keys + i, window.keys + twin)
    )
    if repeated & (window.keys[i].high >> 60 == 0):
        repeated = same_text(text_of(window, i), text_of(window, twin), size_of(window, i))
    window.repeats[window.repeat_count] = i << 16 | twin
    window.repeat_count += repeated
    window.misses[window.miss_count] = i
    window.recent[slot] = window.recent[slot] if repeated else window.miss_count
    window.miss_count += not repeated


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def remember(cache: CacheRef, window: WindowRef, ids: Text, width: size_t) -> Status:
    # The last byte of a four-byte id is 0, so the size can stand in for it.
    longest_inline: size_t = 16 if width == 4 else 14
    k: size_t
    for k in range(window.miss_count):
        i: size_t = window.misses[k]
        result: Text = ids + window.results[k].start
        size: u64 = window.results[k].end - window.results[k].start
        value: Cells = window.values + i
        if size <= longest_inline and size_of(window, i) <= LONGEST_INLINE_KEY:
            value[0] = Cell(load64(result), low_bytes(load64(result + 8), 7) | size << 56)
        else:
            status: Status = _spill(cache, window, i, result, size)
            if status:
                return status
            if value.high >> 56 == IN_OVERFLOW:
                continue
        _insert(cache, Entry(window.keys[i], value[0]))
    for k in range(window.repeat_count):
        window.values[window.repeats[k] >> 16] = window.values[window.repeats[k] & 0xFFFF]
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spill(cache: CacheRef, window: WindowRef, i: size_t, ids: Text, size: u64) -> Status:
    key_size: size_t = size_of(window, i)
    if key_size > LONGEST_KEY or size > 8 * LONGEST_KEY or cache.arena.size > ARENA_BYTES:
        if (window.overflow.size + size) >> 32:
            return TOO_LONG
        window.values[i] = Cell(window.overflow.size | size << 32, cast(u64, IN_OVERFLOW) << 56)
        return OK if append(cython.address(window.overflow), ids, size) else NO_MEMORY
    if not reserve(cython.address(cache.arena), key_size + size):
        return NO_MEMORY
    if key_size > LONGEST_INLINE_KEY:
        _copy(cache.arena.data + cache.arena.size, text_of(window, i), key_size)
        cache.arena.size += key_size
    window.values[i] = Cell(cache.arena.size | size << 32, cast(u64, IN_ARENA) << 56)
    _copy(cache.arena.data + cache.arena.size, ids, size)
    cache.arena.size += size
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _copy(out: U8s, data: Text, size: size_t) -> cython.void:
    """Whole vectors, running into the padding of both."""
    store(out, load(data))
    at: size_t = VECTOR_BYTES
    while at < size:
        store(out + at, load(data + at))
        at += VECTOR_BYTES


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _insert(cache: CacheRef, entry: Entry) -> cython.void:
    """Common words come early, so a bucket's first entry is seldom replaced."""
    bucket: Entries = cache.entries + 2 * (_hash(entry.key.low, entry.key.high) >> cache.shift)
    cache.inserts += 1
    bucket[(bucket.key.high != 0) & ((bucket[1].key.high == 0) | (cache.inserts & 7 != 0))] = entry


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def emit(cache: CacheRef, window: WindowRef, out: BufferRef, ends: U32s) -> Status:
    count: size_t = window.count
    if not reserve(out, 16 * count):
        return NO_MEMORY
    data: U8s = out.data
    size: size_t = out.size
    i: size_t
    for i in range(count):
        value: Cells = window.values + i
        mark: size_t = cast(Text, value)[15]
        if mark < IN_ARENA:
            memcpy(data + size, value, 16)
            data[size + 15] = 0
            size += mark
        else:
            out.size = size
            if not reserve(out, (value.low >> 32) + 16 * count):
                return NO_MEMORY
            data = out.data
            home: Text = cache.arena.data if mark == IN_ARENA else window.overflow.data
            _copy(data + size, home + cast(u32, value.low), value.low >> 32)
            size += value.low >> 32
        if ends:
            ends[i] = size
    out.size = size
    return TOO_LONG if ends and size >> 32 else OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _entry_count(cache: CacheRef) -> size_t:
    return cast(size_t, 2) << (64 - cache.shift)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_crowded(cache: CacheRef) -> cython.bint:
    return 64 - cache.shift < LAST_BUCKET_BITS and 3 * cache.inserts > _entry_count(cache)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _grow(cache: CacheRef) -> cython.bint:
    old: Entries = cache.entries
    old_count: size_t = _entry_count(cache) if old else 0
    bits: u32 = min(64 - cache.shift + 3, LAST_BUCKET_BITS) if old else FIRST_BUCKET_BITS
    block: cython.p_void
    entries: Entries = cast(
        Entries, allocate_table(cast(size_t, 64) << bits, cython.address(block))
    )
    if not entries:
        return False
    cache.entries, cache.shift, cache.inserts = entries, 64 - bits, 0
    i: size_t
    for i in range(old_count):
        if old[i].key.high:
            _insert(cache, old[i])
    free(cache.block)
    cache.block = block
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def release_cache(cache: CacheRef) -> cython.void:
    free(cache.block)
    release(cython.address(cache.arena))
