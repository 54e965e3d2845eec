"""Lays BERT's ids along a segment without splitting it, which would take most of the time.

Its normalizer leaves one kind of space, and its splitter drops only that. So each token spells
what follows the one before, after any spaces, and an unknown token stands for the word there.
Each "#" is a word of its own, so a token starts a word unless it has the prefix "##".
"""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import Piece, Spans, Status, Text, reserve, u32
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.cpu import load16, rarely
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.hashing import same_text
from cython.cimports.tokenloom.kernels.inputs.walker import (
    Token,
    TokenRef,
    WalkRef,
    id_at,
    source_of,
)
from cython.cimports.tokenloom.kernels.splitting.pipeline import Pipeline
from cython.cimports.tokenloom.kernels.tokens import Tokens, TokenTableRef, token_size, token_text
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char


@cython.final
@cython.cclass
class UnsplitWalker:
    """`normalizer` is a pipeline that splits nothing, and runs no Python code.

    `marks` are the punctuation.
    """

    def __init__(self, tokens: Tokens, normalizer: Pipeline, unknown: u32, marks: CharSet) -> None:
        self.marks = marks
        self.tokens, self.normalizer, self.unknown = tokens, normalizer, unknown

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_segment(
        self, segment: Piece, edges: u32, work: Workspace, walk: WalkRef
    ) -> cython.bint:
        work.pipeline.out.text.size = work.pipeline.out.origins.size = work.pipeline.pieces.size = 0
        work.pipeline.steps.tracks_origins = True
        status: Status = self.normalizer.prepare(
            work.text.data + segment.start,
            segment.end - segment.start,
            edges,
            address(work.pipeline),
        )
        work.pipeline.steps.tracks_origins = False
        text: Text = work.pipeline.out.text.data
        origins: Spans = cast(Spans, work.pipeline.out.origins.data)
        end: u32 = work.pipeline.out.text.size
        if status or not reserve(walk.tokens, min(end, walk.id_count) * sizeof(Token)):
            return False
        walk.base = segment.start
        table: TokenTableRef = address(self.tokens.table)
        out: TokenRef = cast(TokenRef, walk.tokens.data + walk.tokens.size)
        taken: size_t = walk.next_id
        words: u32 = walk.words
        at: u32 = 0
        while at < end:
            at += text[at] == ord(" ")  # with no branch to guess, for the usual one space
            if rarely(text[at] == ord(" ")) or at == end:
                continue
            if rarely(taken >= walk.id_count or id_at(walk, taken) >= table.count):
                return False
            token: u32 = id_at(walk, taken)
            size: u32 = token_size(table, token)
            goes_on: u32 = (load16(token_text(table, token)) == 0x2323) & (size > 2)
            size -= 2 * goes_on
            spelled: Text = token_text(table, token) + 2 * goes_on
            is_spelled: cython.bint = size - 1 < end - at and same_text(spelled, text + at, size)
            # Where the unknown token's own name stands, it may be just that, or more.
            if rarely(is_spelled == (token == self.unknown)):
                return False
            if token == self.unknown:
                size, goes_on = self.word_size(text + at, end - at), 0
            words += 1 - goes_on
            out[0] = Token(token, source_of(origins, at, at + size, walk), words - 1, 0, 0, 0, 0)
            out, taken, at = out + 1, taken + 1, at + size
        walk.tokens.size += (taken - walk.next_id) * sizeof(Token)
        walk.next_id, walk.words = taken, words
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def word_size(self, text: Text, room: u32) -> u32:
        size: u32 = char_size(text[0])
        if size < room and text[size] != ord(" ") and not self.marks.has(read_char(text)):
            while size < room and text[size] != ord(" "):
                if self.marks.has(read_char(text + size)):
                    break
                size += char_size(text[size])
        return size
