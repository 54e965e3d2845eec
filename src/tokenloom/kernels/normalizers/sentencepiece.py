"""SentencePiece's normalizer: the longest key of a character map, and the whitespace rules."""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcmp, strlen
from cython.cimports.tokenloom.kernels.base import (
    OK,
    SEGMENT_END,
    SEGMENT_START,
    Span,
    Spans,
    Status,
    Text,
    U8s,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load64, store32
from cython.cimports.tokenloom.kernels.normalizers.charsmap import Charsmap, match_key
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
    SizeRef,
    TextRef,
    cell_at,
    char_before,
    image_size,
    image_text,
    next_marked,
)
from cython.cimports.tokenloom.kernels.trie import Trie, trie_longest
from cython.cimports.tokenloom.kernels.utf8 import char_size

from tokenloom.definition import SentencePieceNormalizer
from tokenloom.kernels.charsets import CharSet

SPACE = cython.declare(u32, 1)
STARTS_SYMBOL = cython.declare(u32, 2)
# Longer keys are found from their second character, so that the letters they start with stay plain.
FOLLOWS = cython.declare(u32, 4)

# So many bytes of ASCII are taken between checks for room.
ASCII_STRETCH = cython.declare(size_t, 256)


@cython.final
@cython.cclass
class SentencePieceRewriter(Rewriter):
    """Text is taken a unit at a time: a protected symbol, or else a key, or else a character."""

    charsmap: Charsmap
    table: CharTable
    symbols: Trie
    space: u32  # the bytes that a space is written as
    space_size: size_t
    trims: cython.bint
    adds_prefix: cython.bint
    adds_suffix: cython.bint
    # For ASCII that is always a unit alone and becomes one ASCII character: that one. Else 0.
    ascii: u8[256]

    def __init__(self, step: SentencePieceNormalizer, charsmap: Charsmap) -> None:
        self.charsmap = charsmap
        symbols = sorted(set(filter(None, step.protected)))
        self.symbols = Trie([(symbol.encode(), 0) for symbol in symbols])
        self.table = CharTable()
        self.table.assign(charsmap.singles)
        self.table.mark(CharSet.of(" "), SPACE)
        self.table.mark(CharSet.of("".join([symbol[0] for symbol in symbols])), STARTS_SYMBOL)
        self.table.mark(charsmap.followers, FOLLOWS)
        space = ("▁" if step.escape_whitespaces else " ").encode()
        self.space = int.from_bytes(space, "little")
        self.space_size = len(space)
        table: CellsRef = address(self.table.view)
        byte: u8
        for byte in range(128):
            cell: u32 = table.cells[byte]
            if not cell & (STARTS_SYMBOL | FOLLOWS) and (
                not cell >> 8 or image_size(table, cell) == 1
            ):
                self.ascii[byte] = image_text(table, cell)[0] if cell >> 8 else byte
        self.trims = step.remove_extra_whitespaces
        self.adds_prefix = step.add_dummy_prefix and not step.whitespace_as_suffix
        self.adds_suffix = step.add_dummy_prefix and step.whitespace_as_suffix
        self.edges_used = SEGMENT_START * (self.trims or self.adds_prefix)
        self.edges_used |= SEGMENT_END * (self.trims or self.adds_suffix)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        origins = tracked(origins, run)
        first: size_t = out.text.size
        trims_start: cython.bint = self.trims and edges & SEGMENT_START != 0
        at: size_t = self.leading_spaces(text, size) if trims_start else 0
        if at == size:
            return OK
        if self.adds_prefix and edges & SEGMENT_START:
            if not make_room(out, 3, origins):
                return failure(out, 3)
            self.put_unit(out, cast(Text, cast(cython.p_char, b" ")), 1, origins, at)
        status: Status = self.put_units(text, at, size, origins, trims_start, out)
        if status != OK:
            return status
        end: u32 = origins[size - 1].end if origins else 0
        while self.trims and edges & SEGMENT_END and self.ends_in_space(out, first):
            out.text.size -= self.space_size
            if origins:
                out.origins.size -= self.space_size * cython.sizeof(Span)
                end = cast(Spans, out.origins.data + out.origins.size).start
        if self.adds_suffix and edges & SEGMENT_END:
            if not make_room(out, 3, origins):
                return failure(out, 3)
            last: Span = Span(end, end)
            self.put_unit(
                out,
                cast(Text, cast(cython.p_char, b" ")),
                1,
                address(last) if origins else origins,
                0,
            )
        if origins:
            _end_at_next_start(out, out.text.size - first, end)
        return OK

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def put_units(
        self,
        text: Text,
        at: size_t,
        size: size_t,
        origins: Spans,
        skips_space: size_t,
        out: StrandRef,
    ) -> Status:
        table: CellsRef = address(self.table.view)
        unit: Text = text
        length: size_t = 0
        while at < size:
            if self.ascii[text[at]]:
                room: size_t = min(size - at, ASCII_STRETCH)
                if not make_room(out, 3 * room, origins):
                    return failure(out, 3 * room)
                done: size_t = self.put_ascii(
                    text, at, at + room, size, origins, address(skips_space), out
                )
                if done > at:
                    at = done
                    continue
            stop: size_t = next_marked(table, text, at, size)
            taken: size_t = 0
            if at < stop < size and cell_at(table, text, stop) & FOLLOWS:
                stop = char_before(text, stop)
            if stop < size:
                taken = self.read_unit(text + stop, size - stop, address(unit), address(length))
            if not make_room(out, stop - at + 3 * length, origins):
                return failure(out, stop - at + 3 * length)
            put_unchanged(out, text, at, stop, origins)
            if not taken:
                break
            while skips_space and stop == at and length and unit[0] == ord(" "):
                unit += 1
                length -= 1
            self.put_unit(out, unit, length, origins, stop)
            if length:
                skips_space = self.trims and unit[length - 1] == ord(" ")
            elif stop > at:
                skips_space = False
            at = stop + taken
        return OK

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def put_ascii(
        self,
        text: Text,
        at: size_t,
        end: size_t,
        size: size_t,
        origins: Spans,
        skips_space: SizeRef,
        out: StrandRef,
    ) -> size_t:
        """Take simple ASCII, with no branch for its spaces, and return where that stopped."""
        target: U8s = out.text.data + out.text.size
        spans: Spans = cast(Spans, out.origins.data + out.origins.size) if origins else origins
        space: u32 = self.space
        space_size: size_t = self.space_size
        trims: size_t = self.trims
        skips: size_t = skips_space[0]
        count: size_t = 0
        # What stands before anything else could be the start of a longer key.
        while at < end and (self.ascii[text[at + 1]] or at + 1 == size):
            byte: u32 = self.ascii[text[at]]
            blank: size_t = byte == ord(" ")
            store32(target + count, byte + blank * (space - ord(" ")))
            if origins:
                spans[count] = spans[count + 1] = spans[count + 2] = origins[at]
            count += 1 - blank + (blank & ~skips) * space_size
            skips = blank & trims
            at += 1
        out.text.size += count
        out.origins.size += count * cython.sizeof(Span) if origins else 0
        skips_space[0] = skips
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read_unit(self, text: Text, size: size_t, unit: TextRef, length: SizeRef) -> size_t:
        """Set `unit[:length]` to what the first unit becomes, and return that unit's size."""
        table: CellsRef = address(self.table.view)
        cell: u32 = cell_at(table, text, 0)
        unit[0] = text
        if cell & STARTS_SYMBOL:
            unused: u32 = 0
            length[0] = trie_longest(
                self.symbols.nodes, self.symbols.nodes, text, size, address(unused)
            )
            if length[0]:
                return length[0]
        taken: size_t = char_size(text[0])
        if taken < size and cell_at(table, text, taken) & FOLLOWS:
            key: size_t = match_key(address(self.charsmap.darts), text, size, False, unit)
            if key:
                length[0] = strlen(cast(cython.p_char, unit[0]))
                return key
        length[0] = taken
        if cell >> 8:
            unit[0], length[0] = image_text(table, cell), image_size(table, cell)
        return taken

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def put_unit(
        self, out: StrandRef, unit: Text, length: size_t, origins: Spans, source: size_t
    ) -> cython.void:
        target: U8s = out.text.data + out.text.size
        size: size_t = 0
        i: size_t
        for i in range(length):
            store32(target + size, self.space if unit[i] == ord(" ") else unit[i])
            size += self.space_size if unit[i] == ord(" ") else 1
        out.text.size += size
        if origins:
            put_origin(out, origins[source], size)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def leading_spaces(self, text: Text, size: size_t) -> size_t:
        unit: Text = text
        length: size_t = 0
        at: size_t = 0
        eight: u64 = cast(u64, 0x2020202020202020)
        space: u32 = cell_at(address(self.table.view), cast(Text, address(eight)), 0)
        if not (space & (STARTS_SYMBOL | FOLLOWS) or space >> 8):
            # The last of them may yet be read with what follows it.
            while at + 8 < size and load64(text + at) == eight:
                at += 7
        while at < size:
            taken: size_t = self.read_unit(text + at, size - at, address(unit), address(length))
            if length != 1 or unit[0] != ord(" "):
                break
            at += taken
        return at

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def ends_in_space(self, out: StrandRef, first: size_t) -> cython.bint:
        if out.text.size < first + self.space_size:
            return False
        last: Text = out.text.data + out.text.size - self.space_size
        return last[0] == self.space & 0xFF and not memcmp(
            last, address(self.space), self.space_size
        )


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _end_at_next_start(out: StrandRef, count: size_t, end: u32) -> cython.void:
    """SentencePiece keeps only starts: a token ends where the next one starts."""
    span: Spans = cast(Spans, out.origins.data + out.origins.size)
    for _ in range(count):
        span -= 1
        span.end = end
        end = span.start
