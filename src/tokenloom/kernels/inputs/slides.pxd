from tokenloom.kernels.base cimport Text, u32
from tokenloom.kernels.models.model cimport ModelRun
from tokenloom.kernels.tokens cimport TokenTableRef

# Correct the run's spans, which count raw bytes from `start`. `text` is the piece.
cdef void slide(TokenTableRef table, Text text, u32 start, ModelRun* run) noexcept nogil
