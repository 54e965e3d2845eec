"""Rewriting the ends of a segment."""

import cython
from cython import address, size_t
from cython.cimports.tokenloom.kernels.base import (
    OK,
    PADDING,
    SEGMENT_END,
    SEGMENT_START,
    Span,
    Spans,
    Status,
    Text,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.normalizers.output import (
    failure,
    make_room,
    put_image,
    put_unchanged,
    tracked,
)
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.normalizers.tables import (
    CellsRef,
    CharTable,
    cell_at,
    char_before,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size


@cython.final
@cython.cclass
class Prepender(Rewriter):
    """Puts a prefix, with the first character's origin, before a segment that is not empty."""

    storage: bytes
    prefix: Text
    prefix_size: size_t
    even_if_empty: cython.bint

    def __init__(self, prefix: bytes, even_if_empty: bool = False) -> None:
        self.even_if_empty = even_if_empty
        self.storage = prefix + bytes(PADDING)
        self.prefix = self.storage
        self.prefix_size = len(prefix)
        self.edges_used = SEGMENT_START

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return not ((size or self.even_if_empty) and edges & SEGMENT_START)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        nowhere: Span = Span(0, 0)
        origins = tracked(origins if size else address(nowhere), run)
        if not make_room(out, self.prefix_size + size, origins):
            return failure(out, self.prefix_size + size)
        if not self.keeps(text, size, edges):
            put_image(out, self.prefix, self.prefix_size, origins, 0)
        if size:
            put_unchanged(out, text, 0, size, origins)
        return OK


@cython.final
@cython.cclass
class Stripper(Rewriter):
    """Deletes `blanks` at a segment's ends."""

    blanks: CharTable

    def __init__(self, blanks: CharSet, left: bool, right: bool) -> None:
        self.blanks = CharTable()
        self.blanks.mark(blanks, 1)
        self.edges_used = SEGMENT_START * left | SEGMENT_END * right

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return not edges & self.edges_used

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        blanks: CellsRef = address(self.blanks.view)
        origins = tracked(origins, run)
        edges &= self.edges_used
        start: size_t = 0
        while edges & SEGMENT_START and start < size and cell_at(blanks, text, start):
            start += char_size(text[start])
        while (
            edges & SEGMENT_END and start < size and cell_at(blanks, text, char_before(text, size))
        ):
            size = char_before(text, size)
        if not make_room(out, size - start, origins):
            return failure(out, size - start)
        if start < size:
            put_unchanged(out, text, start, size, origins)
        return OK
