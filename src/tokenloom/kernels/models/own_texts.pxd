from tokenloom.kernels.base cimport u32
from tokenloom.kernels.models.bpe cimport BpeModel
from tokenloom.kernels.models.model cimport ModelRun


cdef class OwnTexts:
    cdef ModelRun run
    cdef u32 ends[257]

    cdef bint encode(self, BpeModel model, u32* tokens, size_t count)
    cdef u32 size(self, size_t i) noexcept
    cdef u32* ids(self, size_t i) noexcept


cdef bytearray encode_each_token(BpeModel model)
cdef bytearray order_by_size(BpeModel model)
