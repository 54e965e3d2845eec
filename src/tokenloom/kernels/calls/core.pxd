from tokenloom.kernels.decoding.decoder cimport Decoder
from tokenloom.kernels.decoding.names cimport Names
from tokenloom.kernels.encoding.encoder cimport Encoder


cdef class Core:
    cdef readonly object engine, _features
    cdef Encoder plain, parsing
    cdef Decoder built_decoder
    cdef Names built_names
    cdef object id_count
    cdef dict role_ids
    cdef type batch_type

    cdef Encoder encoder_for(self, object parse_special_tokens)
    cdef Decoder decoder(self)
    cdef Names names(self)
