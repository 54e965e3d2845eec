cdef extern from "Python.h":
    void untrack "PyObject_GC_UnTrack"(void* item)
