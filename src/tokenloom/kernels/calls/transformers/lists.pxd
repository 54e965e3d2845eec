from tokenloom.kernels.inputs.layout cimport Layout, Shape

# Rows shorter than `width` are padded to it. If `is_flat`, the one row stands without a list around it.
cdef dict lists_of(Layout layout, const Shape* shape, size_t width, bint is_flat)
