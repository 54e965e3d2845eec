# cython: infer_types=True
"""Lays encoded texts out as a model's rows: truncation, overflow and the template."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import Text, append, release
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT
from cython.cimports.tokenloom.kernels.inputs.columns import Column, i64, length_of
from cython.cimports.tokenloom.kernels.inputs.layout import (
    ATTENTION,
    OFFSETS,
    SPECIALS,
    TEMPLATE_TOKEN,
    TYPES,
    Items,
    Row,
    Shape,
    Two,
)

from tokenloom.definition import Slot
from tokenloom.errors import ArgumentError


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
        self.keeps_prefix_space = keeps_prefix_space
        self.room, self.only, self.from_end = room, only, from_end
        self.overflow, self.stride = overflow, stride
        extras = ATTENTION + TYPES * types + SPECIALS * specials + OFFSETS * offsets
        padding: i64 = -1 if pad_id is None else pad_id
        self.shape = Shape(extras, least_width, multiple, padding, 0, pads_left)


@cython.cfunc
def lay_out(plan: Plan, first: Column, second: Column) -> Layout:
    layout: Layout = Layout.__new__(Layout)
    layout.plan, layout.first, layout.second = plan, first, second
    layout.add_rows()
    return layout


@cython.final
@cython.no_gc
@cython.cclass
class Layout:
    """The rows for some texts, by the rules of tokenizers."""

    @cython.cfunc
    @cython.exceptval(-1, check=False)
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
    @cython.exceptval(-1, check=False)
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
    @cython.exceptval(-1, check=False)
    def add(self, row: Row, first_window: size_t, second_window: size_t) -> cython.int:
        """`row.sizes` are those of whole windows."""
        row.windows[0], row.windows[1] = first_window, second_window
        for side in range(2):
            length: size_t = length_of(self.second if side else self.first, row.sample)
            skipped: size_t = row.windows[side] * (row.sizes[side] - self.plan.stride)
            row.sizes[side] = min(row.sizes[side], length - skipped)
            row.starts[side] = length - skipped - row.sizes[side] if self.plan.from_end else skipped
        row.size = 0
        for i in range(self.plan.item_count):
            text: i64 = self.plan.items[i].text
            row.size += 1 if text == TEMPLATE_TOKEN else row.sizes[text]
        if not append(address(self.rows), address(row), sizeof(Row)):
            raise MemoryError
        self.shortest, self.longest = min(self.shortest, row.size), max(self.longest, row.size)
        self.count += 1
        return 0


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
