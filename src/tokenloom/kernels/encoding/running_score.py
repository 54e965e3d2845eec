"""Follows Unigram's running score through cached ids. docs/architecture.md says why."""

import cython
from cython import cast, double, p_double, size_t
from cython.cimports.libc.math import fabs
from cython.cimports.tokenloom.kernels.base import BufferRef, U8s, U32s, u32
from cython.cimports.tokenloom.kernels.cpu import rarely, store32
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.models.unigram import TRAILER, UnigramModel


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def accept_chunks(
    model: UnigramModel,
    carried: cython.bint,
    work: Workspace,
    first: size_t,
    last: size_t,
    width: size_t,
    out: BufferRef,
) -> size_t:
    start: size_t = work.ends[first - 1] // 4 if first else 0
    staged: U32s = cast(U32s, work.staged.data) + start
    count: size_t = work.ends[last - 1] // 4 - start
    sums: p_double = cast(p_double, work.model.scratch[0].data)
    sums[0] = work.score if carried else 0
    passed: size_t
    if not carried:
        passed = _follow(model, False, False, staged, count, sums)
    elif model.single_precision:
        passed = _follow(model, True, True, staged, count, sums)
    else:
        passed = _follow(model, True, False, staged, count, sums)
    if passed < count:
        last = first
        while work.ends[last] // 4 - start <= passed:
            last += 1
        passed = work.ends[last - 1] // 4 - start if last > first else 0
    work.score = sums[passed]
    end: U8s = out.data + out.size
    if width == 2:
        end = _keep_ids(staged, passed, model.unknown_id, 2, end)
    else:
        end = _keep_ids(staged, passed, model.unknown_id, 4, end)
    out.size = end - out.data
    return last


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _follow(
    model: UnigramModel,
    carried: cython.bint,
    single: cython.bint,
    staged: U32s,
    count: size_t,
    sums: p_double,
) -> size_t:
    """Note the score after each word, and return the place of the first trailer that fails.

    Ids and trailers take one path, so that the length of a word is no branch: a trailer scores
    0, and an id read as a trailer has a huge limit.
    """
    scores = model.scores
    largest: double = model.largest_score
    no_score: u32 = model.lattice.unknown
    score: double = sums[0]
    short_score: cython.float = score
    at: size_t
    for at in range(count):
        word: u32 = staged[at]
        if single:
            short_score += cast(cython.float, scores[min(word, no_score)])
            score = short_score
        elif carried:
            score += scores[min(word, no_score)]
        else:
            # Each piece starts from 0, so any bound on the sum will do.
            score += largest
        if rarely(not fabs(score) < cast(u32, word - TRAILER)):
            return at
        sums[at + 1] = score
    return count


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _keep_ids(staged: U32s, count: size_t, unknown: u32, width: size_t, end: U8s) -> U8s:
    """Leave out the trailers, and each unknown id that follows another."""
    previous: u32 = TRAILER
    at: size_t
    for at in range(count):
        word: u32 = staged[at]
        store32(end, word)
        end += width * ((word < TRAILER) & ((word ^ unknown) | (word ^ previous) != 0))
        previous = word
    return end
