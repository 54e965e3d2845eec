from tokenloom.kernels.decoding.names cimport Names
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.inputs.builder cimport InputBuilder


cdef class State:
    cdef public Encoder encoder
    cdef public InputBuilder inputs
    cdef public Names names
    cdef public list opening, closing
    cdef public set renamed, spelled
    cdef public bint untyped, retypes_texts, gives_offsets, joins_bytes
    cdef public size_t most_template_tokens
    cdef public object array_kinds, result_type


cdef class Watched:
    cdef public State current


# None unless the tokenizer is known to match what was compiled.
cdef State state_of(object tokenizer)
