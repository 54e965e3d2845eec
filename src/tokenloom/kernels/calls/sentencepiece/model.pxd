from tokenloom.kernels.base cimport u32
from tokenloom.kernels.decoding.names cimport Names
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.inputs.aligner cimport Aligned
from tokenloom.kernels.tokens cimport TokenTableRef

# What `return_type` names. Those from PROTO on say where each token lies.
cdef enum Form:
    IDS, ARRAY, PIECES, PIECE_BYTES, PROTO, SERIALIZED, MAPPING

# The options of one call, checked.
ctypedef struct Ask:
    Form form
    bint add_bos
    bint add_eos
    bint reverse
    bint emit_unk_piece
    int return_bytes  # or -1, until the input has been seen
    bint samples
    double amount
    u32 best
ctypedef Ask* AskRef


cdef class Loaded:
    cdef Encoder encoder
    cdef Names names
    cdef TokenTableRef table
    cdef int unknown, bos, eos, pad  # -1 if there is none
    cdef bint is_unigram

    cdef object encode(self, object text, Ask* ask)
    cdef object best_row(self, object text, list ids, Ask* ask)
    cdef object nbest(self, object text, Ask* ask)
    cdef object decode(self, object row, Ask* ask)

    cdef list pieces(self, object text, list ids, Ask* ask)
    cdef bint read_unknowns(self, object text, list ids, list pieces, Ask* ask) except -1
    cdef Aligned align(self, object text)
    cdef object path(self, Aligned tokens, Ask* ask)
    cdef object arranged(self, list ids, list pieces, Ask* ask)
    cdef object located(self, Aligned tokens, bytes text, Ask* ask)
    cdef object parsed(self, bytes message, str name, Ask* ask)
    cdef Aligned read_row(self, object row)


cdef inline bint is_sequence(object value) except -1:
    if type(value) is list or type(value) is int:
        return type(value) is list
    return not isinstance(value, (str, bytes)) and hasattr(value, "__len__")


cdef inline bint holds_pieces(object row) except -1:
    return len(row) > 0 and isinstance(row[0], (str, bytes))
