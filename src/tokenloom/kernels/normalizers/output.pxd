# Appending to a Strand. `origins` is NULL where origins are not tracked.

from libc.string cimport memcpy

from tokenloom.kernels.base cimport (
    MAX_UNCUT_BYTES, NO_MEMORY, OK, TOO_LONG, Span, Status, Text, reserve, u8,
)
from tokenloom.kernels.cpu cimport rarely
from tokenloom.kernels.normalizers.step cimport StepRun, Strand


cdef inline Span* tracked(Span* origins, StepRun* run) noexcept nogil:
    return origins if run.tracks_origins else NULL


cdef inline Status failure(Strand* out, size_t extra) noexcept nogil:
    """Why there was no room for `extra` bytes."""
    return TOO_LONG if out.text.size + extra > MAX_UNCUT_BYTES else NO_MEMORY


cdef inline bint make_room(Strand* out, size_t extra, Span* origins) noexcept nogil:
    if rarely(out.text.size + extra > MAX_UNCUT_BYTES or not reserve(&out.text, extra)):
        return False
    return origins == NULL or reserve(&out.origins, extra * sizeof(Span))


cdef inline void copy_padded(u8* target, Text text, size_t size) noexcept nogil:
    """May read and write 16 bytes past the end."""
    cdef size_t at = 16
    memcpy(target, text, 16)
    while at < size:
        memcpy(target + at, text + at, 16)
        at += 16


cdef inline void put_text(Strand* out, Text text, size_t size) noexcept nogil:
    copy_padded(out.text.data + out.text.size, text, size)
    out.text.size += size


cdef inline void put_origin(Strand* out, Span origin, size_t size) noexcept nogil:
    cdef Span* spans = <Span*>(out.origins.data + out.origins.size)
    cdef size_t at
    for at in range(size):
        spans[at] = origin
    out.origins.size += size * sizeof(Span)


cdef inline void put_image(Strand* out, Text image, size_t size, Span* origins, size_t source) noexcept nogil:
    """Append text that all comes from the input's byte `source`, to room already made."""
    put_text(out, image, size)
    if origins != NULL:
        put_origin(out, origins[source], size)


cdef inline void put_unchanged(Strand* out, Text text, size_t start, size_t end, Span* origins) noexcept nogil:
    """Append a stretch of the input, to room already made."""
    put_text(out, text + start, end - start)
    if origins != NULL:
        memcpy(out.origins.data + out.origins.size, origins + start, (end - start) * sizeof(Span))
        out.origins.size += (end - start) * sizeof(Span)
