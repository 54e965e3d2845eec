"""Offsets and word ids for a whole text, which is encoded and walked a part at a time."""

from __future__ import annotations

from typing import Any

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    NO_TOKEN,
    OK,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    BufferRef,
    Piece,
    Pieces,
    Span,
    Status,
    Text,
    U32s,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import rarely
from cython.cimports.tokenloom.kernels.encoding.added import edges_of
from cython.cimports.tokenloom.kernels.encoding.encoder import (
    LONGEST_WITH_GIL,
    NO_LIMIT,
    Encoder,
    raise_for,
)
from cython.cimports.tokenloom.kernels.encoding.parts import next_cut
from cython.cimports.tokenloom.kernels.encoding.source import (
    ASCII_ONLY,
    UCS2,
    UCS4,
    UNCHECKED_UTF8,
    Source,
    SourceRef,
    slice_of,
)
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.inputs.aligner import count_of, tokens_of
from cython.cimports.tokenloom.kernels.inputs.unsplit import UnsplitWalker
from cython.cimports.tokenloom.kernels.inputs.walker import Token, TokenRef, Walk, Walker, WalkRef
from cython.cimports.tokenloom.kernels.utf8 import continues

from tokenloom.errors import ArgumentTypeError, LimitError

# Origins take eight bytes a byte, so parts are short enough for them to stay in the cache.
PART_UNITS = cython.declare(size_t, 4096)


@cython.cclass
class Aligned:
    """Owns tokens and their spellings."""

    def __dealloc__(self) -> None:
        release(address(self.tokens))
        release(address(self.spellings))


