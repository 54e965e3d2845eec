from tokenloom.kernels.base cimport u64

# digits * 10**exponent
ctypedef struct Decimal:
    u64 digits
    int exponent
ctypedef Decimal* DecimalRef
