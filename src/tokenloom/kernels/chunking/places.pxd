cdef extern from "Python.h":
    # The last place of a character in text[start:end] if the direction is -1, or else -1.
    Py_ssize_t find "PyUnicode_FindChar"(object text, Py_UCS4 character, Py_ssize_t start, Py_ssize_t end, int direction)

cpdef Py_ssize_t last_break(str text, Py_ssize_t start, Py_ssize_t limit, bint words) except -1
