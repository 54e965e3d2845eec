# Tokens collected in the order of a file, to be laid out by id.

from tokenloom.kernels.base cimport Buffer, U8s, u32, u64

ctypedef struct Entry:
    u32 token
    u32 end  # in `text`, where the next entry starts
ctypedef Entry* EntryRef


cdef class Entries:
    cdef Buffer text
    cdef Buffer entries
    cdef readonly u32 count
    cdef readonly bint ascending
    cdef u32 id_count
    cdef u64 id_limit

    cdef U8s tail(self) noexcept
    cdef int add(self, u64 token, size_t size, size_t position) except -1
