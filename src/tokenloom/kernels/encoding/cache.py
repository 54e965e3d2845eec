"""The cache's table: keeps the ids of new texts, writes out a window's ids, and grows."""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memset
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
from cython.cimports.tokenloom.kernels.cpu import load64, rarely
from cython.cimports.tokenloom.kernels.encoding.cache import (
    ARENA_BYTES,
    FIRST_BUCKET_BITS,
    IN_ARENA,
    IN_OVERFLOW,
    LAST_BUCKET_BITS,
    LONGEST_INLINE_KEY,
    LONGEST_KEY,
    Buckets,
    CacheRef,
    Cell,
    Cells,
    WindowRef,
    bucket_at,
    place_of,
    size_of,
    text_of,
)
from cython.cimports.tokenloom.kernels.hashing import low_bytes
from cython.cimports.tokenloom.kernels.tables import allocate_table
from cython.cimports.tokenloom.kernels.vectors import (
    VECTOR_BYTES,
    load,
    mask_16,
    store,
)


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
        _insert(cache, window.places[i], window.keys[i], value[0])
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
        return OK if append(address(window.overflow), ids, size) else NO_MEMORY
    if not reserve(address(cache.arena), key_size + size):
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
def _insert(cache: CacheRef, place: u32, key: Cell, value: Cell) -> cython.void:
    """Most new words never come again, so they must hit once before they displace a first entry."""
    bucket: Buckets = bucket_at(cache, place)
    way: size_t = bucket.keys[0].low != 0
    bucket.keys[way], bucket.values[way] = key, value
    cache.inserts += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def emit(cache: CacheRef, window: WindowRef, out: BufferRef, ends: U32s) -> Status:
    if not ends:
        return _emit(cache, window, out, cython.NULL)
    return _emit(cache, window, out, ends)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _emit(cache: CacheRef, window: WindowRef, out: BufferRef, ends: U32s) -> Status:
    count: size_t = window.count
    if not reserve(out, 16 * count):
        return NO_MEMORY
    ids_only: Cell = Cell(~cast(u64, 0), ~cast(u64, 0) >> 8)
    data: U8s = out.data
    size: size_t = out.size
    i: size_t
    for i in range(count):
        value: Cells = window.values + i
        mark: size_t = cast(Text, value)[15]
        if rarely(mark >= IN_ARENA):
            out.size = size
            if not reserve(out, (value.low >> 32) + 16 * count):
                return NO_MEMORY
            data = out.data
            home: Text = cache.arena.data if mark == IN_ARENA else window.overflow.data
            _copy(data + size, home + cast(u32, value.low), value.low >> 32)
            size += value.low >> 32
        else:
            mask_16(data + size, value, address(ids_only))
            size += mark
        if ends:
            ends[i] = size
    out.size = size
    return TOO_LONG if ends and size >> 32 else OK


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def make_room(cache: CacheRef) -> cython.bint:
    if cache.inserts >= cache.grows_at and not _grow(cache):
        return False
    if cache.arena.size > ARENA_BYTES:
        memset(cache.buckets, 0, cast(size_t, 64) << cache.bits)
        cache.arena.size = 0
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _grow(cache: CacheRef) -> cython.bint:
    old: Buckets = cache.buckets
    old_count: size_t = cast(size_t, 1) << cache.bits if old else 0
    bits: u32 = min(cache.bits + 2, LAST_BUCKET_BITS) if old else FIRST_BUCKET_BITS
    block: cython.p_void = cython.NULL
    buckets: Buckets = cast(Buckets, allocate_table(cast(size_t, 64) << bits, address(block)))
    if not buckets:
        return False
    cache.buckets, cache.bits, cache.inserts = buckets, bits, 0
    # Fresh memory costs more than a few misses, and so does a table that is mostly out of reach.
    cache.grows_at = (
        ~cast(size_t, 0) if bits == LAST_BUCKET_BITS else cast(size_t, 12 if old else 4) << bits
    )
    i: size_t
    for i in range(2 * old_count):
        key: Cells = old[i // 2].keys + i % 2
        if key.low:
            _insert(cache, place_of(cache, key), key[0], old[i // 2].values[i % 2])
    free(cache.block)
    cache.block = block
    # A cache this busy gets all of its arena at once, which takes memory only as it is used.
    if bits > FIRST_BUCKET_BITS:
        reserve(address(cache.arena), ARENA_BYTES - min(cache.arena.size, ARENA_BYTES) + 4096)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def release_cache(cache: CacheRef) -> cython.void:
    free(cache.block)
    release(address(cache.arena))
