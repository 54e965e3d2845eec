"""The base of the kernels that rewrite text."""

import cython
from cython import size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    Span,
    Spans,
    Status,
    Text,
    append,
    u32,
)
from cython.cimports.tokenloom.kernels.step import StepRunRef, StrandRef


@cython.cclass
class Rewriter:
    """One normalizing step. This base copies its input."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return False

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        if not append(cython.address(out.text), text, size):
            return NO_MEMORY
        spans: size_t = size * cython.sizeof(Span) if run.tracks_origins else 0
        return OK if append(cython.address(out.origins), origins, spans) else NO_MEMORY
