"""The front of `model_inputs`, compiled so that one short text costs little more than its ids."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.tokenloom.kernels.calls.small import is_small, is_thread_count
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligner
from cython.cimports.tokenloom.kernels.inputs.arrays import arrays_of
from cython.cimports.tokenloom.kernels.inputs.columns import encode_column
from cython.cimports.tokenloom.kernels.inputs.layout import OFFSETS, Layout, Plan, lay_out

from tokenloom.errors import ArgumentTypeError


@cython.final
@cython.cclass
class InputBuilder:
    """`make_plan` takes a tuple of options, and `make_columns` encodes any batch."""

    def __init__(
        self,
        engine: Any,
        aligner: Aligner,
        make_plan: Callable[..., Plan],
        make_columns: Callable[..., Any],
    ) -> None:
        self.engine, self.plain, self.aligner = engine, engine.encoder(False), aligner
        self.make_plan, self.make_columns = make_plan, make_columns

    def build(
        self, texts: Any, pairs: Any, specials: object, threads: Any, options: tuple[Any, ...]
    ) -> dict[str, Any]:
        """`options[0]` says whether there are pairs."""
        plan: Plan = self.plan_for(options)
        encoder: Encoder = self.plain if specials is False else self.engine.encoder(specials)
        layout: Layout = self.lay(plan, encoder, texts, pairs, plan.shape.extras & OFFSETS, threads)
        return arrays_of(layout, cython.address(plan.shape))

    @cython.cfunc
    def plan_for(self, options: tuple) -> Plan:  # type: ignore[type-arg]
        with cython.critical_section(self):
            plan: Plan = self.last_plan
            fits: cython.bint = plan is not None and _same_objects(plan.options, options)
        if fits:
            return plan
        try:
            plan = self.make_plan(*options)
        except TypeError as error:  # such as a list, which cannot be hashed
            raise ArgumentTypeError(str(error)) from None
        with cython.critical_section(self):
            plan.options = options
            self.last_plan = plan
        return plan

    @cython.cfunc
    def lay(
        self,
        plan: Plan,
        encoder: Encoder,
        texts: Any,
        pairs: Any,
        with_offsets: cython.bint,
        threads: Any,
    ) -> Layout:
        if is_thread_count(threads) and is_small(texts) and (pairs is None or is_small(pairs)):
            aligner = self.aligner if with_offsets else None
            first = encode_column(encoder, aligner, texts, NO_LIMIT, False)
            second = (
                None if pairs is None else encode_column(encoder, aligner, pairs, NO_LIMIT, False)
            )
        else:
            first, second = self.make_columns(plan, encoder, texts, pairs, with_offsets, threads)
        return lay_out(plan, first, second)


@cython.cfunc
def _same_objects(left: tuple[Any, ...], right: tuple[Any, ...]) -> cython.bint:
    i: cython.Py_ssize_t = 0
    while i < len(left) == len(right) and left[i] is right[i]:
        i += 1
    return i == len(right)
