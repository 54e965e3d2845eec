# Ids to text. `engine.decoding.build_decoder` makes one.

cdef class Decoder:
    # `skip` is the caller's `skip_special_tokens`.
    cdef str decode(self, object ids, object skip)
    cdef bytes decode_bytes(self, object ids, object skip)
