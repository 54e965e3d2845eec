"""The hot loops: typed Python that Cython compiles.

Kernels that use vectors have a build for each width. Putting the widest usable one first on the
package's path makes every import and cimport take it. `TOKENLOOM_VECTORS` names a narrower one.
"""

import os

from tokenloom.kernels.processor import usable_vectors


def _choose_vectors() -> str:
    built = [level for level in usable_vectors() if os.path.isdir(f"{__path__[0]}/{level}")]
    wanted = os.environ.get("TOKENLOOM_VECTORS")
    return next((level for level in built if not wanted or level == wanted), "portable")


VECTORS = _choose_vectors()
if VECTORS != "portable":
    __path__.insert(0, os.path.join(__path__[0], VECTORS))
