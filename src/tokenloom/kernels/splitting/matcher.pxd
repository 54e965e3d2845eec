# A compiled pattern. `engine.patterns.compile_pattern` makes them.

from tokenloom.kernels.base cimport Buffer, Status, Text, u8, u32
from tokenloom.kernels.normalizers.step cimport StepRun

cdef enum:
    TABLED_CHARS = 0x20000  # The class of a later character is searched for.
    # A scan may run this many bytes past its match before failures are remembered.
    FREE_OVERRUN = 32
    LONG_SCAN = 512  # after so many bytes, a scan looks whether the text repeats
    NO_MATCH = 0x7FFFFFFF

# A state is the offset of its row in `moves` and `accepts`. State 0 is dead.
ctypedef struct Tables:
    const u8* classes        # of each tabled character
    const u32* later_starts  # ascending: where each later run of one class starts
    const u8* later_classes
    u32 later_count
    const u32* moves
    const u8* accepts
    u32 width                # of a row: the classes, the end, the barrier
    u32 states
ctypedef const Tables* TablesRef

ctypedef size_t* Cursor

# One attempt at a match.
ctypedef struct Scan:
    size_t at
    size_t state
    size_t end  # of the best match so far, or NO_MATCH
ctypedef Scan* ScanRef


cdef class Matcher:
    # Append a Span, counted from `text`, for each match from left to right. Without `at_end`,
    # a barrier follows the text (docs/architecture.md). An empty text has no match.
    cdef Status find_all(self, Text text, size_t size, bint at_end, Buffer* spans, StepRun* run) noexcept nogil
