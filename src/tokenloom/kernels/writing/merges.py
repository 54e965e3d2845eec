"""A BPE model's merges, as the writers check and rearrange them."""

from __future__ import annotations

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcmp, memcpy, memmove
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, u32, u64
from cython.cimports.tokenloom.kernels.cpu import highest_bit, load32, load64
from cython.cimports.tokenloom.kernels.hashing import mix, same_text
from cython.cimports.tokenloom.kernels.tokens import ABSENT, NORMAL, Tokens, token_size, token_text
from cython.cimports.tokenloom.kernels.utf8 import char_size

from tokenloom.errors import DefinitionError


@cython.final
@cython.cclass
class MergeList:
    """Best first, each once. A merge's place is its index."""

    def __init__(self, tokens: Tokens, merges: bytes) -> None:
        """`merges` is as in `definition.BPE`."""
        if len(merges) % 12:
            raise DefinitionError("the merges are not whole triples")
        self.tokens, self.table = tokens, cython.address(tokens.table)
        self.storage = bytearray(merges)
        self.triples = cast(U32s, cast(U8s, self.storage))
        self.count = len(merges) // 12
        at: size_t
        for at in range(3 * self.count):
            if self.triples[at] >= self.table.count:
                raise DefinitionError(
                    f"merge {at // 3} has the id {self.triples[at]}, past the vocabulary"
                )
        if _formed(self).count(0) > self.table.count - cast(cython.Py_ssize_t, self.count):
            _drop_repeats(self)

    def result(self, place: size_t) -> int:
        if place >= self.count:
            raise IndexError(place)
        return self.triples[3 * place + 2]

    def rearrange(self, start: size_t, places: list[int]) -> None:
        """Put the merges that are now at `places` in a row from `start`."""
        moved = b"".join([self.storage[12 * place : 12 * place + 12] for place in places])
        if 12 * start + len(moved) > 12 * self.count:
            raise IndexError(start)
        memcpy(self.triples + 3 * start, cast(Text, moved), len(moved))

    def unformed(self) -> list[int]:
        """The NORMAL tokens that no merge makes."""
        formed: bytearray = _formed(self)
        found = []
        token: u32
        for token in range(self.table.count):
            if not formed[token] and self.table.kinds[token] == NORMAL:
                found.append(token)
        return found

    def as_scores(self) -> bytes:
        """A float64 for each id, which is higher the sooner a merge makes it."""
        storage: bytearray = bytearray(8 * self.table.count)
        scores: cython.p_double = cast(cython.p_double, cast(U8s, storage))
        count: cython.Py_ssize_t = self.count
        at: cython.Py_ssize_t
        for at in range(self.table.count):
            scores[at] = -count - 1
        for at in range(count - 1, -1, -1):
            scores[self.triples[3 * at + 2]] = -at
        return bytes(storage)

    def acts_as(self, derived: MergeList) -> bool:
        """Whether these act as merging by concatenation does, given the merges derived from that.

        Two neighbours that spell a token got there as they would have alone, so they are the pair
        derived for it. Any other listed pair never meets, and its place does not matter.
        """
        met: size_t = 0
        place: size_t
        for place in range(self.count):
            merge: U32s = self.triples + 3 * place
            if merge[2] >= derived.table.count or derived.table.kinds[merge[2]] != NORMAL:
                return False
            met += met < derived.count and not memcmp(merge, derived.triples + 3 * met, 12)
        return met == derived.count

    def drop_misspelled(self, prefix_size: size_t) -> int:
        """Keep the merges that can be named by their two tokens alone. Return how many went."""
        kept: size_t = 0
        place: size_t
        for place in range(self.count):
            if _spells_result(self, self.triples + 3 * place, prefix_size):
                memmove(self.triples + 3 * kept, self.triples + 3 * place, 12)
                kept += 1
        dropped, self.count = self.count - kept, kept
        return dropped

    def ties(self) -> list[range]:
        """The stretches of places whose results have one float32 score."""
        found = []
        start: size_t = 0
        place: size_t
        for place in range(1, self.count + 1 if self.table.scores else 0):
            if place == self.count or _score_bits(self, place) != _score_bits(self, start):
                if place - start > 1:
                    found.append(range(start, place))
                start = place
        return found

    def runs(self) -> dict[bytes, list[int]]:
        """By character, the places of the merges that make a run of it."""
        found: dict[bytes, list[int]] = {}
        place: size_t
        for place in range(self.count):
            text: Text = token_text(self.table, self.triples[3 * place + 2])
            size: size_t = token_size(self.table, self.triples[3 * place + 2])
            first: size_t = char_size(text[0])
            if size >= first and same_text(text, text + first, size - first):
                found.setdefault(text[:first], []).append(place)
        return found


