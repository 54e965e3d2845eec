from libc.stdint cimport int64_t

from tokenloom.kernels.base cimport Buffer, u32
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.encoding.source cimport Source

cdef enum:
    SHARE = 0x40000  # units of text that a thread takes at a time

ctypedef const int64_t* Offsets
ctypedef Py_buffer* View

# A text, or a stretch of a long one. The one with TEXT_START opens a row.
ctypedef struct Job:
    Source source
    size_t id_count
    u32 flags
ctypedef Job* Jobs


cdef class Ids:
    cdef Buffer buffer
    cdef readonly size_t width

    cpdef trim(self)


cdef class Rows:
    cdef Encoder encoder
    cdef Buffer jobs
    cdef list held  # what the jobs point into
    cdef u32 flags
    cdef size_t limit, count
    cdef readonly size_t size  # in bytes of UTF-8, roughly
    cdef bint divides

    cdef int open(self, Encoder encoder, bint with_template, size_t limit, bint divides) except -1
    cpdef add_texts(self, object texts)
    cdef inline int add(self, Source source) except -1
    cpdef Ids room(self)
    cpdef Ids encode_all(self)
    cpdef bytearray starts(self)
    cdef int encode_jobs(self, size_t at, size_t last, Ids out) except -1
    cdef int fail(self, size_t job, int status, object work) except -1


cdef inline void close_row(Job* job, size_t before, size_t limit, size_t width, Buffer* out) noexcept nogil:
    """Count the ids that a job has appended since `before`, and keep at most `limit`."""
    job.id_count = min((out.size - before) >> width // 2, limit)
    out.size = before + width * job.id_count
