"""The Unicode normal forms (UAX #15), applied only to the stretches that might change."""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.stdlib import qsort
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    BufferRef,
    Spans,
    Status,
    Text,
    U32s,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.normalizers.forms import (
    LEAD,
    LEADS,
    SYLLABLE,
    SYLLABLES,
    TAIL,
    TAILS,
    VOWEL,
    VOWELS,
    Compared,
    Part,
    Parts,
)
from cython.cimports.tokenloom.kernels.normalizers.output import (
    failure,
    make_room,
    put_origin,
    put_unchanged,
    tracked,
)
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.normalizers.tables import (
    CellsRef,
    CharTable,
    cell_at,
    cell_of,
    char_before,
    image_size,
    image_text,
    next_marked,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char, write_char

CHANGES = cython.declare(u32, 1)  # even on its own
JOINS = cython.declare(u32, 2)  # can move into, or compose with, what stands before it
COMPOSES = cython.declare(u32, 4)

# No character decomposes into more.
MOST_PARTS = cython.declare(size_t, 18)


@cython.final
@cython.cclass
class NormalForm(Rewriter):
    """Decomposes, sorts marks, and composes by `pairs`.

    `parts` has each character's full decomposition as its image and its combining class as its
    marks. `pairs` is ascending u32 triples of first, second and composite, or empty.
    """

    suspects: CharTable
    parts: CharTable
    pairs: bytes
    triples: U32s
    pair_count: size_t

    def __init__(
        self, parts: CharTable, pairs: bytes, changes: object, joins: object, composes: object
    ) -> None:
        self.parts = parts
        self.pairs = pairs
        self.triples = cast(U32s, cast(Text, self.pairs))
        self.pair_count = len(pairs) // 12
        self.suspects = CharTable()
        self.suspects.mark(changes, CHANGES)
        self.suspects.mark(joins, JOINS)
        self.suspects.mark(composes, COMPOSES)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return self.next_suspect(text, 0, size) == size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_suspect(self, text: Text, at: size_t, size: size_t) -> size_t:
        """Skip plain characters, and marks that are in order and compose with nothing."""
        suspects: CellsRef = address(self.suspects.view)
        previous: u32 = 0
        while True:
            found: size_t = next_marked(suspects, text, at, size)
            if found == size or cell_at(suspects, text, found) != JOINS:
                return found
            rank: u32 = cell_at(address(self.parts.view), text, found) & 0xFF
            if found == at and rank < previous:
                return found
            previous = rank
            at = found + char_size(text[found])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        suspects: CellsRef = address(self.suspects.view)
        scratch: BufferRef = address(run.scratch[0])
        origins = tracked(origins, run)
        done: size_t = 0
        while done < size:
            start: size_t = self.next_suspect(text, done, size)
            while done < start < size and cell_at(suspects, text, start) & JOINS:
                start = char_before(text, start)
            end: size_t = start
            count: size_t = 0
            while end < size and (end == start or cell_at(suspects, text, end) & JOINS):
                scratch.size = 0
                if not reserve(scratch, (count + MOST_PARTS) * cython.sizeof(Part)):
                    return NO_MEMORY
                count = self.decompose(read_char(text + end), cast(Parts, scratch.data), count)
                end += char_size(text[end])
            parts: Parts = cast(Parts, scratch.data)
            _sort_marks(parts, count)
            if self.pair_count:
                count = self.compose(parts, count)
            if not make_room(out, start - done + 4 * count, origins):
                return failure(out, start - done + 4 * count)
            put_unchanged(out, text, done, start, origins)
            _put_parts(out, parts, count, text, start, origins)
            done = end
        return OK

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def decompose(self, code: u32, parts: Parts, count: size_t) -> size_t:
        """Append to `parts[:count]`, and return the new count."""
        table: CellsRef = address(self.parts.view)
        syllable: u32 = code - SYLLABLE
        if syllable < SYLLABLES:
            parts[count] = Part(LEAD + syllable // (VOWELS * TAILS), 0, count, 1)
            parts[count + 1] = Part(VOWEL + syllable // TAILS % VOWELS, 0, count + 1, 0)
            parts[count + 2] = Part(TAIL + syllable % TAILS, 0, count + 2, 0)
            return count + 2 + (syllable % TAILS != 0)
        cell: u32 = cell_of(table, code)
        if not cell >> 8:
            parts[count] = Part(code, cell, count, 1)
            return count + 1
        image: Text = image_text(table, cell)
        at: size_t = 0
        while at < image_size(table, cell):
            code = read_char(image + at)
            parts[count] = Part(code, cell_of(table, code) & 0xFF, count, at == 0)
            count += 1
            at += char_size(image[at])
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def compose(self, parts: Parts, count: size_t) -> size_t:
        """Compose in place, and return how many parts remain."""
        base: Parts = cython.NULL
        kept: size_t = 0
        i: size_t
        for i in range(count):
            # A part reaches its base unless one between them has its rank or a higher one.
            if base and (base == parts + kept - 1 or parts[kept - 1].rank < parts[i].rank):
                composite: u32 = self.composite(base.code, parts[i].code)
                if composite:
                    base.code = composite
                    base.consumes += parts[i].consumes
                    continue
            parts[kept] = parts[i]
            if not parts[kept].rank:
                base = parts + kept
            kept += 1
        return kept

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def composite(self, first: u32, second: u32) -> u32:
        """0 if the two do not compose."""
        if LEAD <= first < LEAD + LEADS and VOWEL <= second < VOWEL + VOWELS:
            return SYLLABLE + ((first - LEAD) * VOWELS + second - VOWEL) * TAILS
        if SYLLABLE <= first < SYLLABLE + SYLLABLES and TAIL < second < TAIL + TAILS:
            return 0 if (first - SYLLABLE) % TAILS else first + second - TAIL
        low: size_t = 0
        high: size_t = self.pair_count
        while low < high:
            middle: size_t = (low + high) // 2
            triple: U32s = self.triples + 3 * middle
            if triple[0] == first and triple[1] == second:
                return triple[2]
            if triple[0] < first or (triple[0] == first and triple[1] < second):
                low = middle + 1
            else:
                high = middle
        return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(left: Compared, right: Compared) -> cython.int:
    a: Parts = cast(Parts, left)
    b: Parts = cast(Parts, right)
    return 1 if a.rank > b.rank or (a.rank == b.rank and a.order > b.order) else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sort_marks(parts: Parts, count: size_t) -> cython.void:
    """Sort each run of marks by combining class."""
    start: size_t = 0
    while start < count:
        end: size_t = start
        in_order: cython.bint = True
        while end < count and parts[end].rank:
            in_order &= end == start or parts[end - 1].rank <= parts[end].rank
            end += 1
        if not in_order:
            qsort(parts + start, end - start, cython.sizeof(Part), _compare)
        start = end + 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _put_parts(
    out: StrandRef, parts: Parts, count: size_t, text: Text, source: size_t, origins: Spans
) -> cython.void:
    """As in tokenizers, origins are dealt out in input order, wherever a mark has moved."""
    i: size_t
    for i in range(count):
        size: size_t = write_char(out.text.data + out.text.size, parts[i].code)
        out.text.size += size
        if origins:
            put_origin(
                out, origins[source if parts[i].consumes or not source else source - 1], size
            )
            for _ in range(parts[i].consumes):
                source += char_size(text[source])
