"""Python lists of ids.

The ids' `int` objects are made once, side by side as CPython keeps its small ones. An id's object
is then found by arithmetic, with no allocation and no table to wait for. They are never freed.
"""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.cpython.list import PyList_New
from cython.cimports.libc.stdlib import malloc
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import HUGE_PAGE, Text, U8s, U16s, U32s, u32
from cython.cimports.tokenloom.kernels.cpu import rarely, want_huge_pages
from cython.cimports.tokenloom.kernels.encoding.id_lists import (
    KEPT_INTS,
    SMALL_INTS,
    Digits,
    Ints,
    Object,
    Objects,
    PyLong_Type,
    PyLongObject,
    items_of,
    keep,
    new_int,
    start_object,
)
from cython.cimports.tokenloom.kernels.interpreter import FREE_THREADED

# Only the pages that are touched take memory.
_ROOM = cython.declare(size_t, cast(size_t, malloc(KEPT_INTS * sizeof(PyLongObject) + HUGE_PAGE)))
if not _ROOM:
    raise MemoryError
_INTS = cython.declare(Ints, cast(Ints, (_ROOM + HUGE_PAGE - 1) & -HUGE_PAGE))
_made = cython.declare(size_t, 0)
# Programs may count on there being one object for each small int.
_SMALL = cython.declare(Object[257])
for _id in range(SMALL_INTS):
    _SMALL[_id] = new_int(_id)


def expect_ids(count: size_t) -> None:
    """Make the ints below `count`. Without a GIL threads would contend for them, so make none."""
    global _made
    if FREE_THREADED or count <= _made:
        return
    if count * sizeof(PyLongObject) > HUGE_PAGE // 4:
        want_huge_pages(_INTS, KEPT_INTS * sizeof(PyLongObject))
    sample = cast(object, KEPT_INTS)
    header: size_t = PyLong_Type.tp_basicsize
    i: size_t
    for i in range(max(_made, SMALL_INTS), min(count, KEPT_INTS)):
        memcpy(_INTS + i, cast(Object, sample), header)
        start_object(cast(Object, _INTS + i), address(PyLong_Type))
        cast(Digits, cast(U8s, _INTS + i) + header)[0] = i
    _made = min(count, KEPT_INTS)


@cython.cfunc
def list_of_ids(ids: Text, count: size_t, width: size_t) -> list:  # type: ignore[type-arg]
    result: list[int] = PyList_New(count)
    items: Objects = items_of(result)
    ints: Ints = _INTS
    made: size_t = _made
    i: size_t
    for i in range(count):
        token: u32 = cast(U16s, ids)[i] if width == 2 else cast(U32s, ids)[i]
        if rarely(token >= made):
            items[i] = new_int(token)
            continue
        small: size_t = cast(size_t, _SMALL[min(token, SMALL_INTS - 1)])
        large: size_t = cast(size_t, ints + token)
        item: Object = cast(Object, large ^ (large ^ small) & -cast(size_t, token < SMALL_INTS))
        keep(item)
        items[i] = item
    return result
