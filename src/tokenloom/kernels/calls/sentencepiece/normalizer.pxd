from tokenloom.kernels.base cimport u32
from tokenloom.kernels.normalizers.step cimport Rewriter, StepRun, Strand


cdef class Normalized:
    cdef Strand given, out
    cdef StepRun run
    cdef bint is_blank


cdef class Normalizer:
    cdef Rewriter rewriter

    # `text` is a str or UTF-8. Origins count its own units.
    cdef Normalized run(self, object text, bint with_origins, u32 edges)
    cpdef object normalize(self, object given, object with_offsets=*)


# A str as it is, and UTF-8 as a str.
cdef str as_text(object text)
