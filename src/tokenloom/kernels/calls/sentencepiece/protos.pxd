from tokenloom.kernels.inputs.aligner cimport Aligned
from tokenloom.kernels.tokens cimport TokenTableRef

# A serialized SentencePieceText. The tokens' spans are bytes of `text`. A text that was decoded
# has its final form in `decoded`, and otherwise that is None. So may `score` be.
cdef bytes text_message(Aligned tokens, TokenTableRef table, bytes text, bytes decoded, object score)
# A serialized NBestSentencePieceText of such messages.
cdef bytes nbest_message(list messages)
