"""The methods of an accelerated tokenizer in whose time a Python frame would show.

`self._stock` is transformers' class, which gets every call that is not answered here.
"""

from typing import Any

import cython
import numpy as np
from cython import address, cast
from cython.cimports.tokenloom.kernels.base import Buffer, release, reserve, u32
from cython.cimports.tokenloom.kernels.calls.transformers.answers import answer
from cython.cimports.tokenloom.kernels.calls.transformers.request import (
    Request,
    read_request,
)
from cython.cimports.tokenloom.kernels.calls.transformers.state import State, state_of

from tokenloom.definition.alphabet import BYTE_BY_CODE
from tokenloom.errors import TokenloomError

_BYTE_OF = cython.declare(cython.short[512], BYTE_BY_CODE)  # type: ignore[misc, valid-type]


def __call__(self: Any, text: Any = None, text_pair: Any = None, *args: Any, **options: Any) -> Any:
    result = None if args else _encode(self, text, text_pair, options, False)
    if result is None:
        return self._stock.__call__(self, text, text_pair, *args, **options)
    return result


def encode(self: Any, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
    ids = None if args else _encode(self, text, text_pair, options, True)
    return self._stock.encode(self, text, text_pair, *args, **options) if ids is None else ids


def encode_plus(self: Any, state: State, text: Any, text_pair: Any, options: dict[str, Any]) -> Any:
    """The result of `_encode_plus`, or None to hand the call back."""
    asked: Request = read_request(self, state, text, text_pair, options, True)
    return None if asked is None else answer(self, asked, False)


def tokenize(
    self: Any, text: Any, pair: Any = None, add_special_tokens: Any = False, **options: Any
) -> Any:
    state: State = state_of(self)
    if state is not None and type(text) is str and pair is None and not options:
        ids = _encode(self, text, None, {"add_special_tokens": add_special_tokens}, True)
        if ids is not None and _has_none(ids, state.spelled):
            return state.names.rename(ids)
    return self._stock.tokenize(self, text, pair, add_special_tokens, **options)


def convert_ids_to_tokens(self: Any, ids: Any, skip_special_tokens: Any = False) -> Any:
    state: State = state_of(self)
    try:
        if state is not None and type(ids) is int and not (state.renamed and ids in state.renamed):
            return state.names.name_checked(ids)
        if state is not None and (listed := _listed(ids)) is not None:
            if skip_special_tokens:
                skipped: set[int] = set(self.all_special_ids)
                listed = [token for token in listed if token not in skipped]
            if _has_none(listed, state.renamed):
                return state.names.rename(listed)
    except (TypeError, TokenloomError):
        pass
    return self._stock.convert_ids_to_tokens(self, ids, skip_special_tokens)


def convert_tokens_to_ids(self: Any, tokens: Any) -> Any:
    state: State = state_of(self)
    ids = None
    if state is not None and self._stock_lookups:
        if type(tokens) is str:
            ids = state.names.find(tokens)
        elif type(tokens) is list:
            ids = state.names.find_all(tokens)
    return self._stock.convert_tokens_to_ids(self, tokens) if ids is None else ids


def convert_tokens_to_string(self: Any, tokens: Any) -> Any:
    state: State = state_of(self)
    text = None
    if state is not None and type(tokens) is list:
        if state.joins_bytes:
            text = _join_bytes(tokens)
        elif (ids := state.names.find_all(tokens)) and _has_none(ids, state.renamed):
            text = cast(object, state).decode(ids, False)
    return self._stock.convert_tokens_to_string(self, tokens) if text is None else text


@cython.cfunc
def _encode(self: Any, text: Any, pair: Any, options: dict[str, Any], only_ids: cython.bint) -> Any:
    state: State = state_of(self)
    if state is None or not self._stock_encoding:
        return None
    asked: Request = read_request(self, state, text, pair, options, False)
    return None if asked is None else answer(self, asked, only_ids)


@cython.cfunc
def _listed(ids: Any) -> list[Any] | None:
    """A list of its own."""
    if type(ids) is list:
        return list(ids)
    return ids.tolist() if type(ids) is np.ndarray and ids.ndim == 1 else None


@cython.cfunc
def _has_none(ids: Any, of: set[int]) -> cython.bint:
    return not of or of.isdisjoint(ids)


@cython.cfunc
def _join_bytes(tokens: list[Any]) -> str | None:
    """None unless they are all in the byte alphabet."""
    out: Buffer = Buffer(cython.NULL, 0, 0)
    character: cython.Py_UCS4
    try:
        for token in tokens:
            if type(token) is not str or not reserve(address(out), len(cast(str, token))):
                return None
            for character in cast(str, token):
                byte: cython.short = _BYTE_OF[min(cast(u32, character), 511)]
                if byte < 0:
                    return None
                out.data[out.size] = byte
                out.size += 1
        return (
            cast(cython.p_char, out.data)[: out.size].decode("utf-8", "replace") if tokens else ""
        )
    finally:
        release(address(out))
