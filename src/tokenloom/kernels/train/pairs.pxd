# Pairs of neighbouring symbols, and a heap that keeps the one to merge next on top.

from libc.stdlib cimport free

from tokenloom.kernels.base cimport Buffer, release, u32, u64
from tokenloom.kernels.cpu cimport prefetch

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


cdef inline Pair pop(Buffer* pairs) noexcept nogil:
    cdef Pair* heap = <Pair*>pairs.data
    cdef Pair top = heap[0]
    pairs.size -= sizeof(Pair)
    cdef size_t size = pairs.size // sizeof(Pair), at = 0, child = 1
    while child < size:
        child += comes_first(heap + child + 1, heap + child) & (child + 1 < size)
        heap[at] = heap[child]
        at = child
        child = 2 * at + 1
    sift_up(heap, at, heap[size])
    # The next pair is about to be read.
    prefetch(heap.positions)
    return top


cdef inline void release_pairs(Buffer* pairs) noexcept nogil:
    cdef size_t i
    for i in range(pairs.size // sizeof(Pair)):
        free((<Pair*>pairs.data)[i].positions)
    release(pairs)
