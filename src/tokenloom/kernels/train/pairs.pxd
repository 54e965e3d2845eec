# Pairs of neighbouring symbols, and a heap that keeps the one to merge next on top.

from tokenloom.kernels.base cimport u32, u64

ctypedef struct Pair:
    u64 count
    u64 key         # the left symbol above the right one
    u32* positions  # of the left symbol, ascending
    u32 size
    u32 counted_at  # the number of symbols there were when `count` was last right
ctypedef Pair* Pairs


cdef inline bint comes_first(Pair* one, Pair* other) noexcept nogil:
    """Of equal counts the lower symbols win, as in tokenizers."""
    return (one.count > other.count) | (one.count == other.count) & (one.key < other.key)


cdef inline void sift_up(Pair* heap, size_t at, Pair pair) noexcept nogil:
    while at and comes_first(&pair, heap + (at - 1) // 2):
        heap[at] = heap[(at - 1) // 2]
        at = (at - 1) // 2
    heap[at] = pair


cdef inline void replace_top(Pair* heap, size_t size, Pair pair) noexcept nogil:
    cdef size_t at = 0, child = 1
    while child < size:
        child += child + 1 < size and comes_first(heap + child + 1, heap + child)
        if comes_first(&pair, heap + child):
            break
        heap[at] = heap[child]
        at = child
        child = 2 * at + 1
    heap[at] = pair
