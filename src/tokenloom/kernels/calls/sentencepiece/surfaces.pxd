from tokenloom.kernels.inputs.aligner cimport Aligned
from tokenloom.kernels.tokens cimport TokenTableRef

# Decode the tokens, and set each one's span to the bytes that it adds. One with a spelling stands
# for that. `decoder` is a definition.SentencePieceDecoder, whose denormalizer is left out.
cdef bytes lay_surfaces(Aligned tokens, TokenTableRef table, object decoder)
# Turn spans in the bytes of `text` into spans in its characters.
cdef int count_characters(Aligned tokens, bytes text) except -1
