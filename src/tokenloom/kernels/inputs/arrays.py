# cython: infer_types=True
"""A layout's rows as padded int64 arrays."""

from typing import Any

import cython
import numpy as np
from cython import address, cast, size_t
from cython.cimports.cpython.buffer import PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.tokenloom.kernels.base import Span, Text, U16s, U32s
from cython.cimports.tokenloom.kernels.inputs.arrays import Cells, CellsRef
from cython.cimports.tokenloom.kernels.inputs.columns import I64s, i64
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
    rounded_up,
    row_at,
    type_of,
)
from cython.cimports.tokenloom.kernels.inputs.walker import TokenRef, trimmed

from tokenloom.errors import ArgumentError

_empty: Any = cython.declare(object, np.empty)
_INT64: Any = cython.declare(object, np.dtype(np.int64))


@cython.cfunc
def arrays_of(layout: Layout, shape: ShapeRef) -> dict:  # type: ignore[type-arg]
    width: size_t = rounded_up(max(layout.longest, shape.least_width), shape.multiple)
    if layout.shortest < width and shape.pad_id < 0:
        raise ArgumentError(
            "the rows need padding, but this vocabulary has no pad token. Pass pad_id: the "
            "attention mask hides it, so any id will do, such as that of the end of text"
        )
    size: Any = (layout.count, width)
    arrays: dict[str, Any] = {}
    cells: Cells = Cells(cython.NULL, cython.NULL, cython.NULL, cython.NULL, cython.NULL)
    cells.ids = _add_array(arrays, "input_ids", size)
    if shape.extras & TYPES:
        cells.types = _add_array(arrays, "token_type_ids", size)
    if shape.extras & ATTENTION:
        cells.attention = _add_array(arrays, "attention_mask", size)
    if shape.extras & SPECIALS:
        cells.specials = _add_array(arrays, "special_tokens_mask", size)
    if shape.extras & OFFSETS:
        cells.offsets = _add_array(arrays, "offset_mapping", (layout.count, width, 2))
    if layout.count * width < 1 << 13:
        _put_rows(layout, shape, address(cells), width)
    else:
        with cython.nogil:
            _put_rows(layout, shape, address(cells), width)
    if layout.plan.overflow:
        arrays["overflow_to_sample_mapping"] = np.array(samples_of(layout), _INT64)
    return arrays


@cython.cfunc
def samples_of(layout: Layout) -> list:  # type: ignore[type-arg]
    return [row_at(layout, i).sample for i in range(layout.count)]


@cython.cfunc
def _add_array(arrays: dict[str, Any], key: str, size: Any) -> I64s:
    """Its cells, which stay where they are for as long as nobody else has the array."""
    arrays[key] = made = _empty(size, _INT64)
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(made, address(view), PyBUF_WRITABLE)
    cells: I64s = cast(I64s, view.buf)
    PyBuffer_Release(address(view))
    return cells


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _put_rows(layout: Layout, shape: ShapeRef, cells: CellsRef, width: size_t) -> cython.void:
    padding: Item = Item(TEMPLATE_TOKEN, shape.pad_id, shape.pad_type)
    for i in range(layout.count):
        row: RowRef = row_at(layout, i)
        missing: size_t = width - row.size
        _put_fixed(cells, padding, missing if shape.pads_left else 0, False)
        for j in range(layout.plan.item_count):
            item: Item = layout.plan.items[j]
            if item.text == TEMPLATE_TOKEN:
                _put_fixed(cells, item, 1, True)
            else:
                _put_text(layout, cells, row, item)
        _put_fixed(cells, padding, 0 if shape.pads_left else missing, False)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _put_text(layout: Layout, cells: CellsRef, row: RowRef, item: Item) -> cython.void:
    count: size_t = row.sizes[item.text]
    data: Text = items_in(layout, row, item.text)
    item_size: size_t = layout.second.item_size if item.text else layout.first.item_size
    ids: I64s = cells.ids
    i: size_t
    if item_size == 2:
        for i in range(count):
            ids[i] = cast(U16s, data)[i]
    elif item_size == 4:
        for i in range(count):
            ids[i] = cast(U32s, data)[i]
    else:
        tokens: TokenRef = cast(TokenRef, data)
        for i in range(count):
            ids[i] = tokens[i].id
            if cells.offsets:
                span: Span = trimmed(tokens + i, i == 0, layout.plan.keeps_prefix_space)
                cells.offsets[0], cells.offsets[1] = span.start, span.end
                cells.offsets += 2
    cells.ids += count
    cells.attention = _repeat(cells.attention, 1, count)
    cells.types = _repeat(cells.types, type_of(row, item), count)
    cells.specials = _repeat(cells.specials, 0, count)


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
