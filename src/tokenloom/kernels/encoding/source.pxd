# A user's text, read where it lies.

from tokenloom.kernels.base cimport Buffer, Status, u8, u32

cdef extern from "Python.h":
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)

# The first three are also the size of a code point.
cdef enum:
    LATIN1 = 1
    UCS2 = 2
    UCS4 = 4
    ASCII_ONLY = 9
    UNCHECKED_UTF8 = 17

cdef enum:
    BLOCK = 64  # code points transcoded at once

ctypedef struct Source:
    const u8* data
    size_t length  # in units: code points, or bytes of UTF-8
    u32 form
ctypedef const Source* SourceRef
ctypedef Source* SourceSlot


cdef inline Source source_of_str(object text):
    cdef Source source
    source.length = PyUnicode_GetLength(text)
    source.data = <const u8*>PyUnicode_DATA(text)
    source.form = ASCII_ONLY if PyUnicode_IS_ASCII(text) else PyUnicode_KIND(text)
    return source


cdef inline Source slice_of(const Source* source, size_t start, size_t end) noexcept nogil:
    return Source(source.data + start * (source.form & 7), end - start, source.form)


# Replace the content of `out` by the text as valid UTF-8. A lone surrogate becomes U+FFFD.
cdef Status read_utf8(SourceRef source, Buffer* out) noexcept nogil
