"""The short rewriters: those of a text's ends, of matches, of bytes and of the final sigma."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    OK,
    PADDING,
    SEGMENT_END,
    SEGMENT_START,
    Buffer,
    Span,
    Spans,
    Status,
    Text,
    release,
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
    char_before,
    next_marked,
)
from cython.cimports.tokenloom.kernels.splitting.matcher import Matcher
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char, write_char

from tokenloom.definition.alphabet import BYTE_ALPHABET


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
        origins = tracked(origins, run)
        if not make_room(out, self.prefix_size + size, origins):
            return failure(out, self.prefix_size + size)
        if size:
            put_image(
                out, self.prefix, self.prefix_size if edges & SEGMENT_START else 0, origins, 0
            )
            put_unchanged(out, text, 0, size, origins)
        elif self.even_if_empty and edges & SEGMENT_START:
            nowhere: Span = Span(0, 0)
            source: Spans = address(nowhere) if origins else origins
            put_image(out, self.prefix, self.prefix_size, source, 0)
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
        # The matcher may use any scratch buffer, so this one is on loan until it returns.
        found: Buffer = run.scratch[0]
        run.scratch[0] = Buffer(cython.NULL, 0, 0)
        found.size = 0
        status: Status = self.matcher.find_all(
            text, size, edges & SEGMENT_END != 0, address(found), run
        )
        release(address(run.scratch[0]))
        run.scratch[0] = found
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
                    empty: Span = Span(origins[0].start, origins[0].start)
                    put_origin(out, origins[done - 1] if done else empty, self.content_size)
        return OK


@cython.final
@cython.cclass
class ByteSpeller(Rewriter):
    """Spells each byte as its character of GPT-2's alphabet."""

    codes: u32[256]

    def __init__(self) -> None:
        self.codes = [ord(character) for character in BYTE_ALPHABET]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        origins = tracked(origins, run)
        if not make_room(out, 2 * size, origins):
            return failure(out, 2 * size)
        at: size_t
        for at in range(size):
            length: size_t = write_char(out.text.data + out.text.size, self.codes[text[at]])
            out.text.size += length
            if origins:
                put_origin(out, origins[at], length)
        return OK


@cython.final
@cython.cclass
class FinalSigma(Rewriter):
    """Turns Σ into ς where a cased letter comes before it and none after, `ignorable` aside."""

    cased: CharSet
    ignorable: CharSet

    def __init__(self, cased: CharSet, ignorable: CharSet) -> None:
        self.cased = cased
        self.ignorable = ignorable

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return _next_sigma(text, 0, size) == size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        origins = tracked(origins, run)
        if not make_room(out, size, origins):
            return failure(out, size)
        if size:
            put_unchanged(out, text, 0, size, origins)
        at: size_t = _next_sigma(text, 0, size)
        while at < size:
            if self.is_final(text, at, size):
                write_char(out.text.data + out.text.size - size + at, ord("ς"))
            at = _next_sigma(text, at + 2, size)
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_final(self, text: Text, at: size_t, size: size_t) -> cython.bint:
        after: size_t = at + 2
        while after < size and self.ignorable.has(read_char(text + after)):
            after += char_size(text[after])
        while at and self.ignorable.has(read_char(text + char_before(text, at))):
            at = char_before(text, at)
        if not at or not self.cased.has(read_char(text + char_before(text, at))):
            return False
        return after == size or not self.cased.has(read_char(text + after))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _next_sigma(text: Text, at: size_t, size: size_t) -> size_t:
    while at < size and not (text[at] == 0xCE and text[at + 1] == 0xA3):
        at += 1
    return at
