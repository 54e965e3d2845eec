"""BPE's start symbols, and what stands in for the ones that the vocabulary lacks."""

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    UNSPELLABLE,
    BufferRef,
    Status,
    Text,
    U8s,
    U32s,
    push32,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CODE_POINTS
from cython.cimports.tokenloom.kernels.models.model import ENDS_PIECE, STARTS_PIECE
from cython.cimports.tokenloom.kernels.tokens import (
    Tokens,
    TokenTableRef,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.trie import trie_longest
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char

from tokenloom.definition import BPE, TokenKind
from tokenloom.errors import DefinitionError
from tokenloom.kernels import trie


@cython.final
@cython.cclass
class Symbols:
    def __init__(self, model: BPE, tokens: Tokens, usable: bytes) -> None:
        self.tokens, self.usable = tokens, usable
        self.byte_level, self.byte_fallback = model.byte_level, model.byte_fallback
        self.fuse_unknown = model.fuse_unknown
        self.prefix, self.suffix = model.prefix.encode(), model.suffix.encode()
        self.prefix_size, self.suffix_size = len(self.prefix), len(self.suffix)
        self.is_usable, self.prefix_text, self.suffix_text = self.usable, self.prefix, self.suffix
        self.must_spell = model.must_spell
        if model.unknown_id is not None and not 0 <= model.unknown_id < tokens.table.count:
            raise DefinitionError(f"the unknown id {model.unknown_id} is not in the vocabulary")
        self.unknown_id = NO_TOKEN if model.unknown_id is None else model.unknown_id
        has_stand_in = model.unknown_id is not None or model.byte_fallback
        self.falls_back_late = model.late_fallback or (model.merges is None and not has_stand_in)
        self.by_code = cast(U32s, calloc(CODE_POINTS, 4))
        if not self.by_code:
            raise MemoryError
        self.missing = _number_characters(self)
        for byte in range(256):
            found = tokens.find(b"<0x%02X>" % byte) if model.byte_fallback else None
            self.byte_tokens[byte] = NO_TOKEN if found is None else found
            self.plain[byte] = self.final[byte] = self.missing
            if not self.prefix and (self.byte_level or byte < 0x80):
                self.plain[byte] = min(self.by_code[byte] - 1, self.missing)
                suffixed: bytes = bytes([byte]) + self.suffix
                self.final[byte] = self.find(suffixed + bytes(16), len(suffixed))

    def __dealloc__(self) -> None:
        free(self.by_code)

    def match_user_defined(self) -> None:
        """From now on take user-defined tokens whole."""
        vocabulary = self.tokens.vocabulary
        ids = vocabulary.ids_of_kind(TokenKind.USER_DEFINED)
        entries = [(vocabulary[i], i) for i in ids if self.usable[i] and vocabulary[i]]
        for token, _ in entries:
            self.starts_whole[token[0]] = 1
            self.plain[token[0]] = self.final[token[0]] = self.missing
        self.whole = trie.Trie(entries) if entries else None

    def spells_everything(self) -> bool:
        """Whether no text needs the unknown token, or is dropped."""
        every_byte: bytes = bytes(range(256))
        return self.has_bytes(every_byte, 256) or (
            self.byte_level
            and self.missing not in [max(self.plain[b], self.final[b]) for b in every_byte]
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find(self, text: Text, size: size_t) -> u32:
        token: u32 = find_token(cython.address(self.tokens.table), text, size)
        return token if token != NO_TOKEN and self.is_usable[token] else self.missing

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def has_bytes(self, text: Text, size: size_t) -> cython.bint:
        i: size_t
        for i in range(size):  # noqa: SIM110
            if self.byte_tokens[text[i]] == NO_TOKEN:
                return False
        return True

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start_plainly(self, text: Text, size: u32, ends: u32, out: BufferRef) -> cython.bint:
        out.size = 0
        if not reserve(out, 4 * cast(size_t, size)):
            return False
        symbols: U32s = cast(U32s, out.data)
        highest: u32 = 0
        at: size_t
        for at in range(size):
            symbols[at] = self.plain[text[at]]
            highest = max(highest, symbols[at])
        if self.suffix_size and ends & ENDS_PIECE:
            symbols[size - 1] = self.final[text[size - 1]]
        out.size = 4 * cast(size_t, size)
        return max(highest, symbols[size - 1]) < self.tokens.table.count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def start(self, text: Text, size: u32, ends: u32, out: BufferRef, offsets: BufferRef) -> Status:
        # Offsets add up the symbols' sizes, as in tokenizers: they slide where one is dropped.
        out.size = offsets.size = 0
        affixes: size_t = self.prefix_size + self.suffix_size
        offset: u32 = 0
        unknown_size: u32 = 0
        at: u32 = 0
        while at < size:
            if not reserve(out, 5 * affixes + 32) or not reserve(offsets, 4 * affixes + 32):
                return NO_MEMORY
            unit: Text = text + at
            symbol: u32 = NO_TOKEN
            step: u32 = 0
            if self.starts_whole[unit[0]]:
                step = trie_longest(
                    self.whole.nodes, self.whole.nodes, unit, size - at, cython.address(symbol)
                )
            unit_size: size_t = step
            if not step:
                unit_size = step = 1 if self.byte_level else char_size(unit[0])
                code: u32 = unit[0] if self.byte_level else read_char(unit)
                symbol = min(self.by_code[code] - 1, self.missing)
                prefixed: size_t = self.prefix_size if at or not ends & STARTS_PIECE else 0
                suffixed: size_t = (
                    self.suffix_size if at + step == size and ends & ENDS_PIECE else 0
                )
                if prefixed or suffixed:
                    room: U8s = out.data + out.size + 4 * affixes + 24
                    memcpy(room, self.prefix_text, prefixed)
                    memcpy(room + prefixed, unit, step)
                    memcpy(room + prefixed + step, self.suffix_text, suffixed)
                    unit, unit_size = room, prefixed + step + suffixed
                    symbol = self.find(unit, unit_size)
            at += step
            if symbol != self.missing or self.falls_back_late:
                offset = _add(out, offsets, self.unknown_id, offset, unknown_size)
                offset, unknown_size = _add(out, offsets, symbol, offset, step), 0
            elif self.has_bytes(unit, unit_size):
                # An unknown token that is waiting comes out after these.
                i: size_t
                for i in range(unit_size):
                    offset = _add(out, offsets, self.byte_tokens[unit[i]], offset, 1)
            elif self.unknown_id != NO_TOKEN:
                if not self.fuse_unknown:
                    offset, unknown_size = (
                        _add(out, offsets, self.unknown_id, offset, unknown_size),
                        0,
                    )
                unknown_size += step
            elif self.must_spell:
                return UNSPELLABLE
        if not reserve(out, 4) or not reserve(offsets, 8):
            return NO_MEMORY
        offset = _add(out, offsets, self.unknown_id, offset, unknown_size)
        push32(offsets, offset)
        return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(out: BufferRef, offsets: BufferRef, symbol: u32, offset: u32, size: u32) -> u32:
    if size:
        push32(out, symbol)
        push32(offsets, offset)
    return offset + size


@cython.cfunc
def _number_characters(symbols: Symbols) -> u32:
    """Fill `by_code`, and return the first symbol that is not in use."""
    table: TokenTableRef = cython.address(symbols.tokens.table)
    usable: Text = symbols.usable
    count: u32 = table.count
    token: u32
    text: Text
    for token in range(table.count):
        text = token_text(table, token)
        if usable[token] and token_size(table, token) == _unit_size(symbols, text):
            symbols.by_code[_code(symbols, text)] = token + 1
    lacking: cython.bint = not symbols.byte_level or 0 in [symbols.by_code[b] for b in range(256)]
    for token in range(table.count if symbols.falls_back_late and lacking else 0):
        text = token_text(table, token)
        while usable[token] and text < token_text(table, token + 1):
            if not symbols.by_code[_code(symbols, text)]:
                count += 1
                symbols.by_code[_code(symbols, text)] = count
            text += _unit_size(symbols, text)
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _unit_size(symbols: Symbols, text: Text) -> u32:
    return 1 if symbols.byte_level else char_size(text[0])


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _code(symbols: Symbols, text: Text) -> u32:
    return text[0] if symbols.byte_level else read_char(text)
