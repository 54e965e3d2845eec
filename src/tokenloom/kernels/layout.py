# cython: infer_types=True
"""Lays encoded texts out as a model's rows: truncation, overflow, the template and padding."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.cpython.buffer import PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.tokenloom.kernels.aligner import Aligned, Aligner
from cython.cimports.tokenloom.kernels.base import Buffer, Span, Text, U16s, U32s, append, release
from cython.cimports.tokenloom.kernels.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.layout import (
    TEMPLATE_TOKEN,
    Cells,
    CellsRef,
    I64s,
    Item,
    Items,
    Row,
    RowRef,
    Two,
    i64,
)
from cython.cimports.tokenloom.kernels.walker import Token, TokenRef, trimmed

from tokenloom.definition import Slot
from tokenloom.errors import ArgumentError, ArgumentTypeError, TextError


@cython.cfunc
def _address(exporter: object, flags: cython.int, least_size: size_t) -> cython.p_void:
    """Valid for as long as the exporter lives and keeps its size."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(exporter, address(view), flags)
    data, size = view.buf, cast(size_t, view.len)
    PyBuffer_Release(address(view))
    if size < least_size:
        raise ValueError(f"a buffer has {size} bytes, and needs {least_size}")
    return data


@cython.final
@cython.cclass
class Column:
    """The tokens of many texts, end to end: bare ids of two or four bytes, or whole `Token`s."""

    held: object
    data: Text
    starts: I64s
    item_size: size_t
    count = cython.declare(size_t, visibility="readonly")

    def __init__(self, ids: memoryview, starts: memoryview) -> None:
        self.held, self.item_size, self.count = (ids, starts), ids.itemsize, len(starts) - 1
        self.starts = cast(I64s, _address(starts, 0, 8 * self.count + 8))
        self.data = cast(Text, _address(ids, 0, self.starts[self.count] * self.item_size))

    @staticmethod
    def aligned(
        aligner: Aligner,
        encoder: Encoder,
        texts: Iterable[object],
        limit: int | None,
        from_end: bool,
    ) -> Column:
        """With a limit, a long text may have only about so many of its first or last tokens."""
        out: Aligned = Aligned()
        most: size_t = NO_LIMIT if limit is None else limit
        starts = array("q", [0])
        for text in texts:
            try:
                aligner.align(encoder, text, False, most, from_end, out)
            except (ArgumentTypeError, TextError) as error:
                raise type(error)(f"text {len(starts) - 1}: {error}") from None
            starts.append(out.tokens.size // sizeof(Token))
        column: Column = Column.__new__(Column)
        column.held, column.item_size, column.count = (out, starts), sizeof(Token), len(starts) - 1
        column.data, column.starts = out.tokens.data, cast(I64s, _address(starts, 0, 8))
        return column

    def any_both_reach(self, other: Column, limit: size_t) -> bool:
        """Whether some text and its pair both have `limit` tokens or more."""
        i: size_t
        for i in range(min(self.count, other.count)):
            if min(_length(self, i), _length(other, i)) >= limit:
                return True
        return False


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _length(column: Column | None, i: size_t) -> size_t:
    return 0 if column is None else column.starts[i + 1] - column.starts[i]


@cython.final
@cython.cclass
class Frame:
    """A template's items."""

    storage: bytes
    items: Items
    count: size_t
    keeps_prefix_space: cython.bint
    tokens = cython.declare(size_t, visibility="readonly")
    leading_text: size_t

    def __init__(self, slots: Sequence[Slot], keeps_prefix_space: bool) -> None:
        numbers: list[int] = []
        texts = []
        for slot in slots:
            if isinstance(slot.content, str):
                texts.append("AB".index(slot.content))
                numbers += (texts[len(texts) - 1], 0, slot.type_id)
            else:
                numbers += (TEMPLATE_TOKEN, slot.content, slot.type_id)
        self.storage = array("q", numbers).tobytes()
        self.items, self.count = cast(Items, cast(Text, self.storage)), len(slots)
        self.tokens = len(slots) - len(texts)
        self.leading_text = texts[0] if texts else 0
        self.keeps_prefix_space = keeps_prefix_space


@cython.final
@cython.cclass
class Layout:
    """The rows for some texts, by the rules of tokenizers.

    `room` is how many of the texts' own tokens fit in a row, or None for any number.
    """

    frame: Frame
    first: Column
    second: Column
    rows: Buffer
    from_end: cython.bint
    stride: size_t
    count = cython.declare(size_t, visibility="readonly")
    shortest = cython.declare(size_t, visibility="readonly")
    longest = cython.declare(size_t, visibility="readonly")

    def __init__(
        self,
        frame: Frame,
        first: Column,
        second: Column | None,
        room: int | None,
        truncation: str,
        from_end: bool,
        overflow: bool,
        stride: size_t,
    ) -> None:
        if second is not None and second.count != first.count:
            raise ArgumentError(f"there are {first.count:,} texts but {second.count:,} pairs")
        self.frame, self.first, self.second = frame, first, cast(Column, second)
        self.from_end, self.stride, self.shortest = from_end, stride, NO_LIMIT
        most: size_t = NO_LIMIT if room is None else room
        only: cython.int = ("longest_first", "only_first", "only_second").index(truncation) - 1
        overflows: cython.bint = overflow
        row = cython.declare(Row)
        sample: size_t
        for sample in range(first.count):
            row.sample = sample
            row.sizes[0], row.sizes[1] = _length(first, sample), _length(second, sample)
            if row.sizes[0] + row.sizes[1] > most and not _fit(row.sizes, most, only):
                raise ArgumentError(
                    f"text {sample}: truncation={truncation!r} cannot make it fit, as nothing of "
                    'that text would be left. Raise max_length, or use "longest_first"'
                )
            if overflows:
                self.add_overflowing(row)
            else:
                self.add(row, 0, 0)

    def __dealloc__(self) -> None:
        release(address(self.rows))

    @cython.cfunc
    def add_overflowing(self, row: Row) -> cython.int:
        """Every window of one text with every window of the other, in tokenizers' order."""
        counts = cython.declare(Two)
        for side in range(2):
            length: size_t = _length(self.second if side else self.first, row.sample)
            counts[side] = 1
            if length > row.sizes[side]:
                if self.stride >= row.sizes[side]:
                    raise ArgumentError(
                        f"text {row.sample}: stride={self.stride} is not less than its window of "
                        f"{row.sizes[side]} tokens. Lower stride, or raise max_length"
                    )
                counts[side] += (length - self.stride - 1) // (row.sizes[side] - self.stride)
        outer: size_t = self.frame.leading_text
        self.add(row, 0, 0)
        i: size_t
        j: size_t
        for i in range(1, counts[outer] + 1):
            # The first window of the leading text comes last.
            lead: size_t = i % counts[outer]
            for j in range(lead == 0, counts[1 - outer]):
                self.add(row, j if outer else lead, lead if outer else j)
        return 0

    @cython.cfunc
    def add(self, row: Row, first_window: size_t, second_window: size_t) -> cython.int:
        """`row.sizes` are those of whole windows."""
        for side in range(2):
            length: size_t = _length(self.second if side else self.first, row.sample)
            skipped: size_t = (second_window if side else first_window) * (
                row.sizes[side] - self.stride
            )
            row.sizes[side] = min(row.sizes[side], length - skipped)
            row.starts[side] = length - skipped - row.sizes[side] if self.from_end else skipped
        if not append(address(self.rows), address(row), sizeof(Row)):
            raise MemoryError
        size: size_t = self.size_of(address(row))
        self.shortest, self.longest = min(self.shortest, size), max(self.longest, size)
        self.count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def size_of(self, row: RowRef) -> size_t:
        size: size_t = 0
        for i in range(self.frame.count):
            text: i64 = self.frame.items[i].text
            size += 1 if text == TEMPLATE_TOKEN else row.sizes[text]
        return size

    def samples(self) -> list[int]:
        """Which input each row is from."""
        return [cast(RowRef, self.rows.data)[i].sample for i in range(self.count)]

    def fill(
        self, arrays: dict[str, Any], width: size_t, pad_id: i64, pads_left: cython.bint
    ) -> None:
        """Write the rows into int64 buffers of `width` columns. Offsets need aligned columns."""
        if width < self.longest:
            raise ValueError(f"a row has {self.longest} tokens, and the arrays room for {width}")
        size: size_t = 8 * self.count * width
        cells: Cells = Cells(
            _cells(arrays["input_ids"], size),
            _cells(arrays["attention_mask"], size),
            _cells(arrays.get("token_type_ids"), size),
            _cells(arrays.get("special_tokens_mask"), size),
            _cells(arrays.get("offset_mapping"), 2 * size),
        )
        padding: Item = Item(TEMPLATE_TOKEN, pad_id, 0)
        with cython.nogil:
            for i in range(self.count):
                row: RowRef = cast(RowRef, self.rows.data) + i
                missing: size_t = width - self.size_of(row)
                _put_fixed(address(cells), padding, missing if pads_left else 0, False)
                for j in range(self.frame.count):
                    if self.frame.items[j].text == TEMPLATE_TOKEN:
                        _put_fixed(address(cells), self.frame.items[j], 1, True)
                    elif self.frame.items[j].text:
                        self.put_text(address(cells), self.second, row, self.frame.items[j])
                    else:
                        self.put_text(address(cells), self.first, row, self.frame.items[j])
                _put_fixed(address(cells), padding, 0 if pads_left else missing, False)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def put_text(self, cells: CellsRef, column: Column, row: RowRef, item: Item) -> cython.void:
        count: size_t = row.sizes[item.text]
        data: Text = (
            column.data + (column.starts[row.sample] + row.starts[item.text]) * column.item_size
        )
        ids: I64s = cells.ids
        i: size_t
        if column.item_size == 2:
            for i in range(count):
                ids[i] = cast(U16s, data)[i]
        elif column.item_size == 4:
            for i in range(count):
                ids[i] = cast(U32s, data)[i]
        else:
            for i in range(count):
                ids[i] = cast(TokenRef, data)[i].id
                if cells.offsets:
                    span: Span = trimmed(
                        cast(TokenRef, data) + i, i == 0, self.frame.keeps_prefix_space
                    )
                    cells.offsets[0], cells.offsets[1] = span.start, span.end
                    cells.offsets += 2
        cells.ids += count
        cells.attention = _repeat(cells.attention, 1, count)
        cells.types = _repeat(cells.types, item.type_id, count)
        cells.specials = _repeat(cells.specials, 0, count)


@cython.cfunc
@cython.exceptval(check=False)
def _fit(sizes: cython.p_size_t, room: size_t, only: cython.int) -> cython.bint:
    """Lower the two sizes until they fit. `only` is the one that may be cut, or -1 for both."""
    if not room:
        sizes[0] = sizes[1] = 0
    elif only >= 0:
        if sizes[1 - only] >= room:
            return False
        sizes[only] = room - sizes[1 - only]
    else:
        # The shorter keeps up to half. The longer, or the second of equals, gets the rest.
        shorter: size_t = sizes[0] > sizes[1]
        sizes[shorter] = min(sizes[shorter], room // 2)
        sizes[1 - shorter] = room - sizes[shorter]
    return True


@cython.cfunc
def _cells(exporter: object, size: size_t) -> I64s:
    return cast(I64s, cython.NULL if exporter is None else _address(exporter, PyBUF_WRITABLE, size))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _repeat(cells: I64s, value: i64, count: size_t) -> I64s:
    if not cells:
        return cells
    for i in range(count):
        cells[i] = value
    return cells + count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _put_fixed(cells: CellsRef, item: Item, count: size_t, attended: cython.bint) -> cython.void:
    """Tokens that are from no text: the template's, and padding."""
    cells.ids = _repeat(cells.ids, item.token, count)
    cells.attention = _repeat(cells.attention, attended, count)
    cells.types = _repeat(cells.types, item.type_id, count)
    cells.specials = _repeat(cells.specials, 1, count)
    cells.offsets = _repeat(cells.offsets, 0, 2 * count)
