"""The result of a request, as transformers would give it."""

import os
from typing import Any

import cython
import numpy as np
from cython import address, size_t
from cython.cimports.tokenloom.kernels.calls.small import is_small
from cython.cimports.tokenloom.kernels.calls.transformers.lists import lists_of
from cython.cimports.tokenloom.kernels.calls.transformers.request import (
    TO_LONGEST,
    Request,
    width_of,
)
from cython.cimports.tokenloom.kernels.calls.transformers.rows import lay_whole, rows_of
from cython.cimports.tokenloom.kernels.calls.transformers.state import State
from cython.cimports.tokenloom.kernels.inputs.arrays import arrays_of, samples_of
from cython.cimports.tokenloom.kernels.inputs.layout import (
    ATTENTION,
    OFFSETS,
    TYPES,
    Layout,
    Plan,
    Shape,
)

from tokenloom.errors import TokenloomError

_OFF = ("", "0", "f", "false", "n", "no", "off")
_SAMPLES = cython.declare(str, "overflow_to_sample_mapping")
_new: Any = cython.declare(object, object.__new__)


@cython.cfunc
def answer(tokenizer: Any, asked: Request, only_ids: cython.bint) -> Any:
    if only_ids:
        asked.shape.extras = 0
    try:
        data: dict[str, Any] = _one_row(asked) if _is_one_row(asked) else _any_rows(asked)
    except TokenloomError:
        return None
    rows = data["input_ids"]
    if asked.max_length is None:
        _warn_if_long(tokenizer, asked, [rows] if asked.is_flat else rows)
    if asked.with_length:
        lengths = [len(rows)] if asked.is_flat else list(map(len, rows))
        data["length"] = lengths if type(rows) is list else np.array(lengths, np.int64)
        if asked.overflow:
            data[_SAMPLES] = data.pop(_SAMPLES)
    if only_ids and asked.tensors is None:
        return rows
    result = _new(asked.state.result_type)  # its constructor takes longer than encoding a sentence
    result.data = data
    result._encodings = rows_of(asked, 1 if asked.is_flat else len(rows))
    result._n_sequences = 1 if asked.pairs is None else 2
    if type(rows) is not list and asked.tensors != "np":
        import torch

        data.update({name: torch.from_numpy(array) for name, array in data.items()})
    elif type(rows) is list and asked.tensors is not None:
        result.convert_to_tensors(asked.tensors)
    return data["input_ids"] if only_ids else result


@cython.cfunc
def _is_one_row(asked: Request) -> cython.bint:
    """Whether it is the template around the start of one text, which needs no layout."""
    if not asked.is_flat or asked.in_words or asked.pairs is not None:
        return False
    if asked.padding > TO_LONGEST or asked.shape.multiple > 1:
        return False
    if asked.strategy is not None and (asked.stride or asked.cut_side != "right"):
        return False
    known: cython.int = ATTENTION | (TYPES if asked.state.untyped else 0)
    return asked.strategy != "only_second" and not asked.shape.extras & ~known


@cython.cfunc
def _one_row(asked: Request) -> dict[str, Any]:
    state: State = asked.state
    ids: list[int]
    if asked.strategy is None:
        ids = state.encoder.to_list(asked.texts[0], asked.with_template)
    elif asked.with_template and (added := len(state.opening) + len(state.closing)):
        ids = state.encoder.to_list(asked.texts[0], False, asked.max_length - added)
        ids = state.opening + ids + state.closing
    else:
        ids = state.encoder.to_list(asked.texts[0], False, asked.max_length)
    data = {"input_ids": ids}
    if asked.shape.extras & TYPES:
        data["token_type_ids"] = [0] * len(ids)
    if asked.shape.extras & ATTENTION:
        data["attention_mask"] = [1] * len(ids)
    return data


@cython.cfunc
def _any_rows(asked: Request) -> dict[str, Any]:
    """Arrays if tensors are asked for and the rows make one. Otherwise lists."""
    layout: Layout = _lay(asked)
    width: size_t = width_of(asked, layout)
    # Padding to a length leaves longer rows as they are, and empty rows make arrays of floats.
    is_even: cython.bint = 0 < max(layout.shortest, width) >= layout.longest
    if asked.tensors is not None and is_even and asked.tensors in asked.state.array_kinds:
        shape: Shape = asked.shape
        shape.least_width, shape.multiple = width, 1
        return arrays_of(layout, address(shape))
    data: dict[str, Any] = lists_of(layout, address(asked.shape), width, asked.is_flat)
    if asked.overflow:
        data[_SAMPLES] = samples_of(layout)
    return data


@cython.cfunc
def _lay(asked: Request) -> Layout:
    state: State = asked.state
    with_offsets: cython.bint = asked.shape.extras & OFFSETS
    if asked.in_words:
        return lay_whole(asked, with_offsets)
    threads: int | None = 1
    if len(asked.texts) > 1 and not (is_small(asked.texts) and is_small(asked.pairs or [])):
        threads = 1 if os.environ.get("TOKENIZERS_PARALLELISM", "1").lower() in _OFF else None
    plan: Plan = state.inputs.plan_for(asked.plan_options())
    return state.inputs.lay(plan, state.encoder, asked.texts, asked.pairs, with_offsets, threads)


@cython.cfunc
def _warn_if_long(tokenizer: Any, asked: Request, rows: Any) -> cython.int:
    most = tokenizer.model_max_length
    for row in rows if type(rows) is list else rows[:1] if rows.shape[1] > most else ():
        if len(row) > most:
            tokenizer._eventual_warn_about_too_long_sequence(row, None, asked.verbose)
    return 0