@cython.cfunc
def _formed(merges: MergeList) -> bytearray:
    """For each id, 1 if a merge makes it."""
    formed: bytearray = bytearray(merges.table.count)
    marks: U8s = formed
    place: size_t
    for place in range(merges.count):
        marks[merges.triples[3 * place + 2]] = 1
    return formed


@cython.cfunc
def _drop_repeats(merges: MergeList) -> None:
    """A repeated merge keeps its last place."""
    bits: u32 = highest_bit(merges.count) + 2
    storage: bytearray = bytearray(cast(size_t, 4) << bits)
    # A slot is 0 if empty, or else one more than the place of a merge that stays.
    slots: U32s = cast(U32s, cast(U8s, storage))
    first: size_t = merges.count
    place: cython.Py_ssize_t
    for place in range(merges.count - 1, -1, -1):
        merge: U32s = merges.triples + 3 * place
        at: u64 = mix(mix(0, load64(merge)), merge[2]) >> (64 - bits)
        while slots[at] and memcmp(merges.triples + 3 * (slots[at] - 1), merge, 12):
            at = (at + 1) & ((cast(u64, 1) << bits) - 1)
        if not slots[at]:
            slots[at] = first
            first -= 1
            memmove(merges.triples + 3 * first, merge, 12)
    merges.count -= first
    memmove(merges.triples, merges.triples + 3 * first, 12 * merges.count)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _spells_result(merges: MergeList, merge: U32s, prefix_size: size_t) -> cython.bint:
    table = merges.table
    left: size_t = token_size(table, merge[0])
    right: size_t = token_size(table, merge[1])
    joined: Text = token_text(table, merge[2])
    return (
        ABSENT not in (table.kinds[merge[0]], table.kinds[merge[1]], table.kinds[merge[2]])
        and right >= prefix_size
        and left + right - prefix_size == token_size(table, merge[2])
        and same_text(joined, token_text(table, merge[0]), left)
        and same_text(joined + left, token_text(table, merge[1]) + prefix_size, right - prefix_size)
    )


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _score_bits(merges: MergeList, place: size_t) -> u32:
    score: cython.float = merges.table.scores[merges.triples[3 * place + 2]]
    return load32(cython.address(score))


def list_derived(found: bytes) -> bytes:
    """From (left, right, priority) for each id to (left, right, result), by priority and then id.

    A merge that starts from a symbol with no id is left out.
    """
    count: u32 = len(found) // 12
    merges: U32s = cast(U32s, cast(Text, found))
    tally: bytearray = bytearray(4 * (count + 1))
    places: U32s = cast(U32s, cast(U8s, tally))
    token: u32
    for token in range(count):
        merge: U32s = merges + 3 * token
        if max(merge[0], merge[1], merge[2]) < count:
            places[merge[2] + 1] += 1
    for token in range(count):
        places[token + 1] += places[token]
    listed: bytearray = bytearray(12 * places[count])
    for token in range(count):
        merge = merges + 3 * token
        if max(merge[0], merge[1], merge[2]) < count:
            out: U32s = cast(U32s, cast(U8s, listed)) + 3 * places[merge[2]]
            out[0], out[1], out[2] = merge[0], merge[1], token
            places[merge[2]] += 1
    return bytes(listed)
