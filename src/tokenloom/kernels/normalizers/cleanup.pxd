# A step that sees the whole text before any other. `engine.cleanup.build_cleanup` makes one.

from tokenloom.kernels.base cimport Text, u64

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)

# What reading a character does to each of 64 clues, which are up to three characters long.
ctypedef struct Role:
    u64 opens
    u64 continues
    u64 closes
ctypedef const Role* Roles

# The first clues. Any other is a sign that the text needs the full repair.
cdef enum:
    ESCAPE = 1    # `&` and what could start an HTML entity
    MAPPED = 2    # a character that is replaced wherever it stands
    COMPOSES = 4  # a character that NFC may change, or join to the one before


cdef class Cleanup:
    cdef object rewrite
    cdef Py_UCS4 trigger

    # Needs the GIL. Returns `text` itself where rewriting it could not change the ids.
    cdef str clean(self, str text)


cdef class TextRepair(Cleanup):
    cdef object load_clues, find_escape, compose, clues
    cdef Text role_of
    cdef Roles roles

    cpdef str mend(self, str text)
    cdef u64 scan(self, str text)
    cdef str replace_mapped(self, str text)
