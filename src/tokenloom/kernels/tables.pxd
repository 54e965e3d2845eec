# Memory for tables that are read at random.

from libc.stdlib cimport calloc

from tokenloom.kernels.cpu cimport want_huge_pages

cdef enum:
    HUGE_PAGE = 0x200000


cdef inline void* allocate_table(size_t size, void** block) noexcept nogil:
    """Zeros, aligned to a cache line, or NULL. `block` receives what to free."""
    cdef size_t alignment = HUGE_PAGE if size >= HUGE_PAGE else 64
    size = (size + alignment - 1) & -alignment
    block[0] = calloc(size + alignment, 1)
    cdef void* table = <void*>((<size_t>block[0] + alignment - 1) & -alignment)
    if table != NULL and alignment == HUGE_PAGE:
        want_huge_pages(table, size)
    return table
