from tokenloom.kernels.base cimport Buffer, u32
from tokenloom.kernels.encoding.encoder cimport Encoder
from tokenloom.kernels.encoding.source cimport Source
from tokenloom.kernels.encoding.workspace cimport Workspace

cdef enum:
    MARGIN = 4  # a cut depends on the characters around it, which must all be in the slice
    UNSCANNED = 16  # `next_cut` does not look at the very end
    FAR = 256
    EASY_TRIES = 4

# A place in the text, and the number of ids up to it.
ctypedef struct Post:
    size_t at
    size_t total
ctypedef const Post* Posts
ctypedef Post* PostSlots
ctypedef size_t* SizeSlot


cdef class Meter:
    cdef Encoder encoder
    cdef str text
    cdef Source source
    cdef bint adds_up      # false if ids depend on far-off text, so that sums are only estimates
    cdef readonly bint overruns  # the last search proved that the rest of the text is over budget
    cdef Buffer posts
    cdef Buffer joined     # the UTF-8 of the latest stride
    cdef size_t singly_until
    cdef size_t tokens_a_post, stride
    cdef size_t scanned    # the search for the next post resumes here
    cdef double units_a_token
    # The start of the latest slice, its first post, and the number of ids between the two.
    cdef size_t start, first, head

    cpdef size_t count(self, size_t start, size_t end) except? 0
    cpdef size_t reach(self, size_t start, size_t budget, bint roughly) except? 0
    cdef size_t search(self, Post fits, Post over, size_t budget, bint roughly) except? 0
    cdef size_t count_to(self, size_t end) except? 0
    cdef int move_to(self, size_t start) except -1
    cdef Post post(self, size_t index) except *
    cdef bint add_post(self, size_t end) except -1
    cdef bint add_many_posts(self, size_t at) except -1
    cdef bint count_posts(self, size_t first, Workspace work) except -1
    cdef bint keep(self, Post post) except -1
    cdef size_t spacing(self) noexcept
    cdef size_t post_count(self) noexcept
    cdef bint is_far_from_posts(self, size_t at) noexcept
    cdef size_t posts_before(self, size_t at) noexcept
    cdef size_t encode(self, size_t start, size_t end, u32 edges) except? 0
    cdef int run(self, size_t start, size_t end, u32 flags, Workspace work) except -1
