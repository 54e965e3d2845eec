from tokenloom.kernels.inputs.columns cimport I64s
from tokenloom.kernels.inputs.layout cimport Layout, Shape

# Where the next row goes in each array. All but `ids` may be NULL.
ctypedef struct Cells:
    I64s ids
    I64s attention
    I64s types
    I64s specials
    I64s offsets
ctypedef Cells* CellsRef

# Every row is padded to the longest, at least.
cdef dict arrays_of(Layout layout, const Shape* shape)
# For each row, the index of its text.
cdef list samples_of(Layout layout)
