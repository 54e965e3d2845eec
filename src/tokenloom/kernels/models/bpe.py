"""The BPE model: start symbols in, ids out. Short plain words are merged many at once."""

from collections.abc import Iterable

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    UNSPELLABLE,
    BufferRef,
    Piece,
    Pieces,
    Span,
    Spans,
    Status,
    Text,
    U32s,
    append,
    push32,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load16, lowest_bit, popcount
from cython.cimports.tokenloom.kernels.models.bpe import (
    GROUP,
    MERGED,
    OFFSETS,
    SYMBOLS,
    WORK,
    WordGroup,
)
from cython.cimports.tokenloom.kernels.models.merging import (
    LANES,
    LONGEST_WORD,
    WordList,
    Words,
    close_word,
    merge_words,
)
from cython.cimports.tokenloom.kernels.models.model import (
    ENDS_PIECE,
    FEW,
    STARTS_PIECE,
    WHOLE_PIECE,
    Model,
    ModelRunRef,
)
from cython.cimports.tokenloom.kernels.models.pairs import NO_MERGE, find_pair
from cython.cimports.tokenloom.kernels.models.runs import (
    MARGIN,
    SHORTEST_RUN,
    restore_surplus,
    surplus_of,
)
from cython.cimports.tokenloom.kernels.models.sequences import merge_sequence
from cython.cimports.tokenloom.kernels.models.symbols import Symbols
from cython.cimports.tokenloom.kernels.tokens import UNUSED, TokenTableRef, find_token, token_size
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char
from cython.cimports.tokenloom.kernels.vectors import VECTOR_BYTES, load, store

_NO_KEYS = cython.declare(u32[16], [NO_MERGE] * 16)


