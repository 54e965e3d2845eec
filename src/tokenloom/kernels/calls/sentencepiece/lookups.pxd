from tokenloom.kernels.calls.sentencepiece.model cimport Loaded


cdef class Lookups:
    cdef public Loaded _loaded  # None until a model is loaded

    cdef Loaded held(self)
    cdef Loaded model(self)
