# One thread's bounded map from short texts to their ids, used a window of texts at a time.
# It deals in bytes, so ids may have any width.

from tokenloom.kernels.base cimport Buffer, Span, Status, Text, u8, u16, u32, u64

cdef enum:
    WINDOW = 1024
    RECENT = 2048
    FIRST_BUCKET_BITS = 10
    LAST_BUCKET_BITS = 19      # 32 MB
    ARENA_BYTES = 0xC00000     # 12 MB
    LONGEST_INLINE_KEY = 15
    LONGEST_KEY = 96
    # A tag sets texts apart that are spelled alike: three bits of edges, and this one.
    FRAGMENT_TAG = 8
    # The last byte of a value, where that is not the size of the ids before it.
    IN_ARENA = 0x80
    IN_OVERFLOW = 0xC0

# A key is a short text with its size and tag in the last byte, or a long text's hash and size.
# A value is ids and their size, or the u32 offset and size of ids that are kept elsewhere.
# In the arena, a long key's text comes just before its ids.
ctypedef struct Cell:
    u64 low
    u64 high
ctypedef Cell* Cells

ctypedef struct Entry:
    Cell key
    Cell value
ctypedef Entry* Entries

# All zeros is an empty cache. A bucket is two entries, and one cache line.
ctypedef struct Cache:
    Entry* entries
    void* block
    u32 shift
    size_t inserts
    Buffer arena
ctypedef Cache* CacheRef

ctypedef struct Window:
    # The caller's: text i is text[starts[i * stride]:starts[i * stride + 1]], tagged tags[i].
    Text text
    const u32* starts
    size_t stride
    size_t count
    u8 tags[WINDOW]
    # From `look_up`: the texts that the cache lacks, each once.
    size_t miss_count
    u16 misses[WINDOW]
    # The caller's again: where the ids of each miss are.
    Span results[WINDOW]

    Cell keys[WINDOW]
    Cell values[WINDOW]
    Entry* buckets[WINDOW]
    u16 pending[WINDOW]
    u16 spilled[WINDOW]
    size_t repeat_count
    u32 repeats[WINDOW]  # a text that repeats a miss, above that miss's text
    u16 recent[RECENT]   # by hash, the likely place in `misses`
    Buffer overflow      # ids that the cache does not keep
ctypedef Window* WindowRef


# Start on a window. `outermost` says that no other window is open, so the cache may be emptied.
cdef Status look_up(Cache* cache, Window* window, bint outermost) noexcept nogil
# Take the misses' ids from `ids`, which has PADDING after it. Each has `width` bytes.
cdef Status remember(Cache* cache, Window* window, Text ids, size_t width) noexcept nogil
# Append every text's ids to `out`, and if `ends` is not NULL note the size of `out` after each.
cdef Status emit(Cache* cache, Window* window, Buffer* out, u32* ends) noexcept nogil
cdef void release_cache(Cache* cache) noexcept nogil


cdef inline Text text_of(Window* window, size_t i) noexcept nogil:
    return window.text + window.starts[i * window.stride]


cdef inline size_t size_of(Window* window, size_t i) noexcept nogil:
    return window.starts[i * window.stride + 1] - window.starts[i * window.stride]
