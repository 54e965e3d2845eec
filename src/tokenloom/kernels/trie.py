"""Builds the double-array trie that trie.pxd walks."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import accumulate

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    Buffer,
    Text,
    U8s,
    U32s,
    U64s,
    append,
    release,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load64, lowest_bit
from cython.cimports.tokenloom.kernels.tokens import Tokens
from cython.cimports.tokenloom.kernels.trie import Branch, Branches, TrieNodes, trie_longest

from tokenloom.errors import LimitError

# A base has 24 bits.
MAX_NODES = 16_000_000
# Holes further than this behind the last used slot are given up, which keeps building linear.
WINDOW = cython.declare(u32, 384)
# Bases are tried so many at a time: what one unaligned load of a bitmap holds.
STRIDE = cython.declare(u32, 56)


@cython.final
@cython.cclass
class Trie:
    """Maps byte strings to values below NO_TOKEN. Of equal keys, the last wins."""

    def __init__(self, entries: Sequence[tuple[bytes, int]] = ()) -> None:
        keys = [key for key, _ in entries]
        data: bytes = b"".join(keys)
        starts: bytes = array("I", accumulate(map(len, keys), initial=0)).tobytes()
        values: bytes = array("I", [value for _, value in entries]).tobytes()
        builder: _Builder = _Builder()
        builder.data = data
        builder.starts = cast(U32s, cast(Text, starts))
        builder.values = cast(U32s, cast(Text, values))
        builder.build(self, b"\1" * len(keys))

    @staticmethod
    def of_tokens(tokens: Tokens, wanted: bytes) -> Trie:
        """From a token's bytes to its id, for the ids whose byte in `wanted` is not 0."""
        if len(wanted) != tokens.table.count:
            raise ValueError("the mask needs one byte for each id")
        trie: Trie = Trie.__new__(Trie)
        builder: _Builder = _Builder()
        builder.data = tokens.table.data
        builder.starts = cast(U32s, tokens.table.starts)
        builder.build(trie, wanted)
        return trie

    def longest(self, text: bytes) -> tuple[int, int] | None:
        """The size and value of the longest key, not empty, that `text` starts with."""
        value: u32 = NO_TOKEN
        size = trie_longest(self.nodes, self.nodes, text, len(text), address(value))
        return (size, value) if size else None


@cython.final
@cython.cclass
class _Slots:
    """The nodes, which outlive the rest of the builder."""

    buffer: Buffer

    def __dealloc__(self) -> None:
        release(address(self.buffer))


