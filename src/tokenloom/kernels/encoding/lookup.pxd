from tokenloom.kernels.base cimport Status
from tokenloom.kernels.encoding.cache cimport Cache, Window

# Start on a window. `outermost` says that no other window is open, so the cache may grow
# or be emptied. With a stride of 1 or 2, `starts` has PADDING after it.
cdef Status look_up(Cache* cache, Window* window, bint outermost) noexcept nogil
