"""A table of words and their counts."""

from collections.abc import Iterator

import cython
from cython import address, cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    Buffer,
    U64s,
    append,
    release,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.hashing import hash_text, same_text
from cython.cimports.tokenloom.kernels.train.common import breathe, zeroed
from cython.cimports.tokenloom.kernels.train.words import (
    SIGHTINGS_AT_ONCE,
    Sighting,
    Sightings,
    WordRef,
    WordRefs,
    first_word,
    next_word,
    step,
    word_bytes,
    word_text,
)


@cython.final
@cython.cclass
class WordCounts:
    """Words in the order of first sight, until `sort`. One thread at a time may add to it."""

    def __init__(self) -> None:
        self.arena = Buffer(cython.NULL, 0, 0)
        self.slots = cast(U64s, cython.NULL)
        self.slot_bits = self.distinct = 0

    def __dealloc__(self) -> None:
        free(self.slots)
        release(address(self.arena))

    def add(self, text: bytes, count: u64) -> None:
        padded: bytes = text + bytes(16)
        sighting: Sighting = Sighting(padded, count, len(text), 0)
        self.add_all(address(sighting), 1)

    def seal(self) -> None:
        """Free the index. A word that is added after this is new, even if it is there."""
        free(self.slots)
        self.slots = cython.NULL

    def sort(self) -> None:
        """Seal, and order by falling count and then by text, whatever order words came in."""
        self.seal()
        ordered: Buffer = Buffer(cython.NULL, 0, 0)
        words: WordRefs = cast(WordRefs, zeroed(2 * self.distinct, cython.sizeof(WordRef)))
        i: size_t
        try:
            word: WordRef = first_word(address(self.arena))
            for i in range(self.distinct):
                words[i] = words[self.distinct + i] = word
                word = step(address(self.arena), word)
            _merge_sort(words, words + self.distinct, self.distinct)
            if not reserve(address(ordered), self.arena.size):
                raise MemoryError
            for i in range(self.distinct):
                append(address(ordered), words[i], word_bytes(words[i].size))
        finally:
            free(words)
        release(address(self.arena))
        self.arena = ordered

    def __iter__(self) -> Iterator[tuple[bytes, int]]:
        """Each word with its count. Nothing may be added meanwhile."""
        word: WordRef = first_word(address(self.arena))
        while word:
            yield cast(cython.p_char, word_text(word))[: word.size], word.count
            word = next_word(address(self.arena), word)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_all(self, sightings: Sightings, count: size_t) -> cython.int:
        """Add at most SIGHTINGS_AT_ONCE, in passes, so that their cache misses overlap."""
        digests = cython.declare(u64[SIGHTINGS_AT_ONCE])
        self.make_room()
        slots: U64s = self.slots
        shift: u32 = 64 - self.slot_bits
        last: size_t = ~cast(u64, 0) >> shift
        i: size_t
        for i in range(count):
            digests[i] = hash_text(sightings[i].text, sightings[i].size)
            prefetch(slots + (digests[i] >> shift))
        for i in range(count):
            prefetch(self.arena.data + cast(size_t, cast(u32, slots[digests[i] >> shift])) * 8)
        for i in range(count):
            seen: Sightings = sightings + i
            at: size_t = digests[i] >> shift
            while slots[at]:
                if (slots[at] ^ digests[i]) >> 32 == 0:
                    word: WordRef = cast(
                        WordRef, cast(U64s, self.arena.data) + cast(u32, slots[at]) - 1
                    )
                    if (word.size == seen.size) & (word.tag == seen.tag) and same_text(
                        word_text(word), seen.text, seen.size
                    ):
                        word.count += seen.count
                        break
                at = (at + 1) & last
            else:
                self.insert(seen, digests[i], slots + at)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def insert(self, sighting: Sightings, digest: u64, slot: U64s) -> cython.int:
        place: u64 = self.arena.size // 8 + 1
        if place >> 32 or not reserve(address(self.arena), word_bytes(sighting.size)):
            raise MemoryError
        word: WordRef = cast(WordRef, self.arena.data + self.arena.size)
        word.count, word.size, word.tag = sighting.count, sighting.size, sighting.tag
        memcpy(word + 1, sighting.text, sighting.size)
        self.arena.size += word_bytes(sighting.size)
        self.distinct += 1
        slot[0] = digest >> 32 << 32 | place
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make_room(self) -> cython.int:
        """Keep the slots at most half full, one more batch included."""
        old_count: size_t = cast(size_t, 1) << self.slot_bits if self.slots else 0
        if 2 * (self.distinct + SIGHTINGS_AT_ONCE) <= old_count:
            return 0
        bits: u32 = max(self.slot_bits + (old_count > 0), 14)
        if bits > 32:
            raise MemoryError
        last: size_t = (cast(size_t, 1) << bits) - 1
        slots: U64s = cast(U64s, zeroed(last + 1, 8))
        i: size_t
        for i in range(old_count):
            if self.slots[i]:
                at: size_t = self.slots[i] >> (64 - bits)
                while slots[at]:
                    at = (at + 1) & last
                slots[at] = self.slots[i]
        free(self.slots)
        self.slots, self.slot_bits = slots, bits
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def clear(self) -> cython.void:
        if self.slots:
            memset(self.slots, 0, cast(size_t, 8) << self.slot_bits)
        self.arena.size = self.distinct = 0


@cython.cfunc
@cython.exceptval(-1, check=False)
def _merge_sort(words: WordRefs, copy: WordRefs, count: size_t) -> cython.int:
    """Unlike `qsort`, this can be interrupted. `copy` starts with the same words as `words`."""
    if count < 2:
        return 0
    half: size_t = count // 2
    _merge_sort(copy, words, half)
    _merge_sort(copy + half, words + half, count - half)
    left: size_t = 0
    right: size_t = half
    i: size_t
    for i in range(count):
        if right == count or (left < half and _precedes(copy[left], copy[right])):
            words[i] = copy[left]
            left += 1
        else:
            words[i] = copy[right]
            right += 1
        if i & 0xFFFF == 0xFFFF:
            breathe()
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _precedes(a: WordRef, b: WordRef) -> cython.bint:
    if a.count != b.count:
        return a.count > b.count
    order: cython.int = memcmp(word_text(a), word_text(b), min(a.size, b.size))
    return order < 0 if order else a.size < b.size
