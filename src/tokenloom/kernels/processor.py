"""What this processor can run."""

import cython
from cython.cimports.tokenloom.kernels.cpu import has_avx2, has_avx512


@cython.ccall
def usable_vectors() -> list[str]:
    """The wider builds that would run here, widest first."""
    return ["avx512"] * bool(has_avx512()) + ["avx2"] * bool(has_avx2())
