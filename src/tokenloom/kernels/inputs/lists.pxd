# Aligned tokens as Python lists.

from tokenloom.kernels.base cimport u32
from tokenloom.kernels.decoding.names cimport Names
from tokenloom.kernels.inputs.aligner cimport Aligned

cdef extern from "Python.h":
    void untrack "PyObject_GC_UnTrack"(void* item)

cdef list ids_of(Aligned aligned)
cdef list pieces_of(Aligned aligned, Names names)
cdef list offsets_of(Aligned aligned, bint keeps_prefix_space)
cdef list word_ids_of(Aligned aligned)
