# What each character is and becomes, looked up straight from its UTF-8 bytes.

from tokenloom.kernels.base cimport Buffer, Text, u8, u16, u32, u64
from tokenloom.kernels.charsets cimport CharSet
from tokenloom.kernels.cpu cimport load16, load64

ctypedef char* Chars
ctypedef size_t* SizeRef
ctypedef Text* TextRef

cdef enum:
    BLOCKS = 0x4400  # of 64 characters each

# A cell is a character's marks, one byte, below the offset of its image. 0 is a plain character.
ctypedef struct Cells:
    const u16* blocks
    const u32* cells  # starts with the two blocks of ASCII
    Text images       # each is its size, as a u16, and then its text
    bint ascii_is_plain
ctypedef const Cells* CellsRef


cdef class Images:
    cdef readonly CharSet keys
    cdef readonly bytes texts


cdef class CharTable:
    cdef Cells view
    cdef u16 blocks[BLOCKS]
    cdef u8 owned[BLOCKS]  # whether the block's cells are its own, and so may be written
    cdef Buffer cells
    cdef Buffer images

    cdef u32* writable(self, u32 code) except *


cdef inline u32 cell_of(CellsRef table, u32 code) noexcept nogil:
    return table.cells[<size_t>table.blocks[code >> 6] << 6 | code & 63]


cdef inline u32 read_cell(CellsRef table, Text text, size_t* at) noexcept nogil:
    """Step over one character. Branching on its size keeps the loads out of the loop's chain."""
    text += at[0]
    cdef size_t lead = text[0]
    if lead < 0x80:
        at[0] += 1
        return table.cells[lead]
    if lead < 0xE0:
        at[0] += 2
        return table.cells[<size_t>table.blocks[lead & 31] << 6 | text[1] & 63]
    if lead < 0xF0:
        at[0] += 3
        return table.cells[<size_t>table.blocks[(lead & 15) << 6 | text[1] & 63] << 6 | text[2] & 63]
    at[0] += 4
    lead = (lead & 7) << 12 | (text[1] & 63) << 6 | text[2] & 63
    return table.cells[<size_t>table.blocks[lead] << 6 | text[3] & 63]


cdef inline u32 cell_at(CellsRef table, Text text, size_t at) noexcept nogil:
    return read_cell(table, text, &at)


cdef inline size_t next_marked(CellsRef table, Text text, size_t at, size_t size) noexcept nogil:
    """The start of the first character from `at` that is not plain, or `size`."""
    cdef size_t start
    if table.ascii_is_plain:
        while at < size and not load64(text + at) & 0x8080808080808080ULL:
            at += 8
    while at < size:
        start = at
        if read_cell(table, text, &at):
            return start
    return size


cdef inline Text image_text(CellsRef table, u32 cell) noexcept nogil:
    return table.images + (cell >> 8) + 2


cdef inline size_t image_size(CellsRef table, u32 cell) noexcept nogil:
    return load16(table.images + (cell >> 8))


cdef inline size_t char_before(Text text, size_t at) noexcept nogil:
    """The start of the character that ends at `at`, which is not 0."""
    at -= 1
    while text[at] & 0xC0 == 0x80:
        at -= 1
    return at
