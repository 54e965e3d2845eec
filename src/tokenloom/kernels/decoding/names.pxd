# The piece of each id, and the id of each piece. `engine.pieces.PieceNames` makes one.

from tokenloom.kernels.base cimport Buffer, u32
from tokenloom.kernels.tokens cimport Tokens

cdef extern from "Python.h":
    str str_of_units "PyUnicode_FromKindAndData"(int size, const void* units, Py_ssize_t count)


cdef class Names:
    cdef Tokens tokens
    cdef bint byte_level
    cdef list spelled  # by id: its piece, or None until that is first asked for
    cdef dict added    # the pieces of added tokens, by id
    cdef dict found    # the id of each piece that has been looked up

    cdef str name(self, u32 token)
    # Any object that stands for an integer.
    cdef str name_checked(self, object token)
    # Replace each id of a list by its piece, and return that list.
    cpdef list rename(self, list ids)
    cpdef object find(self, object piece)
    cdef str spell(self, u32 token)
    cdef object search(self, object piece)
    cdef bint read(self, object piece, Buffer* out) except -1
