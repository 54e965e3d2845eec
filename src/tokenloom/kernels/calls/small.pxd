cdef enum:
    SMALL_BATCH = 2048  # characters


cdef inline bint is_small(object texts) except -1:
    """Whether it is a list of so little `str` that sharing it out would take longer than encoding."""
    cdef Py_ssize_t size = 0
    if type(texts) is not list:
        return False
    for text in <list>texts:
        size += len(<str>text) + 1 if type(text) is str else SMALL_BATCH
        if size >= SMALL_BATCH:
            return False
    return True


cdef inline bint is_thread_count(object threads) except -1:
    """Whether `threads` surely passes the checks of `batch.encode_rows`, which a small batch skips."""
    return threads is None or (type(threads) is int and threads > 0)
