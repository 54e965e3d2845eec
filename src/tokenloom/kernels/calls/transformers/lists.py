# cython: infer_types=True
"""A layout's rows as lists, which unlike arrays may differ in length."""

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import Buffer, Text, U16s, U32s, release, reserve
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.inputs.layout import (
    ATTENTION,
    OFFSETS,
    SPECIALS,
    TEMPLATE_TOKEN,
    TYPES,
    Item,
    Layout,
    RowRef,
    ShapeRef,
    items_in,
    row_at,
    type_of,
)
from cython.cimports.tokenloom.kernels.inputs.lists import offsets_of
from cython.cimports.tokenloom.kernels.inputs.walker import TokenRef

_NOWHERE = (0, 0)


@cython.cfunc
def lists_of(layout: Layout, shape: ShapeRef, width: size_t, is_flat: cython.bint) -> dict:  # type: ignore[type-arg]
    writer: Writer = Writer.__new__(Writer)
    writer.layout, writer.shape, writer.width = layout, shape, width
    if not reserve(address(writer.room), 4 * max(width, layout.longest)):
        raise MemoryError
    data = {"input_ids": writer.column(0, is_flat)}
    if shape.extras & TYPES:
        data["token_type_ids"] = writer.column(TYPES, is_flat)
    if shape.extras & ATTENTION:
        data["attention_mask"] = writer.column(ATTENTION, is_flat)
    if shape.extras & SPECIALS:
        data["special_tokens_mask"] = writer.column(SPECIALS, is_flat)
    if shape.extras & OFFSETS:
        data["offset_mapping"] = writer.column(OFFSETS, is_flat)
    return data


@cython.final
@cython.no_gc
@cython.cclass
class Writer:
    layout: Layout
    shape: ShapeRef
    width: size_t
    room: Buffer  # for one row's ids

    def __dealloc__(self) -> None:
        release(address(self.room))

    @cython.cfunc
    def column(self, extra: cython.int, is_flat: cython.bint) -> list[Any]:
        """`extra` is 0 for the ids."""
        if is_flat:
            return self.row(extra, row_at(self.layout, 0))
        return [self.row(extra, row_at(self.layout, i)) for i in range(self.layout.count)]

    @cython.cfunc
    def row(self, extra: cython.int, row: RowRef) -> list[Any]:
        size: size_t = max(self.width, row.size)
        at: size_t = size - row.size if self.shape.pads_left else 0
        if not extra:
            return self.ids(row, size, at)
        if extra == ATTENTION:
            if size == row.size:
                return [1] * size
            return _overlaid([0] * size, at, row.size, 1)
        filling: Any = 1 if extra == SPECIALS else self.shape.pad_type
        values: list[Any] = [_NOWHERE if extra == OFFSETS else filling] * size
        for i in range(self.layout.plan.item_count):
            item: Item = self.layout.plan.items[i]
            count: size_t = 1 if item.text == TEMPLATE_TOKEN else row.sizes[item.text]
            if extra == TYPES:
                if type_of(row, item) != self.shape.pad_type:
                    _overlaid(values, at, count, type_of(row, item))
            elif item.text != TEMPLATE_TOKEN and extra == SPECIALS:
                _overlaid(values, at, count, 0)
            elif item.text != TEMPLATE_TOKEN:
                tokens: TokenRef = cast(TokenRef, items_in(self.layout, row, item.text))
                keeps_space: cython.bint = self.layout.plan.keeps_prefix_space
                values[at : at + count] = offsets_of(tokens, count, keeps_space)
            at += count
        return values

    @cython.cfunc
    def ids(self, row: RowRef, size: size_t, at: size_t) -> list[int]:
        ids: U32s = cast(U32s, self.room.data)
        padding: U32s = ids if at else ids + row.size
        i: size_t
        for i in range(size - row.size):
            padding[i] = self.shape.pad_id
        for j in range(self.layout.plan.item_count):
            item: Item = self.layout.plan.items[j]
            if item.text == TEMPLATE_TOKEN:
                ids[at], at = item.token, at + 1
                continue
            count: size_t = row.sizes[item.text]
            data: Text = items_in(self.layout, row, item.text)
            step: size_t = (self.layout.second if item.text else self.layout.first).item_size
            if step == 2:
                for i in range(count):
                    ids[at + i] = cast(U16s, data)[i]
            else:  # a `Token` starts with its id
                for i in range(count):
                    ids[at + i] = cast(U32s, data + i * step)[0]
            at += count
        return list_of_ids(cast(Text, ids), size, 4)


@cython.cfunc
def _overlaid(values: list[Any], start: size_t, count: size_t, value: Any) -> list[Any]:
    i: size_t
    for i in range(start, start + count):
        values[i] = value
    return values
