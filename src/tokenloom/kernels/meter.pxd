cdef extern from "Python.h":
    Py_ssize_t references "Py_REFCNT"(object value)
    int character_bytes "PyUnicode_KIND"(object text)

cdef enum:
    ITEM = 16    # what a place in a list or a dict weighs
    ESCAPE = 4   # a character of a text in one, which may be printed as an escape
    OBJECT = 64  # a float, or an entry in the account
