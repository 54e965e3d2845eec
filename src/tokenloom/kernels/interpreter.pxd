# Which kind of Python a kernel is built for. The compiler drops the branch for the other kind.

cdef extern from *:
    const bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"
