# The piece of each id, and the id of each piece. `engine.pieces.build_names` makes one.

from tokenloom.kernels.base cimport u8, u32
from tokenloom.kernels.tokens cimport Tokens

cdef extern from "Python.h":
    str new_str "PyUnicode_New"(Py_ssize_t size, Py_UCS4 widest)
    void set_char "PyUnicode_WRITE"(int kind, void* data, Py_ssize_t at, Py_UCS4 character)

cdef enum:
    SHORT_PIECE = 60  # characters that are searched for without an allocation

ctypedef short ByCode[512]
ctypedef u8 ShortRoom[4 * SHORT_PIECE + 16]


cdef class Names:
    cdef Tokens tokens
    cdef bint byte_level
    cdef list spelled  # by id: its piece, or None until that is first asked for
    cdef dict added    # the pieces of added tokens, by id
    cdef dict as_written  # the ids of pieces that are no token's bytes
    cdef u8 openers[256]  # by the low byte of a character: whether one of those may start with it

    cdef str name(self, u32 token)
    # Any object that stands for an integer.
    cdef str name_checked(self, object token)
    # Replace each id of a list by its piece, and return that list.
    cpdef list rename(self, list ids)
    cpdef object find(self, object piece)
    cdef str spell(self, u32 token)
    cdef u32 search(self, str piece, u8* room)
