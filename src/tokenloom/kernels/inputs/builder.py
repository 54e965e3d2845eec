"""The front of `model_inputs`, compiled so that one short text costs little more than its ids."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.tokenloom.kernels.calls.small import is_small
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligner
from cython.cimports.tokenloom.kernels.inputs.columns import encode_column
from cython.cimports.tokenloom.kernels.inputs.layout import Plan, lay_out

from tokenloom.errors import ArgumentTypeError


@cython.final
@cython.cclass
class InputBuilder:
    """`make_plan` takes a tuple of options, and `make_columns` encodes any batch."""

    engine: Any
    plain: Encoder
    aligner: Aligner
    make_plan: Any
    make_columns: Any
    last_plan: Plan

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
        with cython.critical_section(self):
            plan: Plan = self.last_plan
            fits: cython.bint = plan is not None and _same_objects(plan.options, options)
        if not fits:
            try:
                plan = self.make_plan(*options)
            except TypeError as error:  # such as a list, which cannot be hashed
                raise ArgumentTypeError(str(error)) from None
            with cython.critical_section(self):
                plan.options = options
                self.last_plan = plan
        encoder: Encoder = self.plain if specials is False else self.engine.encoder(specials)
        if (
            (threads is None or threads > 0)
            and is_small(texts)
            and (pairs is None or is_small(pairs))
        ):
            aligner = self.aligner if plan.offsets else None
            first = encode_column(encoder, aligner, texts, NO_LIMIT, False)
            second = (
                None if pairs is None else encode_column(encoder, aligner, pairs, NO_LIMIT, False)
            )
        else:
            first, second = self.make_columns(plan, encoder, texts, pairs, threads)
        return lay_out(plan, first, second)


@cython.cfunc
def _same_objects(left: tuple[Any, ...], right: tuple[Any, ...]) -> cython.bint:
    i: cython.Py_ssize_t = 0
    while i < len(left) == len(right) and left[i] is right[i]:
        i += 1
    return i == len(right)
