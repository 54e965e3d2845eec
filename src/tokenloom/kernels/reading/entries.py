"""Collects the tokens that a parser finds, in any order, into a Vocabulary."""

import cython
from cython import cast, size_t, sizeof
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import U8s, U32s, release, reserve, u32, u64
from cython.cimports.tokenloom.kernels.reading.entries import Entry, EntryRef
from cython.cimports.tokenloom.kernels.tokens import (
    NORMAL,
)

from tokenloom import limits
from tokenloom.definition import Vocabulary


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
