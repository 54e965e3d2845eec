# cython: infer_types=True
"""A result's `_encodings`. Few callers ask where tokens came from, so it waits until one does."""

from operator import getitem
from typing import Any

import cython
from cython import Py_ssize_t, size_t
from cython.cimports.tokenloom.kernels.calls.transformers.lists import lists_of
from cython.cimports.tokenloom.kernels.calls.transformers.request import Request, width_of
from cython.cimports.tokenloom.kernels.calls.transformers.stand_in import stand_ins
from cython.cimports.tokenloom.kernels.calls.transformers.state import State
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligner
from cython.cimports.tokenloom.kernels.inputs.columns import (
    Column,
    encode_column,
    encode_words,
    length_of,
)
from cython.cimports.tokenloom.kernels.inputs.layout import (
    ATTENTION,
    OFFSETS,
    SPECIALS,
    TYPES,
    Layout,
    Plan,
    RowRef,
    Shape,
    lay_out,
    row_at,
)


@cython.cfunc
def rows_of(asked: Request, count: Py_ssize_t) -> Any:
    rows: Rows = Rows.__new__(Rows)
    rows.source, rows.count = asked, count
    return rows


@cython.cfunc
def lay_whole(asked: Request, with_offsets: cython.bint) -> Layout:
    state: State = asked.state
    plan: Plan = state.inputs.plan_for(asked.plan_options())
    aligner: Aligner = state.inputs.aligner if with_offsets else None
    needs_all: cython.bint = plan.from_end or plan.overflow or asked.pairs is not None
    limit: size_t = NO_LIMIT if needs_all or asked.strategy is None else plan.room + 1
    second = None if asked.pairs is None else _column(asked, aligner, asked.pairs, limit)
    return lay_out(plan, _column(asked, aligner, asked.texts, limit), second)


@cython.cfunc
def _column(asked: Request, aligner: Aligner | None, texts: list[Any], limit: size_t) -> Column:
    if asked.in_words:
        return encode_words(asked.state.encoder, aligner, texts)
    return encode_column(asked.state.encoder, aligner, texts, limit, False)


@cython.final
@cython.cclass
class Rows:
    source: Request
    count: Py_ssize_t
    found: list[Any]  # stand-ins or the real things, or None until one is read

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: Any) -> Any:
        with cython.critical_section(self):
            found: Any = self.found
        if found is None:
            found = self.find()
            with cython.critical_section(self):
                self.found = found
        return getitem(found, index)  # a kernel's own indexing is unchecked

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.real(),)

    def real(self) -> list[Any]:
        """The `tokenizers.Encoding` of each row."""
        asked: Request = self.source
        layout: Layout = _lay_plainly(asked)
        if layout is None or _is_cut(layout):  # what is cut off stays in an `Encoding`
            return asked.run_on_backend()
        shape: Shape = asked.shape
        shape.extras = TYPES | ATTENTION | SPECIALS | OFFSETS
        columns = lists_of(layout, cython.address(shape), width_of(asked, layout), False)
        compiled: Any = asked.state
        return compiled.restore_encodings(columns, stand_ins(asked, layout))

    @cython.cfunc
    def find(self) -> list[Any]:
        layout: Layout = _lay_plainly(self.source)
        return self.source.run_on_backend() if layout is None else stand_ins(self.source, layout)


@cython.cfunc
def _lay_plainly(asked: Request) -> Layout | None:
    compiled: Any = asked.state
    is_plain = compiled.lays_plainly(asked.pairs is not None, asked.overflow, asked.padding != 0)
    return lay_whole(asked, True) if is_plain else None


@cython.cfunc
def _is_cut(layout: Layout) -> cython.bint:
    for i in range(layout.count):
        row: RowRef = row_at(layout, i)
        whole: size_t = length_of(layout.first, row.sample) + length_of(layout.second, row.sample)
        if row.sizes[0] + row.sizes[1] < whole:
            return True
    return False
