from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.inputs.aligner cimport Aligner
from tokenloom.kernels.inputs.layout cimport Layout, Plan


cdef class InputBuilder:
    cdef object engine, make_plan, make_columns
    cdef Encoder plain
    cdef Aligner aligner
    cdef Plan last_plan

    # The options are those of `tokenloom.inputs._plan`, from `paired` on.
    cdef Plan plan_for(self, tuple options)
    cdef Layout lay(self, Plan plan, Encoder encoder, object texts, object pairs, bint with_offsets, object threads)
