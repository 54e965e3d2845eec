"""Follows Unigram's running score through cached ids. docs/architecture.md says why."""

import cython
from cython import cast, size_t
from cython.cimports.libc.math import fabs
from cython.cimports.tokenloom.kernels.base import BufferRef, U8s, U32s, u32
from cython.cimports.tokenloom.kernels.cpu import store32
from cython.cimports.tokenloom.kernels.unigram import TRAILER, UnigramModel
from cython.cimports.tokenloom.kernels.workspace import Workspace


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
    staged: U32s = cast(U32s, work.staged.data)
    scores = model.scores
    unknown: u32 = model.unknown_id
    single: cython.bint = model.single_precision
    end: U8s = out.data + out.size
    at: size_t = work.ends[first - 1] // 4 if first else 0
    chunk: size_t
    for chunk in range(first, last):
        # Where each piece starts from 0, the sum of magnitudes bounds the score.
        score: cython.double = work.score if carried else 0
        stop: size_t = work.ends[chunk] // 4
        while at < stop:
            magnitude: cython.double = fabs(score)
            previous: u32 = TRAILER
            while staged[at] < TRAILER:
                token: u32 = staged[at]
                if single and carried:
                    score = cast(cython.float, score) + cast(cython.float, scores[token])
                else:
                    score += scores[token] if carried else fabs(scores[token])
                store32(end, token)
                end += width * ((token != unknown) | (token != previous))
                previous = token
                at += 1
            if not magnitude < staged[at] - TRAILER:
                return chunk
            at += 1
        work.score = score
        out.size = end - out.data
    return last