@cython.final
@cython.cclass
class Aligner:
    """`map_back`, if there is a cleanup, gives the offsets in a text of the places in its rewrite.

    With `may_lag`, what a segment starts with can shift all of its origins.
    """

    def __init__(
        self, walker: Walker, unsplit: UnsplitWalker | None, may_lag: bool, map_back: Any
    ) -> None:
        self.walker, self.unsplit = walker, unsplit
        self.may_lag, self.map_back = may_lag, map_back

    def for_ids(self) -> Aligner:
        """One whose offsets may be wrong, which can always skip to the end of a text."""
        return Aligner(self.walker, self.unsplit, False, None)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def align(
        self,
        encoder: Encoder,
        text: object,
        in_bytes: cython.bint,
        limit: size_t,
        from_end: cython.bint,
        out: Aligned,
    ) -> cython.int:
        source = cython.declare(Source)
        held = encoder.view(text, address(source))
        if source.length > MAX_UNCUT_BYTES - 1:
            raise LimitError(f"a text that gets offsets must be under {MAX_UNCUT_BYTES:,} long")
        rewritten: cython.bint = self.map_back is not None and held is not text
        counts_bytes: cython.bint = in_bytes and not rewritten
        first: size_t = out.tokens.size
        work: Workspace = encoder.program.acquire()
        status: Status
        try:
            if source.length <= LONGEST_WITH_GIL:
                status = self.align_source(
                    encoder, address(source), counts_bytes, limit, from_end, work, out
                )
            else:
                with cython.nogil:
                    status = self.align_source(
                        encoder, address(source), counts_bytes, limit, from_end, work, out
                    )
            if status:
                raise_for(status, work, address(source), "")
        finally:
            encoder.program.release(work)
        if rewritten:
            starts, ends = self.map_back(text, held, in_bytes)
            _map_spans(address(out.tokens), first, starts, ends)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def align_words(
        self, encoder: Encoder, words: Any, in_bytes: cython.bint, out: Aligned
    ) -> cython.int:
        number: u32
        i: size_t
        for number, word in enumerate(words):
            first: size_t = count_of(out)
            try:
                self.align(encoder, word, in_bytes, NO_LIMIT, False, out)
            except ArgumentTypeError as error:
                raise ArgumentTypeError(f"word {number}: {error}") from None
            for i in range(first, count_of(out)):
                tokens_of(out)[i].word = number
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def align_source(
        self,
        encoder: Encoder,
        source: SourceRef,
        in_bytes: cython.bint,
        limit: size_t,
        from_end: cython.bint,
        work: Workspace,
        out: Aligned,
    ) -> Status:
        first: size_t = out.tokens.size
        # A tail can be encoded alone unless something runs on from the start of the text.
        skips: cython.bint = from_end and not (
            in_bytes or self.may_lag or encoder.program.carries_score
        )
        tail: size_t = 6 * min(limit, source.length) + 32
        while skips and tail < source.length:
            start: size_t = next_cut(address(encoder.part_cuts.table), source, source.length - tail)
            status: Status = self.align_parts(encoder, source, start, False, NO_LIMIT, work, out)
            if status or (out.tokens.size - first) // sizeof(Token) >= limit:
                return status
            out.tokens.size = first
            tail *= 2
        return self.align_parts(
            encoder, source, 0, in_bytes, NO_LIMIT if from_end else limit, work, out
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def align_parts(
        self,
        encoder: Encoder,
        source: SourceRef,
        start: size_t,
        in_bytes: cython.bint,
        limit: size_t,
        work: Workspace,
        out: Aligned,
    ) -> Status:
        walk = cython.declare(Walk)
        memset(address(walk), 0, sizeof(Walk))
        walk.tokens, walk.spellings = address(out.tokens), address(out.spellings)
        walk.width = encoder.program.width
        first: size_t = out.tokens.size
        position: u32 = _characters_before(source, start)
        reach: size_t = 0
        while start < source.length:
            made: size_t = (out.tokens.size - first) // sizeof(Token)
            if made >= limit:
                break
            reach = reach or 4 * min(limit - made, PART_UNITS // 4) + 32
            end: size_t = source.length
            if end - start > reach + reach // 2:
                end = next_cut(address(encoder.part_cuts.table), source, start + reach)
            edges: u32 = 0 if start else SEGMENT_START | TEXT_START
            edges |= SEGMENT_END if end == source.length else 0
            part: Source = slice_of(source, start, end)
            mark: size_t = out.tokens.size
            before: Walk = walk
            score: cython.double = work.score
            status: Status = self.align_part(encoder, address(part), edges, work, address(walk))
            if status:
                return status
            if rarely(work.pipeline.steps.origins_lag) and end < source.length:
                # The lag runs on to the segment's end, so the segment must not be cut.
                out.tokens.size, walk, work.score = mark, before, score
                reach *= 2
                continue
            if not _count_units(
                work, address(part), in_bytes, address(position), walk.tokens, mark
            ):
                return NO_MEMORY
            start, reach = end, 0
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def align_part(
        self, encoder: Encoder, part: SourceRef, edges: u32, work: Workspace, walk: WalkRef
    ) -> Status:
        """Append tokens whose spans are bytes of `work.text`."""
        score: cython.double = 0 if edges & SEGMENT_START else work.score
        work.ids.size = 0
        status: Status = encoder.encode_part(part, edges, work, address(work.ids))
        if status:
            return status
        walk.ids, walk.id_count, walk.next_id = work.ids.data, work.ids.size // walk.width, 0
        before: Walk = walk[0]
        mark: size_t = walk.tokens.size
        status = self.walk_part(encoder, edges, score, work, walk)
        if rarely(not status and walk.next_id != walk.id_count):
            # A piece took ids that only seemed to spell it, as when the model drops its own text.
            # With no ids to follow, every piece goes to the model.
            walk[0] = before
            walk.tokens.size, walk.id_count = mark, 0
            status = self.walk_part(encoder, edges, score, work, walk)
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def walk_part(
        self, encoder: Encoder, edges: u32, score: cython.double, work: Workspace, walk: WalkRef
    ) -> Status:
        status: Status = OK
        whole: Piece = Piece(0, work.text.size, NO_TOKEN)
        segments: Pieces = address(whole)
        count: size_t = 1
        if encoder.added is not None:
            segments, count = cast(Pieces, work.segments.data), work.segments.size // sizeof(Piece)
        i: size_t
        for i in range(count):
            segment: Piece = segments[i]
            work.pipeline.steps.origins_lag = False
            if segment.token == NO_TOKEN:
                own: u32 = edges_of(segment, work.text.size, edges)
                if self.unsplit is not None and self.unsplit.add_segment(segment, own, work, walk):
                    continue
                status = self.walker.add_segment(
                    encoder, segment, own, 0 if i else score, work, walk
                )
            else:
                walk.words += 1
                walk.in_piece = False
                text: Text = work.text.data + segment.start
                span: Span = Span(segment.start, segment.end)
                status = self.walker.add_spelled(
                    segment.token, span, text, span.end - span.start, walk
                )
            if status:
                break
        return status


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _characters_before(source: SourceRef, end: size_t) -> size_t:
    count: size_t = end
    at: size_t
    for at in range(end if source.form == UNCHECKED_UTF8 else 0):
        count -= continues(source.data[at])
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_units(
    work: Workspace,
    part: SourceRef,
    in_bytes: cython.bint,
    position: U32s,
    tokens: BufferRef,
    first: size_t,
) -> cython.bint:
    """Turn spans in a part's bytes into offsets in the whole text, and move past the part."""
    token: TokenRef = cast(TokenRef, tokens.data + first)
    end: TokenRef = cast(TokenRef, tokens.data + tokens.size)
    size: size_t = work.text.size
    if in_bytes or part.form == ASCII_ONLY:
        while position[0] and token < end:
            token.span = Span(token.span.start + position[0], token.span.end + position[0])
            token += 1
        position[0] += size
        return True
    work.cuts.size = 0
    if not reserve(address(work.cuts), 4 * size + 4):
        return False
    offsets: U32s = cast(U32s, work.cuts.data)
    text: Text = work.text.data
    count: u32 = position[0]
    at: size_t
    for at in range(size):
        offsets[at] = count
        count += not continues(text[at])
        if rarely(text[at] >= 0xF0):
            count += _is_surrogate_pair(part, offsets[at] - position[0])
    offsets[size] = position[0] = count
    while token < end:
        token.span = Span(offsets[token.span.start], offsets[token.span.end])
        token += 1
    return True


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_surrogate_pair(part: SourceRef, at: size_t) -> cython.bint:
    """Whether the astral character there takes two places of the user's `str`."""
    return part.form == UCS2 or (part.form == UCS4 and cast(U32s, part.data)[at] < 0x10000)


@cython.cfunc
def _map_spans(tokens: BufferRef, first: size_t, starts: bytes, ends: bytes) -> cython.int:
    """`starts[i]` and `ends[i]` are the u32 offsets for a span that starts, or ends, at i."""
    token: TokenRef = cast(TokenRef, tokens.data + first)
    while token < cast(TokenRef, tokens.data + tokens.size):
        start: u32 = cast(U32s, cast(Text, starts))[token.span.start]
        token.span = Span(start, max(start, cast(U32s, cast(Text, ends))[token.span.end]))
        token += 1
    return 0
