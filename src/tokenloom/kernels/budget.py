"""How far into a text a budget of tokens reaches."""

import cython
from cython import address, size_t
from cython.cimports.tokenloom.kernels.base import (
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    Status,
    u32,
)
from cython.cimports.tokenloom.kernels.encoder import ONLY_COUNT, Encoder, raise_for
from cython.cimports.tokenloom.kernels.scan import next_cut
from cython.cimports.tokenloom.kernels.source import Source, SourceRef, slice_of, source_of_str
from cython.cimports.tokenloom.kernels.workspace import Workspace


def reach(encoder: Encoder, text: str, start: size_t, budget: size_t, slack: size_t) -> int:
    """The end of a stretch from `start` that has about `budget` ids, the template's aside.

    It is within `slack` characters of an end that has too many. Only an estimate: a text's last
    word can encode differently once it is last, so the caller counts what it finally takes.
    """
    whole: Source = source_of_str(text)
    start = min(start, whole.length)
    rest: Source = slice_of(address(whole), start, whole.length)
    work: Workspace = encoder.program.acquire()
    try:
        return start + _search(encoder, address(rest), budget, max(slack, 1), work)
    finally:
        encoder.program.release(work)


@cython.cfunc
def _search(
    encoder: Encoder, text: SourceRef, budget: size_t, slack: size_t, work: Workspace
) -> size_t:
    # Counts add up at safe cuts, so what lies before `base` is never encoded again.
    base: size_t = 0
    used: size_t = 0
    fits: size_t = 0
    over: size_t = text.length + 1
    while over - fits > slack and fits < text.length:
        per_token: cython.double = (base + 12.0) / (used + 4)
        step: size_t = max(cython.cast(size_t, 0.9 * per_token * (budget - used)), fits - base, 1)
        at: size_t = min(fits + step, (fits + over) // 2 if over <= text.length else text.length)
        near: Source = slice_of(text, 0, min(at + 64, text.length))
        cut: size_t = next_cut(address(encoder.part_cuts.table), address(near), at - 1)
        is_cut: cython.bint = cut < min(near.length, over)
        at = cut if is_cut else at
        flags: u32 = (0 if is_cut else SEGMENT_END) | (0 if base else SEGMENT_START | TEXT_START)
        stretch: Source = slice_of(text, base, at)
        work.ids.size = 0
        status: Status = encoder.encode(
            address(stretch), flags | ONLY_COUNT, budget - used, work, address(work.ids)
        )
        if status:
            raise_for(status, work, address(stretch), "")
        count: size_t = used + work.counted + work.ids.size // encoder.program.width
        if count > budget:
            over = at
        elif is_cut:
            base, used, fits = at, count, at
        else:
            fits = at
    return fits
