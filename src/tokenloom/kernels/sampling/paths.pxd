from tokenloom.kernels.base cimport Buffer, Status, Text, u32
from tokenloom.kernels.sampling.sampler cimport Sampler
from tokenloom.kernels.models.unigram cimport UnigramModel

# The summed weight of the paths to a position is `factor * exp(power)`, which cannot underflow.
ctypedef struct Mass:
    double power
    double factor
ctypedef Mass* Masses


cdef class PathSampler(Sampler):
    cdef UnigramModel model
    cdef const double* scores  # by an edge's token
    cdef bytearray score_storage
