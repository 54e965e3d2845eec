# What every kernel shares: short type names, statuses, spans and the growable buffer.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from tokenloom.kernels.cpu cimport allocate_aligned, want_huge_pages

ctypedef uint8_t u8
ctypedef uint16_t u16
ctypedef uint32_t u32
ctypedef uint64_t u64
ctypedef u8* U8s
ctypedef u16* U16s
ctypedef u32* U32s
ctypedef u64* U64s
ctypedef const u8* Text

# A kernel that can fail returns one of these, and its Python-facing caller raises.
cdef enum Status:
    OK = 0
    NO_MEMORY = 1
    TOO_LONG = 2     # past limits.MAX_UNCUT_BYTES
    UNSPELLABLE = 3  # the vocabulary has no token for some text, and no unknown token
    RAISED = 4       # Python code raised, and the exception waits in the caller's scratch
    NOT_UTF8 = 5

cdef enum:
    NO_TOKEN = 0x7FFFFFFF
    MAX_UNCUT_BYTES = 0x40000000
    # So many bytes past a buffer's reserved size may be read and overwritten.
    PADDING = 128
    HUGE_PAGE = 0x200000

# Which ends of a chunk are real. A segment is the text between two added tokens.
cdef enum:
    SEGMENT_START = 1
    SEGMENT_END = 2
    TEXT_START = 4
    ALL_EDGES = 7

ctypedef struct Span:
    u32 start
    u32 end
ctypedef Span* Spans

# Text for the model or, where `token` is not NO_TOKEN, an added token.
ctypedef struct Piece:
    u32 start
    u32 end
    u32 token
ctypedef Piece* Pieces

# All zeros is an empty buffer. Sizes are in bytes, whatever it holds.
ctypedef struct Buffer:
    u8* data
    size_t size
    size_t capacity
ctypedef Buffer* BufferRef


cdef inline bint grow(Buffer* buffer, size_t extra) noexcept nogil:
    cdef size_t capacity = buffer.size + extra + buffer.capacity // 2 + 256
    # The first leap to a large size goes to whole huge pages, as small ones fault slowly.
    cdef bint leaps = buffer.capacity < HUGE_PAGE // 8 and capacity >= HUGE_PAGE
    cdef u8* data
    if leaps:
        capacity = (capacity + PADDING | HUGE_PAGE - 1) + 1 - PADDING
        data = <u8*>allocate_aligned(HUGE_PAGE, capacity + PADDING)
    else:
        data = <u8*>realloc(buffer.data, capacity + PADDING)
    if data == NULL:
        return False
    if leaps or capacity >= 2 * HUGE_PAGE:
        want_huge_pages(data, capacity + PADDING)
    if leaps and buffer.data != NULL:
        memcpy(data, buffer.data, buffer.capacity + PADDING)
        free(buffer.data)
    buffer.data, buffer.capacity = data, capacity
    return True


cdef inline bint reserve(Buffer* buffer, size_t extra) noexcept nogil:
    """Make room for `extra` more bytes. False if memory ran out."""
    return buffer.size + extra < buffer.capacity or grow(buffer, extra)


cdef inline bint append(Buffer* buffer, const void* data, size_t size) noexcept nogil:
    if not reserve(buffer, size):
        return False
    if size:
        memcpy(buffer.data + buffer.size, data, size)
    buffer.size += size
    return True


cdef inline void push32(Buffer* buffer, u32 value) noexcept nogil:
    """Append to room already reserved."""
    (<u32*>(buffer.data + buffer.size))[0] = value
    buffer.size += 4


cdef inline void release(Buffer* buffer) noexcept nogil:
    free(buffer.data)
    buffer.data = NULL
    buffer.size = buffer.capacity = 0
