# How models write their output. Room for it must be reserved first.

from tokenloom.kernels.base cimport NO_TOKEN, Text, push32, reserve, u32
from tokenloom.kernels.models.model cimport ModelRun


cdef inline bint reserve_tokens(ModelRun* run, size_t count) noexcept nogil:
    return reserve(&run.ids, 4 * count) and (not run.wants_spans or reserve(&run.spans, 8 * count))


cdef inline void emit(ModelRun* run, u32 token, u32 start, u32 end) noexcept nogil:
    push32(&run.ids, token)
    if run.wants_spans:
        push32(&run.spans, start)
        push32(&run.spans, end)


cdef inline bint emit_bytes(ModelRun* run, const u32* byte_ids, Text text, u32 start, u32 end, bint last_covers) noexcept nogil:
    """Emit a token for each byte, or none and return False if one is missing.

    Each spans all the text or, with `last_covers`, only the last does.
    """
    cdef u32 at
    for at in range(start, end):
        if byte_ids[text[at]] == NO_TOKEN:
            return False
    for at in range(start, end):
        emit(run, byte_ids[text[at]], start, start if last_covers and at + 1 < end else end)
    return True
