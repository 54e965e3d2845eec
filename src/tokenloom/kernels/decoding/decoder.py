"""Copies each id's bytes from a table, and applies the rules for the two ends of a text."""

from collections.abc import Callable
from itertools import pairwise
from operator import index
from typing import Any

import cython
from cython import Py_ssize_t, address, cast, size_t
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    BufferRef,
    U8s,
    U32s,
    append,
    release,
    reserve,
    u8,
)
from cython.cimports.tokenloom.kernels.cpu import rarely
from cython.cimports.tokenloom.kernels.decoding.decoder import (
    FIRST_VISIBLE,
    LAST_PIECE,
    NO_EDGE,
    WHILE_EMPTY,
    Cursor,
    CursorRef,
)
from cython.cimports.tokenloom.kernels.decoding.ids import read_ids
from cython.cimports.tokenloom.kernels.decoding.table import (
    ENTRY_BYTES,
    Entries,
    Surfaces,
    inline_size,
    is_gap,
    is_skipped,
    surface_size,
    surface_text,
)
from cython.cimports.tokenloom.kernels.decoding.text import make_str, unfinished_size

from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError

WINDOW = cython.declare(size_t, 2048)
MOST_SPARE_BYTES = cython.declare(size_t, 1 << 18)


@cython.final
@cython.cclass
class Room:
    """Owns the buffers for the ids of a text and for its bytes."""

    def __dealloc__(self) -> None:
        release(address(self.ids))
        release(address(self.text))


