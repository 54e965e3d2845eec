"""A SentencePiece character map as tokenizers applies it: by grapheme cluster (UAX #29)."""

from collections.abc import Mapping

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import strlen
from cython.cimports.tokenloom.kernels.base import (
    OK,
    SEGMENT_START,
    TEXT_START,
    Span,
    Spans,
    Status,
    Text,
    u32,
)
from cython.cimports.tokenloom.kernels.normalizers.charsmap import Charsmap, match_key
from cython.cimports.tokenloom.kernels.normalizers.output import (
    failure,
    make_room,
    put_origin,
    put_text,
    put_unchanged,
    tracked,
)
from cython.cimports.tokenloom.kernels.normalizers.precompiled import (
    CONSONANT,
    CONTROL,
    EXTEND,
    IN_CONJUNCT,
    LEAD,
    LINKER,
    OPEN_SYLLABLE,
    PICTURE,
    PREPEND,
    SPACING_MARK,
    SYLLABLE,
    TAIL,
    VOWEL,
    ZWJ,
    Dealer,
    DealerRef,
)
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.normalizers.tables import (
    CellsRef,
    CharTable,
    cell_at,
    char_before,
    image_size,
    image_text,
    next_marked,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size

from tokenloom.kernels.charsets import CharSet

CLASSES = {
    "control": CONTROL,
    "prepend": PREPEND,
    "extend": EXTEND,
    "zwj": ZWJ,
    "spacing_mark": SPACING_MARK,
    "lead": LEAD,
    "vowel": VOWEL,
    "tail": TAIL,
    "open_syllable": OPEN_SYLLABLE,
    "syllable": SYLLABLE,
    "picture": PICTURE,
    "consonant": CONSONANT,
    "linker": LINKER,
    "in_conjunct": IN_CONJUNCT,
}
LONG_CLUSTER = cython.declare(size_t, 6)


@cython.final
@cython.cclass
class ClusterMap(Rewriter):
    """A cluster of under 6 bytes that starts with a key is replaced whole, by the shortest key's
    replacement. In any other cluster each character is mapped alone.
    """

    charsmap: Charsmap
    table: CharTable
    classes: CharTable

    def __init__(self, charsmap: Charsmap, classes: Mapping[str, CharSet]) -> None:
        self.charsmap = charsmap
        self.table = CharTable()
        self.table.assign(charsmap.singles)
        # Longer keys are found from their second character, so that letters stay plain.
        self.table.mark(charsmap.followers, 1)
        self.classes = CharTable()
        for name, marks in CLASSES.items():
            self.classes.mark(classes[name], marks)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return next_marked(address(self.table.view), text, 0, size) == size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        table: CellsRef = address(self.table.view)
        origins = tracked(origins, run)
        # Origins decide ids only at the text's start, and that may be the only edge that is given.
        dealer: Dealer = Dealer(text, origins, 0, 0, edges & (SEGMENT_START | TEXT_START) != 0)
        done: size_t = 0
        at: size_t = 0
        while done < size:
            at = next_marked(table, text, at, size)
            span: Span = Span(size, size)
            image: Text = text
            length: size_t = 0
            if at < size:
                span = _short_cluster(address(self.classes.view), text, at, size)
                if match_key(
                    address(self.charsmap.darts),
                    text + span.start,
                    span.end - span.start,
                    True,
                    address(image),
                ):
                    length = strlen(cast(cython.p_char, image))
                else:
                    cell: u32 = cell_at(table, text, at)
                    span = Span(at, at + char_size(text[at]))
                    if not cell >> 8:
                        at = span.end
                        continue
                    image, length = image_text(table, cell), image_size(table, cell)
            if not make_room(out, span.start - done + length, origins):
                return failure(out, span.start - done + length)
            if origins and dealer.source == done < span.start:
                put_unchanged(out, text, done, span.start, origins)
                dealer = Dealer(text, origins, span.start, 0, False)
            else:
                _put(out, address(dealer), text + done, span.start - done, done, span.start)
            _put(out, address(dealer), image, length, span.start, span.end)
            at = done = span.end
        if origins and dealer.source != size:
            run.origins_lag = True
        return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put(
    out: StrandRef, dealer: DealerRef, image: Text, length: size_t, start: size_t, end: size_t
) -> cython.void:
    """Append what the input from `start` to `end` becomes."""
    put_text(out, image, length)
    if not dealer.origins:
        return
    at: size_t = 0
    while at < length:
        size: size_t = char_size(image[at])
        dealer.at_start = False
        dealer.spare = size if start == end else 0
        put_origin(out, dealer.origins[dealer.source - (start == end)], size)
        if start < end:
            start += char_size(dealer.text[start])
            dealer.source += char_size(dealer.text[dealer.source])
        at += size
    # tokenizers charges a deletion to the last character written. If there is none it forgets
    # the deletion, and every later origin lags behind.
    while start < end and not dealer.at_start:
        out.origins.size -= dealer.spare * cython.sizeof(Span)
        put_origin(out, dealer.origins[dealer.source], dealer.spare)
        dealer.spare = 0
        start += char_size(dealer.text[start])
        dealer.source += char_size(dealer.text[dealer.source])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _short_cluster(classes: CellsRef, text: Text, at: size_t, size: size_t) -> Span:
    """The cluster of the character at `at`, or an empty span if that cluster is long."""
    start: size_t = at
    end: size_t = at + char_size(text[at])
    while end - start < LONG_CLUSTER and end < size and _joins(classes, text, end):
        end += char_size(text[end])
    while end - start < LONG_CLUSTER and start and _joins(classes, text, start):
        start = char_before(text, start)
    return Span(start, end if end - start < LONG_CLUSTER else start)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _joins(classes: CellsRef, text: Text, at: size_t) -> cython.bint:
    """Whether the characters on both sides of `at` are in one cluster.

    Flags are left out: two regional indicators are a long cluster, and one is a lone character.
    """
    back: size_t = char_before(text, at)
    left: u32 = cell_at(classes, text, back) & 15
    right: u32 = cell_at(classes, text, at) & 15
    if left == CONTROL or right == CONTROL:
        return text[back] == ord("\r") and text[at] == ord("\n")
    if left == PREPEND or right in (EXTEND, ZWJ, SPACING_MARK):
        return True
    if left == LEAD:
        return right in (LEAD, VOWEL, OPEN_SYLLABLE, SYLLABLE)
    if left in (VOWEL, OPEN_SYLLABLE):
        return right in (VOWEL, TAIL)
    if left in (TAIL, SYLLABLE):
        return right == TAIL
    if left == ZWJ and right == PICTURE:
        while back and left in (EXTEND, ZWJ):
            back = char_before(text, back)
            left = cell_at(classes, text, back) & 15
            if left == ZWJ:
                return False
        return left == PICTURE
    if right == CONSONANT:
        seen: u32 = 0
        while back and cell_at(classes, text, back) & IN_CONJUNCT:
            seen |= cell_at(classes, text, back)
            back = char_before(text, back)
        return seen & LINKER and cell_at(classes, text, back) == CONSONANT
    return False
