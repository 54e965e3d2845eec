# `value` times a power of ten, rounded as serde_json rounds it.
cdef double scale(double value, long long exponent) noexcept nogil