@cython.final
@cython.cclass
class Decoder:
    """Runs an `engine.decoding.plans.Plan`, which it asks for on first use."""

    def __init__(self, make_plan: Callable[[], Any]) -> None:
        self.make_plan = make_plan
        self.ready_plan = None
        self.spare = Room()

    @cython.ccall
    def plan(self) -> Any:
        if self.ready_plan is None:
            plan = self.make_plan()
            tables = plan.body, plan.edge, plan.edge_rule
            strip, per_byte, finish = plan.strip, plan.per_byte, plan.finish
            with cython.critical_section(self):  # racing threads make equal plans: keep the first
                if self.ready_plan is None:
                    self.body, self.edge, self.edge_rule = tables
                    self.strip_byte, self.strip_start, self.strip_stop = strip
                    self.per_byte, self.finish = per_byte, finish
                    self.ready_plan = plan
        return self.ready_plan

    @cython.cfunc
    def decode(self, ids: object, skip: object) -> str:
        return self.decode_one(ids, skip, True)

    @cython.cfunc
    def decode_bytes(self, ids: object, skip: object) -> bytes:
        return self.decode_one(ids, skip, False)

    def decode_batch(self, rows: Any, skip: object, *, raw: cython.bint = False) -> list[Any]:
        """Decode a `Batch`, a 2-D array or any iterable of rows: to `bytes` if `raw`."""
        if hasattr(rows, "starts") and not raw:
            return self.decode_flat(rows.ids, rows.starts.tolist(), skip)
        if isinstance(rows, (str, bytes)) or not hasattr(rows, "__iter__"):
            raise ArgumentTypeError(f"expected rows of ids, not {type(rows).__name__}")
        texts: list[Any] = []
        try:
            for row in rows:
                PyErr_CheckSignals()
                texts.append(self.decode_one(row, skip, not raw))
        except (InvalidTokenError, ArgumentTypeError) as error:
            error.add_note(f"in row {len(texts)}")
            raise
        return texts

    @cython.cfunc
    def decode_one(self, ids: Any, skip: object, for_text: cython.bint) -> Any:
        cursor = cython.declare(Cursor)
        self.begin(address(cursor), skip, for_text)
        # Python code may run during a call, and decode too, so the spare room is taken away.
        with cython.critical_section(self):
            room: Room = self.spare
            self.spare = cast(Room, None)
        if room is None:
            room = Room()
        ids = read_ids(ids, self.body.count, address(room.ids))
        result = self.decode_row(cursor, room, ids, 0, room.ids.size // 4)
        if room.ids.capacity + room.text.capacity <= MOST_SPARE_BYTES:
            with cython.critical_section(self):
                self.spare = room
        return result

    @cython.cfunc
    def decode_flat(self, ids: Any, starts: Any, skip: object) -> Any:
        cursor = cython.declare(Cursor)
        self.begin(address(cursor), skip, True)
        room: Room = Room()
        ids = read_ids(ids, self.body.count, address(room.ids))
        texts: list[str] = []
        try:
            for start, stop in pairwise(starts):
                PyErr_CheckSignals()
                if not 0 <= start <= stop <= room.ids.size // 4:
                    raise ArgumentError(f"row {len(texts)} of the batch lies outside its ids")
                texts.append(self.decode_row(cursor, room, ids, start, stop - start))
        except InvalidTokenError as error:
            error.add_note(f"in row {len(texts)}")
            raise
        return texts

    @cython.cfunc
    @cython.inline
    def decode_row(self, cursor: Cursor, room: Room, ids: Any, start: size_t, count: size_t) -> Any:
        """Decode a stretch of the ids in `room`, which were read from `ids`."""
        room.text.size = 0
        first: U32s = cast(U32s, room.ids.data) + start
        read: size_t = self.write(address(cursor), first, count, address(room.text))
        if read < count:
            raise InvalidTokenError(index(ids[start + read]), read)
        return self.render(address(cursor), address(room.text), 0, self.finish)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def begin(self, cursor: CursorRef, skip: object, for_text: cython.bint) -> cython.int:
        with cython.critical_section(self):  # whoever sees the plan must see its fields too
            is_planned: cython.bint = self.ready_plan is not None
        if rarely(not is_planned):
            self.plan()
        cursor.skip = 0 if skip is False else 1 if skip is True else self.plan().skip_flags(skip)
        cursor.for_text = for_text
        cursor.at_edge = self.edge_rule != NO_EDGE and self.edge_rule != LAST_PIECE
        cursor.to_strip = self.strip_start
        cursor.last = NO_TOKEN
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def write(self, cursor: CursorRef, ids: U32s, count: size_t, out: BufferRef) -> Py_ssize_t:
        ends_runs: cython.bint = self.per_byte and cursor.for_text
        read: size_t = 0
        while cursor.at_edge and read < count:
            entry: Entries = self.edge.entries + ids[read]
            if is_gap(entry):
                return read
            _write_entry(self.edge, entry, cursor.skip, ends_runs, out)
            if not is_skipped(entry, cursor.skip):
                shown: Entries = (
                    entry if self.edge_rule == WHILE_EMPTY else self.body.entries + ids[read]
                )
                waits: cython.bint = (
                    self.edge_rule == WHILE_EMPTY or self.edge_rule == FIRST_VISIBLE
                )
                cursor.at_edge = waits and not surface_size(shown)
            read += 1
        while read < count:
            window: size_t = min(count - read, WINDOW)
            copied: size_t = _copy(self.body, ids + read, window, cursor.skip, ends_runs, out)
            read += copied
            if copied < window:
                return read
        if self.edge_rule == LAST_PIECE:
            while count and is_skipped(self.body.entries + ids[count - 1], cursor.skip):
                count -= 1
            if count:
                cursor.last = ids[count - 1]
        return read

    @cython.cfunc
    @cython.exceptval(check=False)
    def strip_front(self, cursor: CursorRef, out: BufferRef) -> size_t:
        """Where the text starts in `out`."""
        start: size_t = 0
        while start < min(out.size, cursor.to_strip) and out.data[start] == self.strip_byte:
            start += 1
        cursor.to_strip = cursor.to_strip - start if start == out.size else 0
        return start

    @cython.cfunc
    @cython.exceptval(check=False)
    def strippable_back(self, out: BufferRef, start: size_t) -> size_t:
        """How many bytes would be stripped if the text ended here."""
        count: size_t = 0
        most: size_t = min(out.size - start, self.strip_stop)
        while count < most and out.data[out.size - count - 1] == self.strip_byte:
            count += 1
        return count

    @cython.cfunc
    def render(self, cursor: CursorRef, out: BufferRef, sent: size_t, finish: Any) -> Any:
        """End the text that is in `out`, and return it but for the first `sent` bytes."""
        if not reserve(out, 0):
            raise MemoryError
        if cursor.last != NO_TOKEN:
            out.size -= surface_size(self.body.entries + cursor.last)
            _write_entry(self.edge, self.edge.entries + cursor.last, 0, False, out)
        start: size_t = sent + self.strip_front(cursor, out)
        size: size_t = out.size - start - self.strippable_back(out, start)
        if finish is None and cursor.for_text:
            return make_str(out.data + start, size, self.per_byte)
        raw: bytes = cast(cython.p_char, out.data + start)[:size]
        if finish is None:
            return raw
        return finish(raw) if cursor.for_text else finish(raw).encode()


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def _copy(
    table: Surfaces, ids: U32s, count: size_t, skip: u8, ends_runs: cython.bint, out: BufferRef
) -> Py_ssize_t:
    """Append the bytes of the ids up to the first bad one, and return how many those are."""
    entries: Entries = table.entries
    if not reserve(out, ENTRY_BYTES * count):
        raise MemoryError
    at: U8s = out.data + out.size
    i: size_t
    for i in range(count):
        entry: Entries = entries + ids[i]
        memcpy(at, entry, ENTRY_BYTES)
        if not rarely((not inline_size(entry)) | is_skipped(entry, skip)):
            at += inline_size(entry)
        else:
            out.size = at - out.data
            if is_gap(entry):
                return i
            _write_entry(table, entry, skip, ends_runs, out)
            if not reserve(out, ENTRY_BYTES * (count - i)):
                raise MemoryError
            at = out.data + out.size
    out.size = at - out.data
    return count


@cython.cfunc
@cython.exceptval(-1, check=False)
def _write_entry(
    table: Surfaces, entry: Entries, skip: u8, ends_runs: cython.bint, out: BufferRef
) -> cython.int:
    skipped: cython.bint = is_skipped(entry, skip)
    size: size_t = 0 if skipped else surface_size(entry)
    if size:
        if not append(out, surface_text(entry, address(table.arena)), size):
            raise MemoryError
    elif ends_runs and out.size and (not skipped or table.skips_end_runs):
        # No character spans a piece, even an empty one: spoil the bytes that wait for more.
        unfinished: size_t = unfinished_size(out.data, out.size)
        memset(out.data + out.size - unfinished, 0xFE, unfinished)
    return 0
