# cython: infer_types=True
"""Lays encoded texts out as a model's rows: truncation, overflow, the template and padding."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import Buffer, Span, Text, U16s, U32s, append, release
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT
from cython.cimports.tokenloom.kernels.inputs.columns import (
    Column,
    I64s,
    i64,
    length_of,
)
from cython.cimports.tokenloom.kernels.inputs.layout import (
    TEMPLATE_TOKEN,
    ArrayRef,
    Cells,
    CellsRef,
    Item,
    Items,
    Row,
    RowRef,
    Two,
)
from cython.cimports.tokenloom.kernels.inputs.walker import TokenRef, trimmed

from tokenloom.definition import Slot
from tokenloom.errors import ArgumentError

_empty, _INT64 = np.empty, np.dtype(np.int64)


@cython.final
@cython.cclass
class Plan:
    """Options that `tokenloom.inputs` has checked.

    `room` is how many of the texts' own tokens fit in a row, and `only` is the text that may be
    cut, or -1 for both. `types`, `specials` and `offsets` each ask for an array.
    """

    def __init__(
        self,
        slots: Sequence[Slot],
        *,
        types: bool,
        specials: bool,
        offsets: bool,
        keeps_prefix_space: bool,
        room: size_t,
        only: cython.int,
        from_end: bool,
        overflow: bool,
        stride: size_t,
        least_width: size_t,
        multiple: size_t,
        pad_id: int | None,
        pads_left: bool,
    ) -> None:
        numbers: list[int] = []
        for slot in slots:
            if isinstance(slot.content, str):
                numbers += (slot.content == "B", 0, slot.type_id)
            else:
                numbers += (TEMPLATE_TOKEN, slot.content, slot.type_id)
        self.storage = array("q", numbers).tobytes()
        self.items, self.item_count = cast(Items, cast(Text, self.storage)), len(slots)
        self.leading_text = [text for text in numbers[::3] if text != TEMPLATE_TOKEN][:1] == [1]
        self.types, self.specials, self.offsets = types, specials, offsets
        self.keeps_prefix_space, self.pads_left = keeps_prefix_space, pads_left
        self.room, self.only, self.from_end = room, only, from_end
        self.overflow, self.stride = overflow, stride
        self.least_width, self.multiple = least_width, multiple
        self.pad_id = -1 if pad_id is None else pad_id


@cython.cfunc
def lay_out(plan: Plan, first: Column, second: Column) -> dict[str, Any]:
    layout: Layout = Layout.__new__(Layout)
    layout.plan, layout.first, layout.second = plan, first, second
    layout.add_rows()
    return layout.arrays()


@cython.final
@cython.no_gc
@cython.cclass
class Layout:
    """The rows for some texts, by the rules of tokenizers."""

    plan: Plan
    first: Column
    second: Column
    rows: Buffer
    count: size_t
    shortest: size_t
    longest: size_t

    @cython.cfunc
    def add_rows(self) -> cython.int:
        if self.second is not None and self.second.count != self.first.count:
            raise ArgumentError(
                f"there are {self.first.count:,} texts but {self.second.count:,} pairs"
            )
        self.shortest = NO_LIMIT
        row = cython.declare(Row)
        sample: size_t
        for sample in range(self.first.count):
            row.sample = sample
            row.sizes[0], row.sizes[1] = (
                length_of(self.first, sample),
                length_of(self.second, sample),
            )
            if not _fit(row.sizes, self.plan.room, self.plan.only):
                raise ArgumentError(
                    f"text {sample}: nothing would be left of the only text that may be cut. "
                    'Raise max_length, or use truncation="longest_first"'
                )
            if self.plan.overflow:
                self.add_overflowing(row)
            else:
                self.add(row, 0, 0)
        return 0

    def __dealloc__(self) -> None:
        release(address(self.rows))

    @cython.cfunc
    def add_overflowing(self, row: Row) -> cython.int:
        """Every window of one text with every window of the other, in tokenizers' order."""
        counts = cython.declare(Two)
        for side in range(2):
            length: size_t = length_of(self.second if side else self.first, row.sample)
            counts[side] = 1
            if length > row.sizes[side]:
                if self.plan.stride >= row.sizes[side]:
                    raise ArgumentError(
                        f"text {row.sample}: stride={self.plan.stride} is not under its window of "
                        f"{row.sizes[side]} tokens. Lower stride, or raise max_length"
                    )
                counts[side] += (length - self.plan.stride - 1) // (
                    row.sizes[side] - self.plan.stride
                )
        outer: size_t = self.plan.leading_text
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
        row.windows[0], row.windows[1] = first_window, second_window
        for side in range(2):
            length: size_t = length_of(self.second if side else self.first, row.sample)
            skipped: size_t = row.windows[side] * (row.sizes[side] - self.plan.stride)
            row.sizes[side] = min(row.sizes[side], length - skipped)
            row.starts[side] = length - skipped - row.sizes[side] if self.plan.from_end else skipped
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
        for i in range(self.plan.item_count):
            text: i64 = self.plan.items[i].text
            size += 1 if text == TEMPLATE_TOKEN else row.sizes[text]
        return size

    @cython.cfunc
    def arrays(self) -> dict[str, Any]:
        width: size_t = max(self.longest, self.plan.least_width)
        width += (self.plan.multiple - width % self.plan.multiple) % self.plan.multiple
        if self.shortest < width and self.plan.pad_id < 0:
            raise ArgumentError(
                "the rows need padding, but this vocabulary has no pad token. Pass pad_id: the "
                "attention mask hides it, so any id will do, such as that of the end of text"
            )
        shape: object = (self.count, width)
        arrays: dict[str, Any] = {}
        cells: Cells = Cells(cython.NULL, cython.NULL, cython.NULL, cython.NULL, cython.NULL)
        cells.ids = _add_array(arrays, "input_ids", shape)
        if self.plan.types:
            cells.types = _add_array(arrays, "token_type_ids", shape)
        cells.attention = _add_array(arrays, "attention_mask", shape)
        if self.plan.specials:
            cells.specials = _add_array(arrays, "special_tokens_mask", shape)
        if self.plan.offsets:
            cells.offsets = _add_array(arrays, "offset_mapping", (self.count, width, 2))
        if self.count * width < 1 << 13:
            self.put_rows(address(cells), width)
        else:
            with cython.nogil:
                self.put_rows(address(cells), width)
        if self.plan.overflow:
            samples = [cast(RowRef, self.rows.data)[i].sample for i in range(self.count)]
            arrays["overflow_to_sample_mapping"] = np.array(samples, _INT64)
        return arrays

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def put_rows(self, cells: CellsRef, width: size_t) -> cython.void:
        padding: Item = Item(TEMPLATE_TOKEN, self.plan.pad_id, 0)
        for i in range(self.count):
            row: RowRef = cast(RowRef, self.rows.data) + i
            missing: size_t = width - self.size_of(row)
            _put_fixed(cells, padding, missing if self.plan.pads_left else 0, False)
            for j in range(self.plan.item_count):
                item: Item = self.plan.items[j]
                if item.text == TEMPLATE_TOKEN:
                    _put_fixed(cells, item, 1, True)
                elif item.text:
                    self.put_text(cells, self.second, row, item)
                else:
                    self.put_text(cells, self.first, row, item)
            _put_fixed(cells, padding, 0 if self.plan.pads_left else missing, False)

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
                        cast(TokenRef, data) + i, i == 0, self.plan.keeps_prefix_space
                    )
                    cells.offsets[0], cells.offsets[1] = span.start, span.end
                    cells.offsets += 2
        cells.ids += count
        cells.attention = _repeat(cells.attention, 1, count)
        # tokenizers gives the template's type only to a text's first window.
        type_id: i64 = item.text if row.windows[item.text] else item.type_id
        cells.types = _repeat(cells.types, type_id, count)
        cells.specials = _repeat(cells.specials, 0, count)


@cython.cfunc
@cython.exceptval(check=False)
def _fit(sizes: cython.p_size_t, room: size_t, only: cython.int) -> cython.bint:
    """Lower the two sizes until they fit. `only` is the one that may be cut, or -1 for both."""
    if sizes[0] + sizes[1] <= room:
        return True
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
def _add_array(arrays: dict[str, Any], key: str, shape: Any) -> I64s:
    arrays[key] = made = _empty(shape, _INT64)
    return cast(ArrayRef, made).data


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
