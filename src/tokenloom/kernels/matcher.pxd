# A compiled pattern. `engine.patterns.compile_pattern` makes them.

from tokenloom.kernels.base cimport Buffer, Status, Text
from tokenloom.kernels.step cimport StepRun


cdef class Matcher:
    # Append a Span, counted from `text`, for each match from left to right. Without `at_end`,
    # a barrier follows the text (docs/architecture.md).
    cdef Status find_all(self, Text text, size_t size, bint at_end, Buffer* spans, StepRun* run) noexcept nogil
