"""Turns the lines of a corpus file into packed texts, without the GIL."""

import cython
from cython import address, bint, cast, size_t
from cython.cimports.libc.string import memchr, memcmp, memcpy
from cython.cimports.tokenloom.kernels.base import (
    NOT_UTF8,
    PADDING,
    Buffer,
    BufferRef,
    Status,
    Text,
    U8s,
    release,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.encoding.source import UNCHECKED_UTF8, Source, read_utf8
from cython.cimports.tokenloom.kernels.texts.json_row import (
    BAD_UTF8,
    NO_FAULT,
    Fault,
    JsonRow,
    read_json_row,
)
from cython.cimports.tokenloom.kernels.texts.offsets import push64

from tokenloom import limits


def count_newlines(data: bytes | bytearray) -> int:
    text: Text = data
    size: size_t = len(data)
    total: size_t = 0
    start: size_t
    i: size_t
    with cython.nogil:
        # Sums that fit a byte vectorise best.
        for start in range(0, size, 240):
            count: u8 = 0
            for i in range(start, min(start + 240, size)):
                count += text[i] == ord("\n")
            total += count
    return total


@cython.final
@cython.cclass
class Lines:
    """The texts of some whole lines: each line, or with `field` that string of its JSON object.

    Text i is `data[bounds[i]:bounds[i + 1]]`, and `bounds` is int64. `faults` has three uint64
    for each bad row: its line's index, its Fault, and the offset in the line of broken JSON.
    Blank lines are left out, unless line ends are kept.
    """

    data = cython.declare(bytearray, visibility="readonly")
    bounds = cython.declare(bytes, visibility="readonly")
    faults = cython.declare(bytes, visibility="readonly")
    row: JsonRow
    keeps_ends: bint
    max_depth: u32
    lines: Buffer
    line: Buffer
    found_bounds: Buffer
    found_faults: Buffer

    def __init__(self, lines: bytes | bytearray, field: bytes | None, keep_ends: bint) -> None:
        text: Text = lines
        size: size_t = len(lines)
        self.data = bytearray(size + PADDING)
        out: U8s = self.data
        if field is not None:
            self.row.field, self.row.field_size = field, len(field)
        self.keeps_ends = keep_ends and field is None
        self.max_depth = limits.MAX_NESTING
        with cython.nogil:
            self.read_lines(text, size, out)
        self.bounds = cast(cython.p_char, self.found_bounds.data)[: self.found_bounds.size]
        self.faults = cast(cython.p_char, self.found_faults.data)[: self.found_faults.size]

    def __dealloc__(self) -> None:
        release(address(self.lines))
        release(address(self.line))
        release(address(self.found_bounds))
        release(address(self.found_faults))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def read_lines(self, text: Text, size: size_t, out: U8s) -> cython.int:
        all_utf8: cython.int = _copy_checked(text, size, address(self.lines))
        text = self.lines.data
        end: Text = text + size
        self.lines.data[size] = ord("\n")
        written: u64 = 0
        index: u64 = 0
        push64(address(self.found_bounds), written)
        while text < end:
            newline: Text = cast(Text, memchr(text, ord("\n"), end + 1 - text))
            size = newline - text
            size -= newline < end and size > 0 and (newline - 1)[0] == ord("\r")
            if self.keeps_ends or not _is_blank(text, size):
                self.row.at, self.row.out = text, out + written
                fault: Fault = BAD_UTF8
                if all_utf8 or _copy_checked(text, size, address(self.line)):
                    fault = self.read_line(size, newline < end)
                if fault:
                    push64(address(self.found_faults), index)
                    push64(address(self.found_faults), fault)
                    push64(address(self.found_faults), self.row.at - text)
                else:
                    written += self.row.out_size
                    push64(address(self.found_bounds), written)
            text = newline + 1
            index += 1
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def read_line(self, size: size_t, has_end: bint) -> Fault:
        if not self.row.field:
            memcpy(self.row.out, self.row.at, size)
            self.row.out[size] = ord("\n")
            self.row.out_size = size + (has_end and self.keeps_ends)
            return NO_FAULT
        # Files that were joined end to end have a byte order mark at each seam.
        self.row.at += 0 if memcmp(self.row.at, b"\xef\xbb\xbf", 3) else 3
        self.row.levels_left = self.max_depth
        return read_json_row(address(self.row))


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _copy_checked(text: Text, size: size_t, copy: BufferRef) -> cython.int:
    """Whether the text is UTF-8. The copy is whole either way, and has PADDING after it."""
    source: Source = Source(text, size, UNCHECKED_UTF8)
    status: Status = read_utf8(address(source), copy)
    if status and status != NOT_UTF8:
        raise MemoryError
    return not status


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_blank(text: Text, size: size_t) -> bint:
    i: size_t = 0
    while i < size and (text[i] == ord(" ") or text[i] == ord("\t") or text[i] == ord("\r")):
        i += 1
    return i == size
