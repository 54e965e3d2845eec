# Lists of uint64, for kernels that raise if memory runs out.

from tokenloom.kernels.base cimport Buffer, append, u64


cdef inline int push64(Buffer* buffer, u64 value) except -1 nogil:
    if not append(buffer, &value, 8):
        raise MemoryError
    return 0
