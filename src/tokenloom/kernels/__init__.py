"""The hot loops: typed Python that Cython compiles.

Kernels that use vectors have a build for each width. `TOKENLOOM_VECTORS` names a narrower one than
the processor's widest.
"""

import os
from collections.abc import MutableSequence

from tokenloom.kernels.processor import usable_vectors


def wide_builds() -> list[str]:
    """Those that were built and that would run here, widest first."""
    return [level for level in usable_vectors() if os.path.isdir(f"{__path__[0]}/models/{level}")]


def _choose_vectors() -> str:
    wanted = os.environ.get("TOKENLOOM_VECTORS")
    return next((level for level in wide_builds() if not wanted or level == wanted), "portable")


VECTORS = _choose_vectors()


def prefer_wide_vectors(package_path: MutableSequence[str]) -> None:
    """Put the chosen build first on a package's path, so that each import and cimport takes it."""
    if VECTORS != "portable":
        package_path.insert(0, os.path.join(package_path[0], VECTORS))
