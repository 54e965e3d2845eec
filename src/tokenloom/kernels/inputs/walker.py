"""Finds where in a segment each of the ids that the cached encoder gave came from.

The pipeline runs again, this time with origins, and the ids are laid along its pieces by their
text. Only a piece that they do not spell, such as one with a dropped character, goes to the model.
"""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    SEGMENT_START,
    Piece,
    Pieces,
    Span,
    Spans,
    Status,
    Text,
    U8s,
    U32s,
    append,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.cpu import load32, load64, rarely
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.hashing import same_text
from cython.cimports.tokenloom.kernels.inputs.slides import slide
from cython.cimports.tokenloom.kernels.inputs.walker import (
    Token,
    TokenRef,
    WalkRef,
    id_at,
    keep_spelling,
    named_byte,
    source_of,
    starts_known,
    unknown_size,
)
from cython.cimports.tokenloom.kernels.tokens import (
    NORMAL,
    USER_DEFINED,
    Tokens,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char

BYTE_NAME = cython.declare(u32, int.from_bytes(b"<0x", "little"))
WORD_MARK = cython.declare(u32, int.from_bytes("▁".encode(), "little"))
_MASK_BYTES = cython.declare(bytes, b"\xff" * 16 + bytes(16))
MASKS = cython.declare(Text, _MASK_BYTES)


@cython.final
@cython.cclass
class Walker:
    """`tokenloom.analysis` makes one, and explains the options."""

    def __init__(
        self,
        tokens: Tokens,
        *,
        unknown: int | None,
        prefix_size: int,
        suffix_size: int,
        byte_level: bool,
        plain_bytes: bool,
        slides: bool,
        spells_unknown: bool,
        unknown_runs: bool,
        one_piece: bool,
        marks_words: bool,
        trimmed_spaces: CharSet,
    ) -> None:
        self.owner, self.table = tokens, address(tokens.table)
        self.unknown = NO_TOKEN if unknown is None else unknown
        self.prefix_size, self.suffix_size = prefix_size, suffix_size
        self.byte_level, self.plain_bytes = byte_level, plain_bytes
        self.slides, self.spells_unknown = slides, spells_unknown
        self.one_piece, self.marks_words = one_piece, marks_words
        self.spaces, self.trims = trimmed_spaces, bool(trimmed_spaces)
        if unknown_runs:
            self.known_storage = single_characters(tokens)
            self.known = cast(U8s, self.known_storage)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_segment(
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
        goes_on: cython.bint = self.one_piece and walk.in_piece and not edges & SEGMENT_START
        i: size_t
        for i in range(0 if status else work.pipeline.pieces.size // sizeof(Piece)):
            piece: Piece = pieces[i]
            walk.words += not goes_on or piece.token != NO_TOKEN
            walk.opening = NO_TOKEN if goes_on else piece.start
            goes_on, walk.in_piece = False, piece.token == NO_TOKEN
            if piece.token != NO_TOKEN:
                span: Span = source_of(origins, piece.start, piece.end, walk)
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
            token: u32 = id_at(walk, taken)
            if rarely(token >= self.table.count):
                return False
            taken += 1
            spelling: u32 = 0
            if rarely(token == self.unknown):
                size: u32 = self.unknown_run(text + at, piece.end - at, walk, taken)
                spelling = keep_spelling(walk.spellings, text + at, size)
                size = size if spelling else 0
            else:
                size = _spelled_size(self, token, text + at, piece.end - at, at == piece.start)
            if rarely(not size):
                return False
            if self.marks_words:
                words += (load32(text + at) & 0xFFFFFF == WORD_MARK) & (at != walk.opening)
            out[0] = Token(
                token, source_of(origins, at, at + size, walk), words - 1, 0, spelling, 0, 0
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
            following: u32 = id_at(walk, next_id)
            ordinary: cython.bint = following < self.table.count and following != self.unknown
            if ordinary and not starts_known(self.known, token_text(self.table, following)):
                return 0
        size: u32 = unknown_size(self.known, text, room)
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
        count: size_t = 0 if status else work.model.ids.size // 4
        # What is dropped shifts the offsets up to the piece's end, which may lie in a later part.
        spelled: u32 = cast(Spans, work.model.spans.data)[count - 1].end if count else piece.start
        work.pipeline.steps.origins_lag |= self.one_piece and spelled < piece.end
        if self.slides and not status:
            slide(self.table, text + piece.start, piece.start, address(work.model))
        i: size_t
        for i in range(count):
            token: u32 = cast(U32s, work.model.ids.data)[i]
            span: Span = cast(Spans, work.model.spans.data)[i]
            # Byte tokens that spell an affix can claim more bytes than the piece has.
            span = Span(min(span.start, piece.end - 1), min(span.end, piece.end))
            if self.marks_words and load32(text + span.start) & 0xFFFFFF == WORD_MARK:
                walk.words += span.start != walk.opening
            source: Span = source_of(origins, span.start, max(span.end, span.start + 1), walk)
            source.end = source.end if span.end > span.start else source.start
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
            token, span, walk.words - 1, 0, keep_spelling(walk.spellings, text, size), 0, 0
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
        if raw and size and text[size - 1] != ord(" "):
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
def _spelled_size(walker: Walker, token: u32, text: Text, room: u32, is_first: cython.bint) -> u32:
    """How much of the start of `text[:room]` the token spells, or 0 if it does not."""
    spelled: Text = token_text(walker.table, token)
    size: u32 = token_size(walker.table, token)
    if rarely(load32(spelled) & 0xFFFFFF == BYTE_NAME) and size == 6 and text[0] != ord("<"):
        return walker.plain_bytes and named_byte(spelled) == text[0]
    skipped: u32 = walker.prefix_size * (not is_first)
    size -= skipped
    size -= walker.suffix_size * (size > room)
    spelled += skipped
    if rarely(size > min(room, 16)):
        return size if size <= room and same_text(spelled, text, size) else 0
    # Masks from a table, since a token's size is too hard to predict for a branch.
    mask: Text = MASKS + 16 - size
    differ: u64 = (load64(spelled) ^ load64(text)) & load64(mask)
    differ |= (load64(spelled + 8) ^ load64(text + 8)) & load64(mask + 8)
    return 0 if differ else size


def single_characters(tokens: Tokens) -> bytearray:
    """A bit for each code point: whether the character is a token that text can match."""
    table: TokenTableRef = address(tokens.table)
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
