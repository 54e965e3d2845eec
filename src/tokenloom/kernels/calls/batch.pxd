from tokenloom.kernels.encoding.rows cimport Ids, Rows


cdef class RowViews:
    cdef readonly object _ids
    cdef readonly bytearray _starts
    cdef readonly int _width
    cdef readonly Py_ssize_t _id_count
    cdef Py_ssize_t row_count
    cdef object id_array, start_array
    cdef bint gave_a_row

    cdef int hold(self, object ids, bytearray starts, int width, Py_ssize_t id_count) except -1
    cdef object row(self, Py_ssize_t i)
    cdef object all_ids(self)


# A new `kind`, which is a subclass of RowViews, for rows that have been encoded.
cpdef object batch_of(type kind, Rows rows, Ids ids, Py_ssize_t id_count)
