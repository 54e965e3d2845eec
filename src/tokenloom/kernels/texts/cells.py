"""The passes of `show` and `compare` over every id of a text."""

from array import array

import cython
from cython import Py_ssize_t
from cython.cimports.tokenloom.kernels.base import U8s, U32s, U64s
from cython.cimports.tokenloom.kernels.texts.numbers import Numbers, number_at, numbers_of


def tally(ids: memoryview, vocab_size: int) -> memoryview:
    """How often each id occurs."""
    given: Numbers = numbers_of(ids, vocab_size)
    room: bytearray = bytearray(8 * vocab_size)
    counts: U64s = cython.cast(U64s, cython.cast(U8s, room))
    at: Py_ssize_t
    for at in range(given.count):
        token: Py_ssize_t = number_at(given, at)
        counts[token] += 1
    return memoryview(room).cast("Q")


def number_cells(ids: memoryview, continues: bytes) -> tuple[list[tuple[int, ...]], memoryview]:
    """A cell is an id and those after it that `continues`, a byte for each id, marks.

    Gives the distinct cells, and the text as their numbers.
    """
    given: Numbers = numbers_of(ids, len(continues))
    is_marked: U8s = continues
    numbers: dict[tuple[int, ...], int] = {}
    # Most cells are one id. Here is the number of each such cell, plus one.
    room_for_alone: bytearray = bytearray(4 * len(continues))
    alone: U32s = cython.cast(U32s, cython.cast(U8s, room_for_alone))
    room: bytearray = bytearray(4 * given.count)
    out: U32s = cython.cast(U32s, cython.cast(U8s, room))
    count: Py_ssize_t = 0
    start: Py_ssize_t = 0
    end: Py_ssize_t
    for end in range(1, given.count + 1):
        if end < given.count and is_marked[number_at(given, end)]:
            continue
        first: Py_ssize_t = number_at(given, start)
        if end - start > 1:
            out[count] = numbers.setdefault(tuple(ids[start:end].tolist()), len(numbers))
        else:
            if not alone[first]:
                alone[first] = numbers.setdefault((first,), len(numbers)) + 1
            out[count] = alone[first] - 1
        count += 1
        start = end
    return list(numbers), memoryview(room)[: 4 * count].cast("I")


def find_rows(
    numbers: memoryview, widths: list[int], ends_row: list[bool], room: Py_ssize_t
) -> memoryview:
    """int64: where each row of cells starts, and the last ends. A row has at least one."""
    given: Numbers = numbers_of(numbers, min(len(widths), len(ends_row)))
    starts = array("q")
    left: Py_ssize_t = -1
    at: Py_ssize_t
    for at in range(given.count):
        number: Py_ssize_t = number_at(given, at)
        width: Py_ssize_t = widths[number]
        if width > left:
            starts.append(at)
            left = room
        left = -1 if ends_row[number] else left - width
    starts.append(given.count)
    return memoryview(starts)
