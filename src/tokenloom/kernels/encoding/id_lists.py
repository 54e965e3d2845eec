"""Python lists of ids. Each id's `int` is made once, which spares an allocation a token."""

import cython
from cython import cast, size_t
from cython.cimports.cpython.list import PyList_New
from cython.cimports.libc.stdlib import calloc
from cython.cimports.tokenloom.kernels.base import Text, U16s, U32s, u32
from cython.cimports.tokenloom.kernels.cpu import rarely
from cython.cimports.tokenloom.kernels.encoding.id_lists import Objects, items_of, keep, new_int
from cython.cimports.tokenloom.kernels.interpreter import FREE_THREADED

from tokenloom import limits

# Without a GIL no int is shared: threads would race for the table and contend for each count.
_INT_COUNT = cython.declare(size_t, 0 if FREE_THREADED else limits.MAX_IDS)
# Only the pages that are touched take memory.
_INTS = cython.declare(Objects, cast(Objects, calloc(_INT_COUNT, cython.sizeof(cython.p_void))))
if _INT_COUNT and not _INTS:
    raise MemoryError


def expect_ids(count: size_t) -> None:
    """Make the common ints and touch the table's pages now, so that no short call waits."""
    i: size_t
    for i in range(min(count, _INT_COUNT)):
        if (i < 0x10000 or i % 512 == 0) and not _INTS[i]:
            _INTS[i] = new_int(i)


@cython.cfunc
def list_of_ids(ids: Text, count: size_t, width: size_t) -> list:  # type: ignore[type-arg]
    result: list[int] = PyList_New(count)
    items: Objects = items_of(result)
    i: size_t
    for i in range(count):
        token: u32 = cast(U16s, ids)[i] if width == 2 else cast(U32s, ids)[i]
        if rarely(token >= _INT_COUNT):
            items[i] = new_int(token)
            continue
        if rarely(not _INTS[token]):
            _INTS[token] = new_int(token)
        keep(_INTS[token])
        items[i] = _INTS[token]
    return result
