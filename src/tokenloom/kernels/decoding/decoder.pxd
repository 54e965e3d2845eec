# Ids to text. `engine.decoding.build_decoder` makes one.

from tokenloom.kernels.base cimport Buffer, U32s, u8, u32
from tokenloom.kernels.decoding.table cimport Surfaces

# engine.decoding.plans.Edge
cdef enum:
    NO_EDGE, FIRST_PIECE, FIRST_VISIBLE, WHILE_EMPTY, LAST_PIECE

# How far one text has come.
ctypedef struct Cursor:
    u8 skip            # the flags of the ids to drop
    bint for_text      # the bytes will be read as UTF-8, and not handed out raw
    bint at_edge       # the next id is read from the edge table
    size_t to_strip    # how many more leading bytes may be stripped
    u32 last           # under LAST_PIECE, the latest id that was kept, or NO_TOKEN
ctypedef Cursor* CursorRef


cdef class Room:
    cdef Buffer ids, text


cdef class Decoder:
    cdef Room spare
    cdef object make_plan
    cdef object ready_plan
    # From the plan, once it is made.
    cdef Surfaces body, edge
    cdef int edge_rule
    cdef bint per_byte
    cdef u8 strip_byte
    cdef size_t strip_start, strip_stop
    cdef object finish

    # `skip` is the caller's `skip_special_tokens`.
    cdef str decode(self, object ids, object skip)
    cdef bytes decode_bytes(self, object ids, object skip)

    cpdef object plan(self)
    cdef int begin(self, Cursor* cursor, object skip, bint for_text) except -1
    # Append the ids' bytes. Returns how many ids were read: fewer than `count` at a bad one.
    cdef Py_ssize_t write(self, Cursor* cursor, U32s ids, size_t count, Buffer* out) except -1
    cdef size_t strip_front(self, Cursor* cursor, Buffer* out) noexcept
    cdef size_t strippable_back(self, Buffer* out, size_t start) noexcept
    cdef object render(self, Cursor* cursor, Buffer* out, size_t sent, object finish)
    cdef object decode_one(self, object ids, object skip, bint for_text)
    cdef object decode_flat(self, object ids, object starts, object skip)
    cdef inline object decode_row(self, Cursor cursor, Room room, object ids, size_t start, size_t count)
