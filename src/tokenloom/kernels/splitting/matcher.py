"""Find a pattern's matches: by its automaton's tables, or else by calling back into Python."""

from array import array
from collections.abc import Callable

import cython
from cython import address, bint, cast, size_t
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    RAISED,
    BufferRef,
    Status,
    Text,
    U8s,
    U32s,
    append,
    push32,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.cpu import highest_bit, rarely
from cython.cimports.tokenloom.kernels.normalizers.step import StepRunRef
from cython.cimports.tokenloom.kernels.repeats import PERIOD, past_repeats
from cython.cimports.tokenloom.kernels.splitting.matcher import (
    FREE_OVERRUN,
    LONG_SCAN,
    NO_MATCH,
    TABLED_CHARS,
    Cursor,
    Scan,
    ScanRef,
    Tables,
    TablesRef,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char


@cython.cclass
class Matcher:
    """This base matches nothing."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_all(
        self, text: Text, size: size_t, at_end: bint, spans: BufferRef, run: StepRunRef
    ) -> Status:
        return OK


@cython.final
@cython.cclass
class CallbackMatcher(Matcher):
    """Holds the GIL while `find` turns the text into Spans. It always sees the text's end.

    Text with no character of `needed` goes to `otherwise` instead.
    """

    find: Callable[[bytes], bytes]
    needed: CharSet
    otherwise: Matcher

    def __init__(self, find: Callable[[bytes], bytes], needed: CharSet, otherwise: Matcher) -> None:
        self.find = find
        self.needed = needed
        self.otherwise = otherwise

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_all(
        self, text: Text, size: size_t, at_end: bint, spans: BufferRef, run: StepRunRef
    ) -> Status:
        at: size_t = 0
        while at < size and not self.needed.has(read_char(text + at)):
            at += char_size(text[at])
        if at == size:
            return self.otherwise.find_all(text, size, True, spans, run)
        with cython.gil:
            return self._call(text, size, spans, cast(list, run.errors))

    @cython.cfunc
    @cython.exceptval(check=False)
    def _call(self, text: Text, size: size_t, spans: BufferRef, errors: object) -> Status:
        try:
            found: bytes = self.find(cast(cython.p_char, text)[:size])
        except BaseException as error:
            errors.append(error)
            return RAISED
        return OK if append(spans, cast(Text, found), len(found)) else NO_MEMORY


@cython.final
@cython.cclass
class TableMatcher(Matcher):
    """Runs an `engine.patterns.automaton.Automaton`, in time linear in the text."""

    tables: Tables
    owned: object

    def __init__(self, classes: list[CharSet], moves: list[list[int]], accepts: list[int]) -> None:
        width: u32 = len(classes) + 2
        tabled: bytearray = bytearray(TABLED_CHARS)
        later = sorted(_paint_classes(classes, tabled))
        starts: bytes = array("I", [start for start, _ in later]).tobytes()
        symbols: bytes = bytes([symbol for _, symbol in later])
        targets: bytes = array("I", [state * width for row in moves for state in row]).tobytes()
        flags: bytes = bytes([row >> symbol & 1 for row in accepts for symbol in range(width)])
        self.owned = (tabled, starts, symbols, targets, flags)
        self.tables.classes = tabled
        self.tables.later_starts = cast(U32s, cast(Text, starts))
        self.tables.later_classes = symbols
        self.tables.later_count = len(later)
        self.tables.moves = cast(U32s, cast(Text, targets))
        self.tables.accepts = flags
        self.tables.width = width
        self.tables.states = len(moves)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_all(
        self, text: Text, size: size_t, at_end: bint, spans: BufferRef, run: StepRunRef
    ) -> Status:
        tables: TablesRef = address(self.tables)
        visited: U8s = cython.NULL
        overrun: size_t = 0  # How far a scan has run in vain.
        last_end: size_t = NO_MATCH if size else 0
        start: size_t = 0
        scan = cython.declare(Scan)
        # Nothing starts at the very end after a match: it would be empty, and touch that match.
        while start < size + (last_end != size):
            scan.at, scan.state, scan.end = start, tables.width, NO_MATCH
            if rarely(start < overrun):
                scan = _advance_once(tables, text, size, scan, visited)
            else:
                _advance(tables, text, min(start + LONG_SCAN, size), address(scan))
                if rarely(scan.state != 0 and scan.at < size):
                    scan = _advance_far(tables, text, size, scan)
            if tables.accepts[scan.state + tables.width - 1 - at_end]:
                scan.end = size
            if scan.end != NO_MATCH and scan.end != last_end:
                if not reserve(spans, 8):
                    free(visited)
                    return NO_MEMORY
                push32(spans, start)
                push32(spans, scan.end)
                last_end = scan.end
            if scan.end != NO_MATCH and scan.end > start:
                start = scan.end
            else:
                start = _next_start(tables, text, size, start + char_size(text[start]))
            if rarely(scan.at > start + FREE_OVERRUN):
                overrun = max(overrun, scan.at)
                if not visited:
                    visited = cast(U8s, calloc(size + _stride(tables), 1))
                    if not visited:
                        return NO_MEMORY
        if rarely(visited != cython.NULL):
            free(visited)
        return OK


@cython.cfunc
def _paint_classes(classes: list[CharSet], tabled: U8s) -> list[tuple[int, int]]:
    """Return the start and the class of each run that reaches past the table."""
    later = []
    members: CharSet
    i: size_t
    for symbol, members in enumerate(classes):
        for i in range(0, members.edge_count, 2):
            first: u32 = min(members.edges[i], TABLED_CHARS)
            memset(tabled + first, symbol, min(members.edges[i + 1], TABLED_CHARS) - first)
            if members.edges[i + 1] > TABLED_CHARS:
                later.append((members.edges[i], symbol))
    return later


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _class_of(tables: TablesRef, code: u32) -> size_t:
    if code < TABLED_CHARS:
        return tables.classes[code]
    low: size_t = 0
    high: size_t = tables.later_count
    while high - low > 1:
        middle: size_t = (low + high) // 2
        if tables.later_starts[middle] <= code:
            low = middle
        else:
            high = middle
    return tables.later_classes[low]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read_class(tables: TablesRef, text: Text, at: Cursor) -> size_t:
    """Each size has its own branch, so that the next read need not wait for this one."""
    character: Text = text + at[0]
    if character[0] < 0x80:
        at[0] += 1
        return tables.classes[character[0]]
    if character[0] < 0xE0:
        at[0] += 2
        return tables.classes[read_char(character)]
    if character[0] < 0xF0:
        at[0] += 3
        return tables.classes[read_char(character)]
    at[0] += 4
    return _class_of(tables, read_char(character))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _next_start(tables: TablesRef, text: Text, size: size_t, at: size_t) -> size_t:
    """Pass the characters that no match can start with."""
    while at < size:
        here: size_t = at
        entry: size_t = tables.width + _read_class(tables, text, address(at))
        if tables.moves[entry] | tables.accepts[entry]:
            return here
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(tables: TablesRef, text: Text, limit: size_t, scan: ScanRef) -> cython.void:
    """Read on until the scan is dead or at `limit`."""
    at: size_t = scan.at
    state: size_t = scan.state
    end: size_t = scan.end
    while at < limit and state:
        here: size_t = at
        state += _read_class(tables, text, address(at))
        end = here if tables.accepts[state] else end
        state = tables.moves[state]
    scan.at, scan.state, scan.end = at, state, end


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _advance_far(tables: TablesRef, text: Text, size: size_t, scan: Scan) -> Scan:
    """Like `_advance`. Text that brings a scan back to its state does so each time it repeats."""
    while scan.state and scan.at < size:
        before: Scan = scan
        _advance(tables, text, min(scan.at + PERIOD, size), address(scan))
        if scan.state == before.state and scan.at == before.at + PERIOD:
            skipped: size_t = past_repeats(text, scan.at, size) - scan.at
            scan.at += skipped
            scan.end += skipped if scan.end != before.end else 0
        _advance(tables, text, min(scan.at + LONG_SCAN, size), address(scan))
    return scan


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _stride(tables: TablesRef) -> size_t:
    """A power of two: so many bytes have a bit for each state."""
    return cast(size_t, 2) << highest_bit(tables.states // 8 | 2)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _advance_once(tables: TablesRef, text: Text, size: size_t, scan: Scan, visited: U8s) -> Scan:
    """Like `_advance`, but give up on meeting an earlier scan, which keeps the search linear.

    That scan's match ended before this one began, so from where they meet nothing accepts.
    """
    stride: size_t = _stride(tables)
    while scan.state and scan.at < size:
        checkpoint: size_t = (scan.at | (stride - 1)) + 1
        _advance(tables, text, min(checkpoint, size), address(scan))
        if scan.at < size:
            number: u32 = cast(u32, scan.state) // tables.width
            if visited[checkpoint + number // 8] >> number % 8 & 1:
                scan.state = 0
            visited[checkpoint + number // 8] |= 1 << number % 8
    return scan
