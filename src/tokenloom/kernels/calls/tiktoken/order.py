"""A vocabulary's tokens in the order of their bytes."""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.stdlib import free, malloc, qsort
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.tokenloom.kernels.base import Span, Text, u32, u64
from cython.cimports.tokenloom.kernels.calls.tiktoken.order import Compared, Entries, Entry
from cython.cimports.tokenloom.kernels.tokens import Tokens, TokenTableRef, token_size, token_text


@cython.final
@cython.cclass
class SortedTokens:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        table: TokenTableRef = address(tokens.table)
        self.entries = cast(Entries, malloc((table.count + 1) * sizeof(Entry)))
        spare: Entries = cast(Entries, malloc((table.count + 1) * sizeof(Entry)))
        if not self.entries or not spare:
            free(spare)
            raise MemoryError
        token: u32
        i: u32
        for token in range(table.count):
            entry: Entry = Entry(0, token_text(table, token), token_size(table, token), token)
            for i in range(8):
                entry.head = entry.head << 8 | entry.text[i] * (i < entry.size)
            self.entries[self.count] = entry
            self.count += table.kinds[token] != 0
        _sort(self.entries, self.count, 56, spare)
        free(spare)

    def __dealloc__(self) -> None:
        free(self.entries)

    def tolist(self) -> list[bytes]:
        return [
            cast(cython.p_char, self.entries[i].text)[: self.entries[i].size]
            for i in range(self.count)
        ]

    @cython.cfunc
    @cython.exceptval(check=False)
    def starting_with(self, text: Text, size: size_t) -> Span:
        start: u32 = 0
        end: u32 = self.count
        while start < end:
            middle: u32 = (start + end) // 2
            if _order(self.entries[middle].text, self.entries[middle].size, text, size) < 0:
                start = middle + 1
            else:
                end = middle
        while end < self.count and self.entries[end].size >= size:
            if memcmp(self.entries[end].text, text, size):
                break
            end += 1
        return Span(start, end)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort(entries: Entries, count: u32, shift: cython.int, spare: Entries) -> cython.void:
    """A radix sort by the bytes of `head` from `shift` down, until few entries are left."""
    i: u32
    if count <= 32:
        for i in range(1, count):
            entry: Entry = entries[i]
            at: u32 = i
            while at and _compare(address(entry), entries + at - 1) < 0:
                entries[at], at = entries[at - 1], at - 1
            entries[at] = entry
        return
    if shift < 0:
        qsort(entries, count, sizeof(Entry), _compare)
        return
    places = cython.declare(u32[257])
    memset(places, 0, sizeof(places))
    for i in range(count):
        places[(entries[i].head >> shift & 0xFF) + 1] += 1
    for i in range(256):
        places[i + 1] += places[i]
    memcpy(spare, entries, count * sizeof(Entry))
    for i in range(count):
        byte: u64 = spare[i].head >> shift & 0xFF
        entries[places[byte]] = spare[i]
        places[byte] += 1
    for i in range(256):
        start: u32 = places[i - 1] if i else 0
        if places[i] > start + 1:
            _sort(entries + start, places[i] - start, shift - 8, spare)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _compare(left: Compared, right: Compared) -> cython.int:
    one, other = cast(Entries, left), cast(Entries, right)
    if one.head != other.head:
        return -1 if one.head < other.head else 1
    return _order(one.text, one.size, other.text, other.size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _order(one: Text, size: size_t, other: Text, other_size: size_t) -> cython.int:
    return memcmp(one, other, min(size, other_size)) or (size > other_size) - (size < other_size)
