# Lets Ctrl-C stop a kernel that runs without the GIL.

from cpython.exc cimport PyErr_CheckSignals

from tokenloom.kernels.base cimport OK, RAISED, Status

cdef enum:
    # Bytes of text. The slowest kernel takes under half a second for them, and the fastest long
    # enough that waiting for the GIL costs it little.
    BETWEEN_CHECKS = 0x400000

# All zeros never checks.
ctypedef struct Watch:
    void* errors  # a list, for what a signal's handler raises
    size_t unchecked
ctypedef Watch* WatchRef


cdef inline Status note_progress(Watch* watch, size_t size) noexcept nogil:
    """Count some bytes as done, and now and then run the handlers of the signals that came."""
    watch.unchecked += size
    return _run_handlers(watch) if watch.unchecked >= BETWEEN_CHECKS and watch.errors else OK


cdef inline Status _run_handlers(Watch* watch) noexcept with gil:
    watch.unchecked = 0
    try:
        PyErr_CheckSignals()
    except BaseException as error:
        (<list>watch.errors).append(error)
        return RAISED
    return OK
