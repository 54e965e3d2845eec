from cpython.long cimport PyLong_AsLongAndOverflow
from cpython.number cimport PyNumber_Index

from tokenloom.kernels.base cimport Buffer, u32

# Replace the contents of `out` by the ids as u32, with `limit` for each that is negative or above
# it. Returns a sequence that holds the ids as they were given.
cdef object read_ids(object ids, u32 limit, Buffer* out)


cdef inline u32 clamped(object token, u32 limit) except? 0:
    """One id, or `limit` if it is negative or above that."""
    cdef int overflow
    if type(token) is not int:
        token = PyNumber_Index(token)
    return min(<unsigned long>PyLong_AsLongAndOverflow(token, &overflow), limit)
