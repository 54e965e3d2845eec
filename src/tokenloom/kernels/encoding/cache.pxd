# One thread's bounded map from short texts to their ids, used a window of texts at a time.
# It deals in bytes, so ids may have any width.

from tokenloom.kernels.base cimport Buffer, Span, Status, Text, u8, u16, u32, u64

cdef enum:
    WINDOW = 1024
    FEW_TEXTS = 40  # so few are quicker to take one by one than in passes
    RECENT = 2048
    AHEAD = 96  # how far before its use a bucket is fetched
    FIRST_BUCKET_BITS = 15
    LAST_BUCKET_BITS = 18
    ARENA_BYTES = 0xC00000
    LONGEST_INLINE_KEY = 15
    LONGEST_KEY = 96
    # A tag sets texts apart that are spelled alike: three bits of edges, and these.
    CHUNK_TAG = 0x08
    FRAGMENT_TAG = 0x10
    LONG_TAG = 0x80
    # The last byte of a value, where that is not the size of the ids before it.
    IN_ARENA = 0x80
    IN_OVERFLOW = 0xC0

# A key is a short text, inverted so that no byte of it is 0, or a long text's hash and size.
# Its last byte is its tag.
# A value is ids and their size, or the u32 offset and size of ids that are kept elsewhere.
# In the arena, a long key's text comes just before its ids.
ctypedef struct Cell:
    u64 low
    u64 high
ctypedef Cell* Cells

# One cache line.
ctypedef struct Bucket:
    Cell keys[2]
    Cell values[2]
ctypedef Bucket* Buckets

# All zeros is an empty cache.
ctypedef struct Cache:
    Bucket* buckets
    void* block
    u32 bits
    size_t inserts
    size_t grows_at
    Buffer arena
ctypedef Cache* CacheRef

ctypedef struct Window:
    # The caller's: text i is text[starts[i * stride]:starts[i * stride + 1]].
    Text text
    const u32* starts
    size_t stride
    size_t count
    u8 tag
    u8 edges[WINDOW]
    bint all_have_edges  # or only the first and the last
    Text upcoming        # text that will be read after this, to be fetched meanwhile, or NULL
    # From `look_up`: the texts that the cache lacks, each once.
    size_t miss_count
    u16 misses[WINDOW]
    # The caller's again: where the ids of each miss are.
    Span results[WINDOW]

    Cell keys[WINDOW]
    u32 places[WINDOW + AHEAD]  # of each text, and later of its bucket, in bytes
    u32 masks[WINDOW + 4]
    u16 pending[WINDOW]
    Cell values[WINDOW]
    u16 longs[WINDOW]
    size_t repeat_count
    u32 repeats[WINDOW]  # a text that repeats a miss, above that miss's text
    u16 recent[RECENT]   # by hash, the likely place in `misses`
    Buffer overflow      # ids that the cache does not keep
ctypedef Window* WindowRef


# Grow the cache, or empty it, if that is due. False if memory ran out.
cdef bint make_room(Cache* cache) noexcept nogil
# Take the misses' ids from `ids`, which has PADDING after it. Each has `width` bytes.
cdef Status remember(Cache* cache, Window* window, Text ids, size_t width) noexcept nogil
# Append every text's ids to `out`, and if `ends` is not NULL note the size of `out` after each.
cdef Status emit(Cache* cache, Window* window, Buffer* out, u32* ends) noexcept nogil
cdef void release_cache(Cache* cache) noexcept nogil


cdef inline u32 hash_key(const Cell* key) noexcept nogil:
    """The edges are left out."""
    cdef u64 high = key.high & ~(<u64>7 << 56)
    return (key.low * 0x9E3779B97F4A7C15ULL + high * 0xD6E8FEB86659FD93ULL) >> 32


cdef inline u32 place_of(const Cache* cache, const Cell* key) noexcept nogil:
    return hash_key(key) >> (32 - cache.bits) << 6


cdef inline Bucket* bucket_at(const Cache* cache, u32 place) noexcept nogil:
    return <Bucket*>(<u8*>cache.buckets + place)


cdef inline Text text_of(Window* window, size_t i) noexcept nogil:
    return window.text + window.starts[i * window.stride]


cdef inline size_t size_of(Window* window, size_t i) noexcept nogil:
    return window.starts[i * window.stride + 1] - window.starts[i * window.stride]
