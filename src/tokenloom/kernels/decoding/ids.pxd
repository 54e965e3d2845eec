from tokenloom.kernels.base cimport Buffer, u32

# Replace the contents of `out` by the ids as u32, with `limit` for each that is negative or above
# it. Returns a sequence that holds the ids as they were given.
cdef object read_ids(object ids, u32 limit, Buffer* out)
