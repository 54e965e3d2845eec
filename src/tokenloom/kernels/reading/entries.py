"""What the parsers share: collecting tokens, and checking and respelling the result."""

import cython
from cython import cast, size_t, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, release, reserve, u8, u32, u64
from cython.cimports.tokenloom.kernels.reading.entries import Entry, EntryRef
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    NORMAL,
    Tokens,
    TokenTableRef,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

from tokenloom import limits
from tokenloom.definition import Vocabulary
from tokenloom.definition.alphabet import BYTE_ALPHABET


class EntryError(ValueError):
    """The arguments are the entry's position in its file, and what is wrong with it."""


@cython.final
@cython.cclass
class Entries:
    """A parser writes each token at `tail`, then calls `add`."""

    def __init__(self, most_bytes: size_t) -> None:
        """`most_bytes` bounds all tokens together."""
        if not reserve(cython.address(self.text), most_bytes):
            raise MemoryError
        self.ascending = True
        self.id_count = 0
        self.id_limit = limits.MAX_IDS

    def __dealloc__(self) -> None:
        release(cython.address(self.text))
        release(cython.address(self.entries))

    @cython.cfunc
    @cython.exceptval(check=False)
    def tail(self) -> U8s:
        return self.text.data + self.text.size

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add(self, token: u64, size: size_t, position: size_t) -> cython.int:
        if token >= self.id_limit or self.count >= self.id_limit:
            raise EntryError(position, f"the id is past the limit of {limits.MAX_IDS - 1:,}")
        if not reserve(cython.address(self.entries), sizeof(Entry)):
            raise MemoryError
        self.text.size += size
        entry: EntryRef = cast(EntryRef, self.entries.data) + self.count
        entry.token = token
        entry.end = self.text.size
        self.entries.size += sizeof(Entry)
        self.count += 1
        self.ascending &= token >= self.id_count
        self.id_count = max(self.id_count, cast(u32, token) + 1)
        return 0

    def vocabulary(self, kinds: bytes = b"", scores: bytes = b"") -> Vocabulary:
        """By default, every token is NORMAL. Raises if two entries share an id."""
        entries: EntryRef = cast(EntryRef, self.entries.data)
        start_array: bytearray = bytearray(4 * (self.id_count + 1))
        kind_array: bytearray = bytearray(self.id_count)
        starts: U32s = cast(U32s, cast(U8s, start_array))
        at: u32
        start: u32 = 0
        for at in range(self.count):
            if kind_array[entries[at].token]:
                raise EntryError(at, f"two tokens have the id {entries[at].token}")
            kind_array[entries[at].token] = NORMAL
            starts[entries[at].token + 1] = entries[at].end - start
            start = entries[at].end
        for at in range(self.id_count):
            starts[at + 1] += starts[at]
        data = self.text.data[: self.text.size] if self.ascending else _by_id(self, starts)
        return Vocabulary(data, bytes(start_array), kinds or bytes(kind_array), scores)


@cython.cfunc
def _by_id(collected: Entries, starts: U32s) -> bytes:
    entries: EntryRef = cast(EntryRef, collected.entries.data)
    data: bytearray = bytearray(collected.text.size)
    out: U8s = data
    at: u32
    start: u32 = 0
    for at in range(collected.count):
        memcpy(
            out + starts[entries[at].token], collected.text.data + start, entries[at].end - start
        )
        start = entries[at].end
    return bytes(data)


def first_repeat(tokens: Tokens) -> int | None:
    """The lowest id whose token is listed again."""
    table: TokenTableRef = cython.address(tokens.table)
    token: u32
    for token in range(table.count):
        if table.kinds[token] != ABSENT and table.kinds[token] != LITERAL:  # noqa: SIM102
            if find_token(table, token_text(table, token), token_size(table, token)) != token:
                return token
    return None


def first_not_utf8(tokens: Tokens) -> int | None:
    """The lowest id whose token is not UTF-8."""
    table: TokenTableRef = cython.address(tokens.table)
    valid: size_t = table.starts[table.count]
    try:
        tokens.vocabulary.data.decode()
    except UnicodeDecodeError as error:
        valid = error.start
    token: u32
    for token in range(table.count):
        end: u32 = table.starts[token + 1]
        if end > valid or (end < valid and continues(table.data[end])):
            return token
    return None


def to_raw_bytes(tokens: Tokens) -> Vocabulary:
    """Read valid UTF-8 tokens in the byte alphabet. The others stay as they are, and LITERAL."""
    byte_of = cython.declare(cython.short[0x200], [-1] * 0x200)  # type: ignore
    for byte, character in enumerate(BYTE_ALPHABET):
        byte_of[ord(character)] = byte
    table: TokenTableRef = cython.address(tokens.table)
    data: bytearray = bytearray(table.starts[table.count])
    start_array: bytearray = bytearray(4 * (table.count + 1))
    kinds: bytearray = bytearray(tokens.vocabulary.kinds)
    out: U8s = data
    starts: U32s = cast(U32s, cast(U8s, start_array))
    size: u32 = 0
    token: u32
    for token in range(table.count):
        at: Text = token_text(table, token)
        end: Text = at + token_size(table, token)
        while at < end:
            code: u32 = read_char(at)
            if code >= 0x200 or byte_of[code] < 0:
                kinds[token] = LITERAL
                memcpy(out + starts[token], token_text(table, token), token_size(table, token))
                size = starts[token] + token_size(table, token)
                break
            out[size] = cast(u8, byte_of[code])
            size += 1
            at += char_size(at[0])
        starts[token + 1] = size
    return Vocabulary(out[:size], bytes(start_array), bytes(kinds), tokens.vocabulary.scores)
