# Memory for tables that are read at random.

from libc.stdlib cimport malloc
from libc.string cimport memset

from tokenloom.kernels.base cimport HUGE_PAGE
from tokenloom.kernels.cpu cimport want_huge_pages


cdef inline void* allocate_table(size_t size, void** block) noexcept nogil:
    """Zeros, aligned to a cache line, or NULL. `block` receives what to free."""
    cdef size_t alignment = HUGE_PAGE if size >= HUGE_PAGE // 2 else 64
    size = (size + alignment - 1) & -alignment
    block[0] = malloc(size + alignment)
    cdef void* table = <void*>((<size_t>block[0] + alignment - 1) & -alignment)
    if table != NULL and alignment == HUGE_PAGE:
        want_huge_pages(table, size)
    # Lazy zero pages would each fault twice, as every table is read before it is written.
    return memset(table, 0, size) if table != NULL else NULL
