"""Checks a precompiled character map, and sums up which characters its keys hold."""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import strlen
from cython.cimports.tokenloom.kernels.base import PADDING, Text, U8s, U32s, u8, u32
from cython.cimports.tokenloom.kernels.normalizers.charsmap import HAS_VALUE, DartsRef, base_of
from cython.cimports.tokenloom.kernels.normalizers.tables import CharTable, Images, char_before
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

from tokenloom.errors import DefinitionError

# The published maps have keys of up to 4 characters, replacements of 33 bytes and 50,000 branches.
MAX_KEY_CHARS = cython.declare(u32, 100)
MAX_REPLACEMENT_BYTES = cython.declare(size_t, 1024)
MAX_BRANCHES = cython.declare(size_t, 1 << 23)

SINGLE = cython.declare(u8, 1)
HEAD = cython.declare(u8, 2)
FOLLOWER = cython.declare(u8, 4)
LEADER = cython.declare(u8, 8)
ASCII_OPENER = cython.declare(u8, 16)
OPENER = cython.declare(u8, 32)
CLOSER = cython.declare(u8, 64)


def _damaged(problem: str) -> DefinitionError:
    return DefinitionError(f"the precompiled character map is damaged: {problem}")


@cython.final
@cython.cclass
class Charsmap:
    """Once built, every key is whole characters and every replacement is UTF-8 within bounds.

    The layout is the trie's size as a u32, the trie, and then the replacements.
    """

    def __init__(self, blob: bytes) -> None:
        size = int.from_bytes(blob[:4], "little")
        if blob and (size % 4 or not 0 < size <= len(blob) - 4):
            raise _damaged(f"it has {len(blob):,} bytes, but gives its trie {size:,}")
        self.units = blob[4 : 4 + size] or bytes(4)
        self.replacements = blob[4 + size :] + bytes(PADDING)
        try:
            self.replacements.decode()
        except UnicodeDecodeError:
            raise _damaged("its replacements are not UTF-8") from None
        self.darts.units = cast(U32s, cast(Text, self.units))
        self.darts.count = len(self.units) // 4
        self.darts.replacements = self.replacements
        survey: _Survey = _Survey(self)
        survey.branch(base_of(self.darts.units[0], 0), 0, 0, 0)
        self.singles = Images(survey.marks.having(SINGLE), bytes(survey.texts))
        self.heads = survey.marks.having(HEAD)
        self.followers = survey.marks.having(FOLLOWER)
        self.leaders = survey.marks.having(LEADER)
        self.ascii_openers = survey.marks.having(ASCII_OPENER)
        self.openers = survey.marks.having(ASCII_OPENER | OPENER)
        self.closers = survey.marks.having(CLOSER)
        self.deletes = survey.deletes


@cython.final
@cython.cclass
class _Survey:
    """A walk over the keys in ascending order. Keys share their ends, which are visited once."""

    darts: DartsRef
    replacements_size: size_t
    storage: bytearray
    # For each base, the lowest label of a child. For each unit, the label of its next sibling.
    first_label: U8s
    next_label: U8s
    # For each base between two characters, 1 more than the most characters below it, once known.
    heights: U8s
    opener: u8
    branches: size_t
    marks: CharTable
    texts: bytearray
    deletes: cython.bint

    def __init__(self, charsmap: Charsmap) -> None:
        self.darts = address(charsmap.darts)
        self.replacements_size = len(charsmap.replacements) - PADDING
        self.marks = CharTable()
        self.texts = bytearray()
        room: size_t = self.darts.count + 256
        self.storage = bytearray(3 * room)
        self.first_label = self.storage
        self.next_label = self.first_label + room
        self.heights = self.next_label + room
        at: size_t
        for at in range(self.darts.count):
            label: u8 = self.darts.units[at]
            if label and not self.darts.units[at] >> 31:
                base: size_t = at ^ label
                link: U8s = self.first_label + base
                while 0 < link[0] < label:
                    link = self.next_label + (base ^ link[0])
                self.next_label[at] = link[0]
                link[0] = label

    @cython.cfunc
    def branch(self, base: size_t, depth: u32, begun: u32, size: u32) -> cython.int:
        """Visit the keys that have `depth` characters, and the `size` bytes packed in `begun`.

        Return the most characters that any of them has from the begun one on.
        """
        height: cython.int = 0
        label: u32 = self.first_label[base] if base < self.darts.count + 256 else 0
        while label:
            self.branches += 1
            if self.branches > MAX_BRANCHES:
                raise _damaged(f"its trie has over {MAX_BRANCHES:,} branches")
            unit: u32 = self.darts.units[base ^ label]
            packed: u32 = begun | label << 8 * size
            below: size_t = base_of(unit, base ^ label)
            whole: cython.bint = size + 1 == char_size(packed & 0xFF)
            if continues(label) != (size > 0) or (unit & HAS_VALUE and not whole):
                raise _damaged("a key is not UTF-8")
            if whole:
                height = max(height, self.arrive(unit, below, depth, packed))
            else:
                height = max(height, self.branch(below, depth, packed, size + 1))
            label = self.next_label[base ^ label]
        return height

    @cython.cfunc
    def arrive(self, unit: u32, base: size_t, depth: u32, packed: u32) -> cython.int:
        """Note the character that ends at `unit`, and go on from it."""
        code: u32 = read_char(cast(Text, address(packed)))
        size: u32 = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
        if size != char_size(packed & 0xFF) or packed & 0xFF > 0xF4 or code > 0x10FFFF:
            raise _damaged("a key is not UTF-8")
        if base >= self.darts.count:
            raise _damaged("its trie points past its own end")
        if not depth:
            self.opener = ASCII_OPENER if code < 0x80 else OPENER
        if unit & HAS_VALUE:
            self.note_replacement(self.darts.units[base] & 0x7FFFFFFF, code, depth)
        if not self.heights[base] and depth < MAX_KEY_CHARS:
            self.heights[base] = 1 + self.branch(base, depth + 1, 0, 0)
        if not 0 < self.heights[base] <= MAX_KEY_CHARS - depth:
            raise _damaged(f"a key has over {MAX_KEY_CHARS} characters")
        cell: U32s = self.marks.writable(code)
        if depth:
            cell[0] |= FOLLOWER
        if self.heights[base] > 1:
            cell[0] |= LEADER if depth else LEADER | HEAD
        return self.heights[base]

    @cython.cfunc
    def note_replacement(self, offset: size_t, code: u32, depth: u32) -> cython.int:
        if offset >= self.replacements_size or continues(self.darts.replacements[offset]):
            raise _damaged("a key points to no replacement")
        text: Text = self.darts.replacements + offset
        size: size_t = strlen(cast(cython.p_char, text))
        if size > MAX_REPLACEMENT_BYTES:
            raise _damaged(f"a replacement has over {MAX_REPLACEMENT_BYTES:,} bytes")
        if not depth:
            if len(self.texts) > MAX_BRANCHES:
                raise _damaged(f"its replacements add up to over {MAX_BRANCHES:,} bytes")
            self.texts += cast(cython.p_char, text)[: size + 1]
            self.marks.writable(code)[0] |= SINGLE
        elif size:
            self.marks.writable(read_char(text))[0] |= self.opener
            self.marks.writable(read_char(text + char_before(text, size)))[0] |= CLOSER
        else:
            self.deletes = True
        return 0
