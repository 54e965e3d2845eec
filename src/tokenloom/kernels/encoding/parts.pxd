from tokenloom.kernels.encoding.scan cimport CutTableRef
from tokenloom.kernels.encoding.source cimport SourceRef

# The first cut after `at`, in the source's units, or else its length. Passes over rules
# that look at an earlier character.
cdef size_t next_cut(CutTableRef table, SourceRef source, size_t at) noexcept nogil
# The same, given that the text is cut at `start`, which allows cuts inside a long number.
cdef size_t end_of_part(CutTableRef table, SourceRef source, size_t start, size_t at) noexcept nogil
