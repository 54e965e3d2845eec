"""Replacing the matches of a pattern."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    OK,
    PADDING,
    SEGMENT_END,
    BufferRef,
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
    put_origin,
    put_unchanged,
    tracked,
)
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.normalizers.tables import (
    CellsRef,
    CharTable,
    cell_at,
    next_marked,
)
from cython.cimports.tokenloom.kernels.splitting.matcher import Matcher
from cython.cimports.tokenloom.kernels.utf8 import char_size

STARTS = cython.declare(u32, 1)
CHANGES_ALONE = cython.declare(u32, 2)


@cython.final
@cython.cclass
class Replacer(Rewriter):
    """Replaces each match by `content`, which takes the origin of the match's last character."""

    matcher: Matcher
    storage: bytes
    content: Text
    content_size: size_t
    starts: CharTable
    continuations: CharTable

    def __init__(self, matcher: Matcher, content: bytes, sees_end: bool) -> None:
        self.matcher = matcher
        self.storage = content + bytes(PADDING)
        self.content = self.storage
        self.content_size = len(content)
        self.edges_used = SEGMENT_END * sees_end

    def screen(self, starts: CharSet, harmless: CharSet, continuations: CharSet) -> None:
        """Skip the search where all that could start a match is a `harmless` character alone."""
        self.starts, self.continuations = CharTable(), CharTable()
        self.starts.mark(starts, STARTS)
        self.starts.mark(starts - harmless, CHANGES_ALONE)
        self.continuations.mark(continuations, 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        if self.starts is None:
            return False
        starts: CellsRef = address(self.starts.view)
        at: size_t = next_marked(starts, text, 0, size)
        while at < size and cell_at(starts, text, at) == STARTS:
            at += char_size(text[at])
            if at < size and cell_at(address(self.continuations.view), text, at):
                return False
            at = next_marked(starts, text, at, size)
        return at == size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        if not size:
            return OK
        found: BufferRef = address(run.scratch[0])
        found.size = 0
        status: Status = self.matcher.find_all(text, size, edges & SEGMENT_END != 0, found, run)
        if status != OK:
            return status
        origins = tracked(origins, run)
        matches: Spans = cast(Spans, found.data)
        count: size_t = found.size // cython.sizeof(Span)
        done: size_t = 0
        i: size_t
        for i in range(count + 1):
            start: size_t = matches[i].start if i < count else size
            if not make_room(out, start - done + self.content_size, origins):
                return failure(out, start - done + self.content_size)
            put_unchanged(out, text, done, start, origins)
            if i < count:
                done = matches[i].end
                put_image(out, self.content, self.content_size, cython.NULL, 0)
                if origins:
                    # An empty match at the start is at offset 0, whatever was deleted before it.
                    put_origin(out, origins[done - 1] if done else Span(0, 0), self.content_size)
        return OK