@cython.final
@cython.cclass
class BpeModel(Model):
    """Has no merges until `kernels.models.merges` adds them."""

    def __init__(self, symbols: Symbols, hidden: Iterable[int]) -> None:
        super().__init__(symbols.tokens, hidden)
        self.symbols = symbols
        self.table.no_symbol = symbols.missing
        self.ends_used = STARTS_PIECE * bool(symbols.prefix) | ENDS_PIECE * bool(symbols.suffix)

    def __dealloc__(self) -> None:
        free(self.table.priorities.block)
        free(self.table.ties.block)
        free(self.table.results)
        free(self.first_pairs)
        free(self.parts)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        return self.encode_part(text, Piece(start, end, WHOLE_PIECE), run)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_many(
        self, text: Text, pieces: Pieces, count: size_t, ends: U32s, run: ModelRunRef
    ) -> Status:
        room = cython.declare(WordGroup)
        words: Words = cast(Words, (cast(size_t, room.words) + 63) & ~63)
        narrow: WordList = room.narrow
        wide: WordList = room.wide
        table: TokenTableRef = cython.address(self.tokens.table)
        i: size_t
        while count:
            group: size_t = min(count, GROUP)
            narrow_count: size_t = 0
            wide_count: size_t = 0
            for i in range(group):
                size: size_t = pieces[i].end - pieces[i].start
                token: u32 = NO_TOKEN
                if count < FEW and self.made_whole != cython.NULL:
                    token = find_token(table, text + pieces[i].start, size)
                if token != NO_TOKEN and self.made_whole[token]:
                    words[i].symbols[1] = token
                    close_word(cython.address(self.table), words + i, 1)
                    continue
                size = self.load_word(words + i, text + pieces[i].start, size, pieces[i].token)
                narrow[narrow_count] = wide[wide_count] = words + i
                narrow_count += 1 < size < 32
                wide_count += size >= 32
            merge_words(cython.address(self.table), narrow, narrow_count, 32)
            if wide_count:
                merge_words(cython.address(self.table), wide, wide_count, LANES)
            for i in range(group):
                status: Status = (
                    _emit_word(words + i, run)
                    if words[i].alive
                    else self.encode_part(text, pieces[i], run)
                )
                if status:
                    return status
                ends[i] = run.ids.size // 4
            pieces, ends, count = pieces + group, ends + group, count - group
        return OK

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def load_word(self, word: Words, text: Text, size: size_t, ends: u32) -> size_t:
        """Return the number of symbols, or 0 and leave the word dead if it is not plain."""
        word.alive = 0
        missing: u32 = self.symbols.missing
        if self.parts != cython.NULL or self.symbols.prefix_size or size > 3 * LONGEST_WORD:
            return 0
        i: size_t
        for i in range(4 * LANES // VECTOR_BYTES):
            store(word.keys + i * VECTOR_BYTES // 4, load(_NO_KEYS))
        count: size_t = size
        highest: u32 = missing if size > LONGEST_WORD else 0
        for i in range(0 if highest else size):
            word.symbols[i + 1] = self.symbols.plain[text[i]]
            word.keys[i + 1] = self.first_pairs[load16(text + i)] | (i + 1)
            highest = max(highest, word.symbols[i + 1])
        if highest == missing and not self.symbols.byte_level and not self.symbols.suffix_size:
            count = highest = i = 0
            while i < size and count < LONGEST_WORD and not self.symbols.starts_whole[text[i]]:
                count += 1
                word.symbols[count] = self.symbols.by_code[read_char(text + i)] - 1
                highest = max(highest, word.symbols[count])
                i += char_size(text[i])
            if i < size or highest >= self.tokens.table.count:
                return 0
            for i in range(count, LANES if size > count else 0):
                word.keys[i] = NO_MERGE
            for i in range(1, count):
                _pair_up(self, word, i)
        elif highest < self.tokens.table.count and ends & ENDS_PIECE and self.symbols.suffix_size:
            highest = word.symbols[count] = self.symbols.final[text[size - 1]]
            if count > 1:
                _pair_up(self, word, count - 1)
        if highest >= self.tokens.table.count:
            return 0
        if self.whole_words and ends == WHOLE_PIECE:
            highest = self.symbols.find(text, size)
            if highest != missing:
                word.symbols[1], count = highest, 1
        word.keys[count] = NO_MERGE
        close_word(cython.address(self.table), word, count)
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_part(self, text: Text, part: Piece, run: ModelRunRef) -> Status:
        size: u32 = part.end - part.start
        if self.whole_words and part.token == WHOLE_PIECE:
            token: u32 = self.symbols.find(text + part.start, size)
            if token != self.symbols.missing:
                return _push(run, token, part.start, part.end)
        plain: cython.bint = not run.wants_spans and self.parts == cython.NULL
        if plain and self.encode_run(text + part.start, size, part.token, run):
            return OK
        plain = plain and self.symbols.start_plainly(
            text + part.start, size, part.token, run.scratch + SYMBOLS
        )
        status: Status = OK
        if not plain:
            status = self.symbols.start(
                text + part.start, size, part.token, run.scratch + SYMBOLS, run.scratch + OFFSETS
            )
        status = status or self.merge(run)
        return status or (_emit_merged(run) if plain else self.finish(text, part, run))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def takes_run(self, text: Text, piece: Piece) -> cython.bint:
        size: size_t = piece.end - piece.start
        return self.symbols.byte_level and surplus_of(text + piece.start, size) != 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_run(self, text: Text, size: size_t, ends: u32, run: ModelRunRef) -> cython.bint:
        surplus: size_t = surplus_of(text, size) if size > SHORTEST_RUN else 0
        short: BufferRef = run.scratch + OFFSETS
        short.size = 0
        return (
            surplus != 0
            and append(short, text, MARGIN)
            and append(short, text + MARGIN + surplus, size - MARGIN - surplus)
            and self.symbols.start_plainly(short.data, short.size, ends, run.scratch + SYMBOLS)
            and not self.merge(run)
            and restore_surplus(run.scratch + MERGED, surplus, cython.address(run.ids))
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def merge(self, run: ModelRunRef) -> Status:
        return merge_sequence(
            cython.address(self.table),
            cast(U32s, run.scratch[SYMBOLS].data),
            run.scratch[SYMBOLS].size // 4,
            run.scratch + MERGED,
            run.scratch + WORK,
            cython.address(run.watch),
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, text: Text, part: Piece, run: ModelRunRef) -> Status:
        offsets: U32s = cast(U32s, run.scratch[OFFSETS].data)
        merged: Pieces = cast(Pieces, run.scratch[MERGED].data)
        first_id: size_t = run.ids.size
        i: size_t
        for i in range(run.scratch[MERGED].size // cython.sizeof(Piece)):
            start: u32 = min(part.start + offsets[merged[i].start], part.end)
            end: u32 = min(part.start + offsets[merged[i].end], part.end)
            status: Status = self.emit(text, Piece(start, end, merged[i].token), first_id, run)
            if status:
                return status
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def emit(self, text: Text, symbol: Piece, first_id: size_t, run: ModelRunRef) -> Status:
        status: Status = OK
        size: u32
        token: u32 = symbol.token
        if (
            token < self.tokens.table.count
            and self.parts
            and self.tokens.table.kinds[token] == UNUSED
        ):
            left: u32 = self.parts[2 * token]
            if left != NO_TOKEN:
                size = char_size(text[symbol.start])
                if left < self.tokens.table.count:
                    size = token_size(cython.address(self.tokens.table), left)
                size = min(symbol.start + size, symbol.end)
                return self.emit(text, Piece(symbol.start, size, left), first_id, run) or self.emit(
                    text, Piece(size, symbol.end, self.parts[2 * token + 1]), first_id, run
                )
            token = self.symbols.missing  # An unused character has no parts.
        if token < self.tokens.table.count or self.keeps_symbols:
            return _push(run, token, symbol.start, symbol.end)
        if self.symbols.has_bytes(text + symbol.start, symbol.end - symbol.start):
            # Only the last byte covers the character.
            for size in range(symbol.start, symbol.end):
                end: u32 = symbol.end if size + 1 == symbol.end else symbol.start
                status = status or _push(
                    run, self.symbols.byte_tokens[text[size]], symbol.start, end
                )
            return status
        token = self.symbols.unknown_id
        if token == NO_TOKEN:
            return UNSPELLABLE
        if (
            self.symbols.fuse_unknown
            and run.ids.size > first_id
            and cast(U32s, run.ids.data + run.ids.size - 4)[0] == token
        ):
            if run.wants_spans:
                cast(Spans, run.spans.data + run.spans.size - 8).end = symbol.end
            return OK
        return _push(run, token, symbol.start, symbol.end)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pair_up(model: BpeModel, word: Words, at: u32) -> cython.void:
    pairs = cython.address(model.table.priorities)
    word.keys[at] = find_pair(pairs, word.symbols[at], word.symbols[at + 1]) | at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _emit_word(word: Words, run: ModelRunRef) -> Status:
    if not reserve(cython.address(run.ids), 4 * LANES):
        return NO_MEMORY
    out: U32s = cast(U32s, run.ids.data + run.ids.size)
    rest: u64 = word.alive - 1
    end: U32s = out + popcount(rest) - 1
    i: size_t
    while out < end:
        for i in range(6):
            out[i] = word.symbols[lowest_bit(rest | cast(u64, 1) << 63)]
            rest &= rest - 1
        out += 6
    run.ids.size = cast(Text, end) - run.ids.data
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _emit_merged(run: ModelRunRef) -> Status:
    count: size_t = run.scratch[MERGED].size // cython.sizeof(Piece)
    if not reserve(cython.address(run.ids), 4 * count):
        return NO_MEMORY
    i: size_t
    for i in range(count):
        push32(cython.address(run.ids), cast(Pieces, run.scratch[MERGED].data)[i].token)
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _push(run: ModelRunRef, token: u32, start: u32, end: u32) -> Status:
    if not reserve(cython.address(run.ids), 4):
        return NO_MEMORY
    push32(cython.address(run.ids), token)
    span: Span = Span(start, end)
    if run.wants_spans and not append(cython.address(run.spans), cython.address(span), 8):
        return NO_MEMORY
    return OK
