"""BPE on a long run of one character: merge a short one, and repeat the tokens in its middle.

Every two neighbours in the result are neighbours in a true encoding, so it is exact.
"""

import cython
from cython import cast, size_t, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    BufferRef,
    Piece,
    Pieces,
    Text,
    U8s,
    push32,
    reserve,
)
from cython.cimports.tokenloom.kernels.models.runs import MARGIN, SHORTEST_RUN, STRIDE
from cython.cimports.tokenloom.kernels.repeats import PERIOD, past_repeats


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def surplus_of(text: Text, size: size_t) -> size_t:
    end: size_t = past_repeats(text, MARGIN, size) if size > SHORTEST_RUN else 0
    if end < SHORTEST_RUN // 2 or size - end > SHORTEST_RUN // 2:
        return 0
    return (end - 2 * MARGIN) // STRIDE * STRIDE


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def restore_surplus(merged: BufferRef, surplus: size_t, ids: BufferRef) -> cython.bint:
    pieces: Pieces = cast(Pieces, merged.data)
    count: size_t = merged.size // sizeof(Piece)
    # What is left of the run reaches from MARGIN to twice that, at least.
    first: size_t = 0
    while first < count and pieces[first].start < MARGIN:
        first += 1
    period: size_t = 0
    again: size_t
    for again in range(first + 1, count):
        if pieces[again].start > 2 * MARGIN:
            break
        distance: size_t = pieces[again].start - pieces[first].start
        fits: cython.bint = distance % PERIOD == 0 and surplus % distance == 0
        if fits and pieces[again].token == pieces[first].token:
            period = distance
            break
    if not period:
        return False
    size: size_t = 4 * (again - first)
    added: size_t = surplus // period * size
    if not reserve(ids, 4 * count + added):
        return False
    i: size_t
    for i in range(again):
        push32(ids, pieces[i].token)
    cycle: U8s = ids.data + ids.size - size
    done: size_t = 0
    while done < added:
        step: size_t = min(size + done, added - done)
        memcpy(cycle + size + done, cycle, step)
        done += step
    ids.size += added
    for i in range(again, count):
        push32(ids, pieces[i].token)
    return True
