"""Sets of code points, as sorted bounds, quick enough to combine by the thousand at load."""

from __future__ import annotations

from array import array
from collections.abc import Iterable

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, u8, u32
from cython.cimports.tokenloom.kernels.charsets import CODE_POINTS


@cython.final
@cython.cclass
class CharSet:
    """An immutable set of code points, with `&`, `|`, `-`, `~`, `<=` and `in`."""

    def __init__(self, bounds: bytes = b"") -> None:
        self.bounds = bounds
        self.edges = cast(U32s, cast(Text, self.bounds))
        self.edge_count = len(bounds) // 8 * 2

    @staticmethod
    def of(characters: str) -> CharSet:
        return CharSet.from_ranges([(code, code) for code in map(ord, set(characters))])

    @staticmethod
    def from_ranges(ranges: Iterable[tuple[int, int]]) -> CharSet:
        """Each range is its first and its last code point. They may overlap."""
        edges: list[int] = []
        for first, last in sorted(ranges):
            if edges and first <= edges[len(edges) - 1]:
                edges.append(max(edges.pop(), last + 1))
            else:
                edges += (first, last + 1)
        return CharSet(array("I", edges).tobytes())

    @staticmethod
    def from_table(table: bytes | bytearray, bit: u8 = 1) -> CharSet:
        """The code points whose entry in `table` has `bit` set."""
        cells: Text = table
        size: size_t = len(table)
        edges = array("I")
        inside: cython.bint = False
        code: size_t
        for code in range(size + 1):
            if inside != (code < size and cells[code] & bit != 0):
                inside = not inside
                edges.append(code)
        return CharSet(edges.tobytes())

    def ranges(self) -> list[tuple[int, int]]:
        return [(self.edges[i], self.edges[i + 1] - 1) for i in range(0, self.edge_count, 2)]

    def first(self) -> int | None:
        return self.edges[0] if self.edge_count else None

    def paint(self, table: bytearray, value: u8) -> None:
        """OR `value` into `table[code]` for each member that the table reaches."""
        cells: U8s = table
        size: size_t = len(table)
        i: size_t
        code: size_t
        for i in range(0, self.edge_count, 2):
            for code in range(self.edges[i], min(self.edges[i + 1], size)):
                cells[code] |= value

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def has(self, code: u32) -> cython.bint:
        low: size_t = 0
        high: size_t = self.edge_count
        while low < high:
            middle: size_t = (low + high) // 2
            if self.edges[middle] <= code:
                low = middle + 1
            else:
                high = middle
        return low & 1

    def __contains__(self, character: str | int) -> bool:
        return self.has(character if isinstance(character, int) else ord(character))

    def __and__(self, other: CharSet) -> CharSet:
        return _combine(self, other, 0b1000)

    def __or__(self, other: CharSet) -> CharSet:
        return _combine(self, other, 0b1110)

    def __sub__(self, other: CharSet) -> CharSet:
        return _combine(self, other, 0b0010)

    def __invert__(self) -> CharSet:
        return _combine(EVERYTHING, self, 0b0010)

    def __le__(self, other: CharSet) -> bool:
        return not self - other

    def __bool__(self) -> bool:
        return self.edge_count > 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CharSet) and self.bounds == other.bounds

    def __hash__(self) -> int:
        return hash(self.bounds)

    def __repr__(self) -> str:
        shown = " ".join([f"{first:X}-{last:X}" for first, last in self.ranges()[:8]])
        return f"<CharSet {shown}{' ...' if self.edge_count > 16 else ''}>"


@cython.cfunc
def _combine(left: CharSet, right: CharSet, truth: u32) -> CharSet:
    """Bit `in_left + 2 * in_right` of `truth` says whether a code point is in the result."""
    if left is None or right is None:
        raise TypeError("a CharSet combines only with a CharSet")
    room: bytearray = bytearray(4 * (left.edge_count + right.edge_count))
    out: U32s = cast(U32s, cast(U8s, room))
    count: size_t = 0
    i: size_t = 0
    j: size_t = 0
    while i < left.edge_count or j < right.edge_count:
        a: u32 = left.edges[i] if i < left.edge_count else CODE_POINTS + 1
        b: u32 = right.edges[j] if j < right.edge_count else CODE_POINTS + 1
        i += a <= b and i < left.edge_count
        j += b <= a and j < right.edge_count
        if (truth >> (i & 1 | (j & 1) << 1) ^ count) & 1:
            out[count] = min(a, b)
            count += 1
    return CharSet(cast(cython.p_char, out)[: 4 * count])


EVERYTHING = CharSet.from_ranges([(0, CODE_POINTS - 1)])
ASCII = CharSet.from_ranges([(0, 0x7F)])
