from tokenloom.kernels.base cimport Buffer
from tokenloom.kernels.models.unigram cimport UnigramModel
from tokenloom.kernels.encoding.workspace cimport Workspace

# Append the staged ids of the window's chunks from `first` to `last`, to room already reserved, and
# stop at the first chunk whose ids may not hold. Return its index.
# `work.model.scratch[0]` must have room for a double for each staged word, and one more.
cdef size_t accept_chunks(UnigramModel model, bint carried, Workspace work, size_t first, size_t last, size_t width, Buffer* out) noexcept nogil