@cython.final
@cython.cclass
class _Builder:
    """A radix sort of the keys, depth first, that places each node's children as it meets them."""

    data: Text
    starts: U32s
    values: U32s  # NULL if a key's value is its index
    slots: _Slots
    taken: Buffer  # a bit for each slot
    bases: Buffer  # a bit for each base in use
    stack: Buffer  # Branch
    items: Buffer  # u64: a key's next byte plus one, or 0 at its end, above the key's index
    first_free: u32
    end: u32  # of the used slots

    def __dealloc__(self) -> None:
        release(address(self.taken))
        release(address(self.bases))
        release(address(self.stack))
        release(address(self.items))

    @cython.cfunc
    def build(self, trie: Trie, wanted: bytes) -> cython.void:
        if not reserve(address(self.items), 16 * len(wanted)):
            raise MemoryError
        items: U64s = cast(U64s, self.items.data)
        mask: Text = wanted
        branch: Branch = Branch(0, 0, 0, 0)
        index: u32
        for index in range(len(wanted)):
            items[branch.last] = index
            branch.last += mask[index] != 0
        spare: U64s = items + branch.last
        # Leaves have base 0, so the 256 slots from there stay free.
        self.slots = _Slots()
        self.first_free = self.end = 256
        self.extend()
        while branch.first < branch.last:
            self.sort(items + branch.first, branch.last - branch.first, branch.depth, spare)
            self.place(branch)
            if not self.stack.size:
                break
            self.stack.size -= cython.sizeof(Branch)
            branch = cast(Branches, self.stack.data + self.stack.size)[0]
        trie.nodes = cast(TrieNodes, self.slots.buffer.data)
        trie.storage = self.slots

    @cython.cfunc
    def extend(self) -> cython.void:
        """Add free slots, so that any base up to `end` has room for all its children."""
        if self.end > MAX_NODES:
            raise LimitError(f"the tokens need over {MAX_NODES:,} trie nodes")
        old: size_t = self.slots.buffer.size // 8
        extra: size_t = 4096
        if not (
            reserve(address(self.slots.buffer), 8 * extra)
            and reserve(address(self.taken), extra // 8)
            and reserve(address(self.bases), extra // 8)
        ):
            raise MemoryError
        nodes: TrieNodes = cast(TrieNodes, self.slots.buffer.data)
        slot: size_t
        for slot in range(old, old + extra):
            nodes[slot].link = 0xFF
            nodes[slot].value = NO_TOKEN
        memset(self.taken.data + old // 8, 0, extra // 8)
        memset(self.bases.data + old // 8, 0, extra // 8)
        self.slots.buffer.size += 8 * extra
        self.taken.size = self.bases.size = (old + extra) // 8

    @cython.cfunc
    @cython.exceptval(check=False)
    def sort(self, items: U64s, count: u32, depth: u32, spare: U64s) -> cython.void:
        """Label the items by their byte at `depth`, and order them by that. Stable."""
        i: u32
        for i in range(count):
            index: u32 = cast(u32, items[i])
            at: u32 = self.starts[index] + depth
            label: u64 = self.data[at] + 1 if at < self.starts[index + 1] else 0
            items[i] = label << 32 | index
        if count <= 32:
            for i in range(1, count):
                item: u64 = items[i]
                at = i
                while at and items[at - 1] > item:
                    items[at] = items[at - 1]
                    at -= 1
                items[at] = item
            return
        places = cython.declare(u32[258])
        memset(places, 0, cython.sizeof(places))
        for i in range(count):
            places[(items[i] >> 32) + 1] += 1
        for i in range(257):
            places[i + 1] += places[i]
        for i in range(count):
            spare[places[items[i] >> 32]] = items[i]
            places[items[i] >> 32] += 1
        memcpy(items, spare, 8 * cast(size_t, count))

    @cython.cfunc
    def place(self, branch: Branch) -> cython.void:
        """Give a node, whose keys are sorted, its value and its children."""
        if self.end + 1024 > self.slots.buffer.size // 8:
            self.extend()
        nodes: TrieNodes = cast(TrieNodes, self.slots.buffer.data)
        items: U64s = cast(U64s, self.items.data)
        while branch.first < branch.last and items[branch.first] >> 32 == 0:
            index: u32 = cast(u32, items[branch.first])
            nodes[branch.node].value = self.values[index] if self.values else index
            branch.first += 1
        labels = cython.declare(u32[256])
        ends = cython.declare(u32[257])
        count: u32 = 0
        ends[0] = branch.first
        i: u32
        for i in range(branch.first, branch.last):
            if i + 1 == branch.last or items[i + 1] >> 32 != items[i] >> 32:
                labels[count] = (items[i] >> 32) - 1
                count += 1
                ends[count] = i + 1
        if not count:
            return
        base: u32 = self.find_base(labels, count)
        _set_bit(self.bases.data, base)
        nodes[branch.node].link |= base << 8
        self.end = max(self.end, base + labels[count - 1] + 1)
        for i in range(count):
            child: Branch = Branch(base + labels[i], ends[i], ends[i + 1], branch.depth + 1)
            _set_bit(self.taken.data, child.node)
            nodes[child.node].link = labels[i]
            if not append(address(self.stack), address(child), cython.sizeof(Branch)):
                raise MemoryError

    @cython.cfunc
    @cython.exceptval(check=False)
    def find_base(self, labels: U32s, count: u32) -> u32:
        """The lowest unused base at which the slots of all these ascending labels are free."""
        if self.first_free + WINDOW < self.end:
            self.first_free = self.end - WINDOW
        while _bits(self.taken.data, self.first_free) & 1:
            self.first_free += 1
        base: u32 = self.first_free - labels[0]
        i: u32
        while True:
            fits: u64 = ~_bits(self.bases.data, base) & ((cast(u64, 1) << STRIDE) - 1)
            for i in range(count):
                fits &= ~_bits(self.taken.data, base + labels[i])
                if not fits:
                    break
            if fits:
                return base + lowest_bit(fits)
            base += STRIDE


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bits(bitmap: U8s, at: u32) -> u64:
    return load64(bitmap + (at >> 3)) >> (at & 7)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _set_bit(bitmap: U8s, at: u32) -> cython.void:
    bitmap[at >> 3] |= 1 << (at & 7)
