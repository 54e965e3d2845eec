"""The scanner: tests eight cut rules at every byte, a vector at a time."""

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    BufferRef,
    Status,
    Text,
    U8s,
    U32s,
    U64s,
    reserve,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load32, lowest_bit, popcount
from cython.cimports.tokenloom.kernels.encoding.scan import (
    ASTRAL,
    EDGE_KIND,
    KIND_TABLE_BYTES,
    CutTableRef,
)
from cython.cimports.tokenloom.kernels.models.fragments import Fragmenter, is_spanned
from cython.cimports.tokenloom.kernels.vectors import (
    VECTOR_BYTES,
    Vector,
    both,
    doubled,
    either,
    equal,
    high_bits,
    load,
    look_up_32,
    look_up_128,
    nonzero_bits,
    select,
    splat,
    spread_high,
    store,
    write_16_places,
)


@cython.final
@cython.cclass
class Cuts:
    """Owns a `CutTable`. `places` has six tables by kind; seams need the `fragmenter`."""

    def __init__(
        self, kinds: bytes, places: list[bytes], fragmenter: Fragmenter | None, digit_group: int
    ) -> None:
        if len(kinds) != ASTRAL + 1 or len(places) != 6:
            raise ValueError("a cut table needs a kind for each character, and six tables")
        self.kinds = kinds
        self.places = b"".join([place.ljust(KIND_TABLE_BYTES, b"\0") for place in places])
        self.table.kinds = self.kinds
        self.table.earlier = self.places
        self.table.before = self.table.earlier + KIND_TABLE_BYTES
        self.table.after = self.table.before + KIND_TABLE_BYTES
        self.table.then = self.table.after + KIND_TABLE_BYTES
        self.table.letters = self.table.then + KIND_TABLE_BYTES
        self.table.spoilers = self.table.letters + KIND_TABLE_BYTES
        self.table.digit_group = digit_group
        self.fragmenter = fragmenter
        if fragmenter is not None:
            self.table.spanned = self.fragmenter.spanned
            self.table.letter_kinds = sum([bool(x) << kind for kind, x in enumerate(places[4])])
            self.table.has_partial = self.fragmenter.has_partial


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_cuts(
    table: CutTableRef, text: Text, size: size_t, kinds: BufferRef, cuts: BufferRef
) -> Status:
    kinds.size = cuts.size = 0
    if not reserve(kinds, size + 64) or not reserve(cuts, 4 * size + 8):
        return NO_MEMORY
    kind_at: U8s = kinds.data + 64
    has_seams: cython.bint = _classify(table, text, size, kind_at)
    spoiled: u64 = 0
    kinds.data[63] = kind_at[size] = EDGE_KIND
    out: U32s = cast(U32s, cuts.data)
    out[0] = 0
    count: size_t = 1
    block: size_t
    part: size_t
    # Starting at 1 keeps the look behind inside the text.
    for block in range(1, size, 64):
        found: u64 = 0
        for part in range(64 // VECTOR_BYTES):
            lane: size_t = part * VECTOR_BYTES
            found |= _holds(table, text + block + lane, kind_at + block + lane) << lane
        inside: u64 = _first_bits(size - block)
        if has_seams:
            found |= _seams(table, text + block, kind_at + block, inside, cython.address(spoiled))
        found &= inside
        place: U32s = out + count
        count += popcount(found)
        write_16_places(place, block, cython.address(found))
        write_16_places(place + 16, block, cython.address(found))
        while found:
            place += 16
            write_16_places(place + 16, block, cython.address(found))
    out[count] = size
    cuts.size = 4 * (count + 1)
    return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _holds(table: CutTableRef, text: Text, kinds: Text) -> u64:
    """A bit for each byte of a vector before which some rule holds."""
    here: Vector = load(text)
    earlier: Vector = either(
        look_up_32(table.earlier, load(kinds - 2)), spread_high(load(text - 1))
    )
    then: Vector = either(look_up_32(table.then, load(kinds + 1)), spread_high(here))
    pair: Vector = both(
        look_up_32(table.before, load(kinds - 1)), look_up_32(table.after, load(kinds))
    )
    inside_character: u64 = high_bits(here) & ~high_bits(doubled(here))
    return nonzero_bits(both(pair, both(earlier, then))) & ~inside_character


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _seams(table: CutTableRef, text: Text, kinds: Text, inside: u64, spoiled: U64s) -> u64:
    """A bit for each of 64 bytes that parts two letters which no token spans.

    `spoiled` says whether the block before ended in a run that follows a spoiler.
    """
    letters: u64 = 0
    after_letter: u64 = 0
    after_spoiler: u64 = spoiled[0]
    leads: u64 = 0
    part: size_t
    for part in range(64 // VECTOR_BYTES):
        lane: size_t = part * VECTOR_BYTES
        before: Vector = load(kinds + lane - 1)
        letters |= nonzero_bits(look_up_32(table.letters, load(kinds + lane))) << lane
        after_letter |= nonzero_bits(look_up_32(table.letters, before)) << lane
        after_spoiler |= nonzero_bits(look_up_32(table.spoilers, before)) << lane
        leads |= high_bits(doubled(load(text + lane))) << lane
    # Adding a run's first bit clears the whole run.
    clean: u64 = letters & (letters + (letters & after_spoiler))
    spoiled[0] = (letters ^ clean) >> 63
    candidates: u64 = clean & after_letter & leads & inside
    found: u64 = 0
    while candidates:
        at: Text = text + lowest_bit(candidates)
        left: u32 = load32(at - 3) & 0xFFFFFF
        joined: u64 = is_spanned(
            table.spanned, table.has_partial, left, left >> 16, load32(at) & 0xFFFFFF
        )
        found |= candidates & -candidates & (joined - 1)
        candidates &= candidates - 1
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _classify(table: CutTableRef, text: Text, size: size_t, out: U8s) -> cython.bint:
    """Write each character's kind at its bytes. Return whether any is a letter of a seam."""
    kinds: Text = table.kinds
    parts: size_t = (size - 1) // VECTOR_BYTES + 1
    beyond_ascii: u64 = 0
    present: u32 = 0
    part: size_t
    for part in range(parts):
        at: size_t = part * VECTOR_BYTES
        here: Vector = load(text + at)
        found: Vector = look_up_128(kinds, here)
        leads: u64 = high_bits(both(here, doubled(here))) & _first_bits(size - at)
        longer: u64 = leads & high_bits(doubled(doubled(here)))
        beyond_ascii |= leads
        # An alphabet of two-byte characters has few lead bytes, and each has a table of 64.
        leads ^= longer
        while leads:
            lead: u8 = text[at + lowest_bit(leads)]
            alike: Vector = equal(here, splat(lead))
            second: Vector = both(load(text + at + 1), splat(0x3F))
            found = select(alike, look_up_128(kinds + 64 * (lead & 0x1F), second), found)
            leads &= ~high_bits(alike)
        store(out + at, found)
        while longer:
            start: Text = text + at + lowest_bit(longer)
            # Four bytes start with 0xF0, whose bit 4 becomes bit 16.
            code: u32 = (start[0] & 0x1F) << 12 | (start[1] & 0x3F) << 6 | start[2] & 0x3F
            out[start - text] = kinds[min(code, ASTRAL)]
            present |= cast(u32, 1) << out[start - text]
            longer &= longer - 1
    for part in range(parts if beyond_ascii else 0):
        _spread(text + (parts - 1 - part) * VECTOR_BYTES, out + (parts - 1 - part) * VECTOR_BYTES)
    if beyond_ascii:  # `_spread` starts at the fourth byte.
        first: size_t = (text[0] >= 0xC0) + (text[0] >= 0xE0)
        out[2] = out[0] if first == 2 else out[1] if text[1] >= 0xC0 else out[2]
        out[1] = out[0] if first else out[1]
    return present & table.letter_kinds != 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spread(text: Text, kinds: U8s) -> cython.void:
    """Copy each lead byte's kind to the bytes that continue it, for the vector three bytes on."""
    spread: Vector = load(kinds + 3)
    back: size_t
    for back in range(1, 4):
        # A lead byte has a high bit for each byte of its character.
        bits: Vector = splat(0xFF00 >> back + 1 & 0xFF)
        reaches: Vector = equal(both(load(text + 3 - back), bits), bits)
        spread = select(reaches, load(kinds + 3 - back), spread)
    store(kinds + 3, spread)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _first_bits(count: size_t) -> u64:
    return (cast(u64, 1) << count) - 1 if count < 64 else ~cast(u64, 0)
