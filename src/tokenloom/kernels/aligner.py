"""Offsets and word ids, for the ids that the cached encoder gives.

The pipeline runs again, this time with origins, and the ids are laid along its pieces by their
text. Only a piece that they do not spell, such as one with an unknown token, goes to the model.
"""

from collections.abc import Callable

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.aligner import Token, TokenRef, Walk, WalkRef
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
    Spans,
    Status,
    Text,
    U8s,
    U16s,
    U32s,
    append,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.cpu import load32, rarely
from cython.cimports.tokenloom.kernels.encoder import LONGEST_WITH_GIL, NO_LIMIT, Encoder, raise_for
from cython.cimports.tokenloom.kernels.hashing import same_text
from cython.cimports.tokenloom.kernels.scan import next_cut
from cython.cimports.tokenloom.kernels.source import (
    ASCII_ONLY,
    UCS2,
    UCS4,
    UNCHECKED_UTF8,
    Source,
    SourceRef,
    slice_of,
)
from cython.cimports.tokenloom.kernels.tokens import (
    NORMAL,
    USER_DEFINED,
    Tokens,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char
from cython.cimports.tokenloom.kernels.workspace import Workspace

from tokenloom.errors import LimitError

# Origins take eight bytes a byte, so parts are short enough for them to stay in the cache.
PART_UNITS = cython.declare(size_t, 4096)
BYTE_NAME = cython.declare(u32, int.from_bytes(b"<0x", "little"))
WORD_MARK = cython.declare(u32, int.from_bytes("▁".encode(), "little"))


@cython.cclass
class Aligned:
    """Owns tokens and their spellings."""

    def __dealloc__(self) -> None:
        release(address(self.tokens))
        release(address(self.spellings))


@cython.final
@cython.cclass
class Aligner:
    """`tokenloom.analysis.build_aligner` makes one, and explains the options."""

    def __init__(
        self,
        tokens: Tokens,
        *,
        unknown: int | None,
        prefix_size: int,
        suffix_size: int,
        byte_level: bool,
        plain_bytes: bool,
        spells_unknown: bool,
        unknown_runs: bool,
        one_piece: bool,
        marks_words: bool,
        may_lag: bool,
        trimmed_spaces: CharSet | None,
        map_back: Callable[[str | bytes, str, bool], tuple[bytes, bytes]] | None,
    ) -> None:
        self.owner, self.table = tokens, address(tokens.table)
        self.unknown = NO_TOKEN if unknown is None else unknown
        self.prefix_size, self.suffix_size = prefix_size, suffix_size
        self.byte_level, self.plain_bytes = byte_level, plain_bytes
        self.spells_unknown, self.may_lag = spells_unknown, may_lag
        self.one_piece, self.marks_words = one_piece, marks_words
        self.spaces, self.trims = trimmed_spaces, trimmed_spaces is not None
        self.map_back = map_back
        if unknown_runs:
            self.known_storage = _single_characters(self.table)
            self.known = cast(U8s, self.known_storage)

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
        walk: Walk = Walk(
            address(out.tokens),
            address(out.spellings),
            source.data,
            0,
            0,
            encoder.program.width,
            0,
            0,
            0,
        )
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
            words: u32 = walk.words
            score: cython.double = work.score
            status: Status = self.align_part(encoder, address(part), edges, work, address(walk))
            if status:
                return status
            if rarely(work.pipeline.steps.origins_lag) and end < source.length:
                # The lag runs on to the segment's end, so the segment must not be cut.
                out.tokens.size, walk.words, work.score = mark, words, score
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
                own: u32 = SEGMENT_START if segment.start else edges & ~SEGMENT_END
                own |= SEGMENT_END if segment.end < work.text.size else edges & SEGMENT_END
                status = self.align_segment(encoder, segment, own, 0 if i else score, work, walk)
            else:
                walk.words += 1
                text: Text = work.text.data + segment.start
                span: Span = Span(segment.start, segment.end)
                status = self.add_spelled(segment.token, span, text, span.end - span.start, walk)
            if status:
                break
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def align_segment(
        self,
        encoder: Encoder,
        segment: Piece,
        edges: u32,
        score: cython.double,
        work: Workspace,
        walk: WalkRef,
    ) -> Status:
        work.pipeline.out.text.size = work.pipeline.out.origins.size = work.pipeline.pieces.size = 0
        work.pipeline.steps.tracks_origins = True
        status: Status = encoder.program.pipeline.prepare(
            work.text.data + segment.start,
            segment.end - segment.start,
            edges,
            address(work.pipeline),
        )
        work.pipeline.steps.tracks_origins = False
        text: Text = work.pipeline.out.text.data
        origins: Spans = cast(Spans, work.pipeline.out.origins.data)
        pieces: Pieces = cast(Pieces, work.pipeline.pieces.data)
        walk.base = segment.start
        # Where nothing splits, a part goes on with the piece that the part before it began.
        goes_on: cython.bint = self.one_piece and not edges & SEGMENT_START
        i: size_t
        for i in range(0 if status else work.pipeline.pieces.size // sizeof(Piece)):
            piece: Piece = pieces[i]
            walk.words += not goes_on or piece.token != NO_TOKEN
            walk.opening = NO_TOKEN if goes_on else piece.start
            goes_on = False
            if piece.token != NO_TOKEN:
                span: Span = _source_of(origins, piece.start, piece.end, walk)
                status = self.add_spelled(
                    piece.token, span, text + piece.start, piece.end - piece.start, walk
                )
            elif not reserve(
                walk.tokens, min(piece.end - piece.start, walk.id_count) * sizeof(Token)
            ):
                status = NO_MEMORY
            elif rarely(not self.follow(text, origins, piece, walk)):
                work.model.score = score if encoder.program.carries_score and not i else 0
                status = self.ask_model(encoder, piece, work, walk)
            if rarely(status):
                break
        return status

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def follow(self, text: Text, origins: Spans, piece: Piece, walk: WalkRef) -> cython.bint:
        """Take the next ids if they spell the piece. False if they do not, and then take none."""
        out: TokenRef = cast(TokenRef, walk.tokens.data + walk.tokens.size)
        taken: size_t = walk.next_id
        words: u32 = walk.words
        at: u32 = piece.start
        while at < piece.end:
            if taken >= walk.id_count:
                return False
            token: u32 = _id_at(walk, taken)
            if rarely(token >= self.table.count):
                return False
            taken += 1
            spelling: u32 = 0
            if rarely(token == self.unknown):
                size: u32 = self.unknown_run(text + at, piece.end - at, walk, taken)
                spelling = _spell(walk.spellings, text + at, size)
                size = size if spelling else 0
            else:
                size = self.spelled_size(token, text + at, piece.end - at, at == piece.start)
            if rarely(not size):
                return False
            if self.marks_words and load32(text + at) & 0xFFFFFF == WORD_MARK:
                words += at != walk.opening
            out[0] = Token(
                token, _source_of(origins, at, at + size, walk), words - 1, 0, spelling, 0, 0
            )
            if self.trims:
                self.count_spaces(
                    out,
                    token_text(self.table, token),
                    token_size(self.table, token),
                    self.byte_level,
                )
            out += 1
            at += size
        walk.tokens.size += (taken - walk.next_id) * sizeof(Token)
        walk.next_id, walk.words = taken, words
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def spelled_size(self, token: u32, text: Text, room: u32, is_first: cython.bint) -> u32:
        """How much of the start of `text[:room]` the token spells, or 0 if it does not."""
        spelled: Text = token_text(self.table, token)
        size: u32 = token_size(self.table, token)
        if rarely(size == 6 and load32(spelled) & 0xFFFFFF == BYTE_NAME) and text[0] != ord("<"):
            return self.plain_bytes and _named_byte(spelled) == text[0]
        skipped: u32 = 0 if is_first else self.prefix_size
        size -= skipped
        size -= self.suffix_size if size > room else 0
        return size if size <= room and same_text(spelled + skipped, text, size) else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def unknown_run(self, text: Text, room: u32, walk: WalkRef, next_id: size_t) -> u32:
        """How much Unigram's unknown token stands for, or 0 if only the model can tell.

        It takes the characters that are no token, up to the next token. Where that token starts
        with a character that is one, it can start nowhere else.
        """
        if not self.known:
            return 0
        if next_id < walk.id_count:
            following: u32 = _id_at(walk, next_id)
            ordinary: cython.bint = following < self.table.count and following != self.unknown
            if ordinary and not _starts_known(self.known, token_text(self.table, following)):
                return 0
        size: u32 = 0
        while size < room and not _starts_known(self.known, text + size):
            size += char_size(text[size])
        # The run would also take in the unknown token's own name.
        return 0 if size < room and text[size] == token_text(self.table, self.unknown)[0] else size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def ask_model(self, encoder: Encoder, piece: Piece, work: Workspace, walk: WalkRef) -> Status:
        text: Text = work.pipeline.out.text.data
        origins: Spans = cast(Spans, work.pipeline.out.origins.data)
        work.model.ids.size = work.model.spans.size = 0
        work.model.wants_spans = True
        status: Status = encoder.program.model.encode(
            text, piece.start, piece.end, address(work.model)
        )
        work.model.wants_spans = False
        i: size_t
        for i in range(0 if status else work.model.ids.size // 4):
            token: u32 = cast(U32s, work.model.ids.data)[i]
            span: Span = cast(Spans, work.model.spans.data)[i]
            # Byte tokens that spell an affix can claim more bytes than the piece has.
            span.end = max(min(span.end, piece.end), piece.start + 1)
            span.start = min(span.start, span.end - 1)
            if self.marks_words and load32(text + span.start) & 0xFFFFFF == WORD_MARK:
                walk.words += span.start != walk.opening
            source: Span = _source_of(origins, span.start, span.end, walk)
            if token == self.unknown and self.spells_unknown:
                status = self.add_spelled(
                    token, source, text + span.start, span.end - span.start, walk
                )
            else:
                found: Token = Token(token, source, walk.words - 1, 0, 0, 0, 0)
                if self.trims and token < self.table.count:
                    self.count_spaces(
                        address(found),
                        token_text(self.table, token),
                        token_size(self.table, token),
                        self.byte_level,
                    )
                status = OK if append(walk.tokens, address(found), sizeof(Token)) else NO_MEMORY
                walk.next_id += 1
            if status:
                break
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_spelled(self, token: u32, span: Span, text: Text, size: u32, walk: WalkRef) -> Status:
        """Take the next id, whose piece is the text that it matched."""
        found: Token = Token(
            token, span, walk.words - 1, 0, _spell(walk.spellings, text, size), 0, 0
        )
        if self.trims:
            self.count_spaces(address(found), text, size, False)
        walk.next_id += 1
        if not found.spelling:
            return NO_MEMORY
        return OK if append(walk.tokens, address(found), sizeof(Token)) else NO_MEMORY

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_spaces(
        self, token: TokenRef, text: Text, size: size_t, raw: cython.bint
    ) -> cython.void:
        """A `raw` token is bytes, of which only 0x20 shows as a space."""
        if raw and text[size - 1] != ord(" "):
            while text[token.leading] == ord(" "):
                token.leading += 1
            return
        solid: cython.bint = False
        at: size_t = 0
        while at < size:
            blank: cython.bint = (
                text[at] == ord(" ") if raw else self.spaces.has(read_char(text + at))
            )
            solid |= not blank
            token.leading += not solid
            token.trailing = token.trailing + 1 if blank else 0
            at += 1 if raw else char_size(text[at])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _id_at(walk: WalkRef, at: size_t) -> u32:
    return cast(U16s, walk.ids)[at] if walk.width == 2 else cast(U32s, walk.ids)[at]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spell(spellings: BufferRef, text: Text, size: u32) -> u32:
    """Keep the text, and return a `Token.spelling` for it. 0 if memory ran out."""
    start: size_t = spellings.size
    return start + 1 if append(spellings, address(size), 4) and append(spellings, text, size) else 0


@cython.cfunc
def _single_characters(table: TokenTableRef) -> bytearray:
    """A bit for each code point: whether the character is a token that text can match."""
    # A token's bytes need not be UTF-8, so there is room for all that `read_char` can give.
    known: bytearray = bytearray(1 << 18)
    token: u32
    for token in range(table.count):
        text: Text = token_text(table, token)
        if token_size(table, token) == char_size(text[0]) and table.kinds[token] in (
            NORMAL,
            USER_DEFINED,
        ):
            known[read_char(text) >> 3] |= 1 << (read_char(text) & 7)
    return known


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _starts_known(known: Text, text: Text) -> cython.bint:
    code: u32 = read_char(text)
    return known[code >> 3] >> (code & 7) & 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _source_of(origins: Spans, start: u32, end: u32, walk: WalkRef) -> Span:
    return Span(walk.base + origins[start].start, walk.base + origins[end - 1].end)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _named_byte(name: Text) -> u32:
    """`<0x4A>` is 0x4A."""
    return ((name[3] & 15) + 9 * (name[3] >> 6)) << 4 | (name[4] & 15) + 9 * (name[4] >> 6)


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
