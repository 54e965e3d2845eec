from tokenloom.kernels.decoding.decoder cimport Decoder
from tokenloom.kernels.encoding.encoder cimport Encoder


cdef class Core:
    cdef readonly object engine
    cdef Encoder plain, parsing
    cdef Decoder built_decoder

    cdef Encoder encoder_for(self, object parse_special_tokens)
    cdef Decoder decoder(self)
