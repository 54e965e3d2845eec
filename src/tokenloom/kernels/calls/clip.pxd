ctypedef Py_buffer* Rows
