"""What a call of a tokenizer of transformers asks for, read by transformers' rules.

A call with anything unusual, or that transformers would refuse or warn of, gives no request.
"""

from typing import Any

import cython
from cython import cast
from cython.cimports.tokenloom.kernels.calls.transformers.request import (
    TO_LENGTH,
    TO_LONGEST,
    UNKNOWN_PADDING,
    UNPADDED,
    Padding,
)
from cython.cimports.tokenloom.kernels.calls.transformers.state import State
from cython.cimports.tokenloom.kernels.inputs.layout import ATTENTION, OFFSETS, SPECIALS, TYPES

# transformers takes a `model_max_length` over this to be unset.
_UNSET = cython.declare(object, int(1e20))
_MOST: Any = cython.declare(object, (1 << 31) - 1)


@cython.final
@cython.no_gc
@cython.cclass
class Request:
    def run_on_backend(self) -> list[Any]:
        """The `tokenizers.Encoding` of each row."""
        cutting = padding = None
        if self.strategy is not None:
            cutting = {
                "max_length": self.max_length,
                "stride": self.stride,
                "strategy": self.strategy,
                "direction": self.cut_side,
            }
        if self.padding:
            padding = {
                "length": self.shape.least_width or None,
                "direction": "left" if self.shape.pads_left else "right",
                "pad_id": self.shape.pad_id,
                "pad_token": self.pad_token,
                "pad_type_id": self.shape.pad_type,
                "pad_to_multiple_of": self.shape.multiple,
            }
        inputs = self.texts if self.pairs is None else list(zip(self.texts, self.pairs))  # noqa: B905
        compiled: Any = self.state
        found = compiled.encodings(inputs, self.with_template, cutting, padding, self.in_words)
        return (
            [r for first in found for r in (first, *first.overflowing)] if self.overflow else found
        )

    @cython.cfunc
    def plan_options(self) -> tuple:  # type: ignore[type-arg]
        """A plan is only asked for the cutting: `shape` has the rest."""
        return (
            self.pairs is not None, None if self.strategy is None else self.max_length,
            self.strategy or "longest_first", self.cut_side or "right", "longest", "right", None,
            None, self.overflow, self.stride, False, False, self.with_template,
        )  # fmt: skip


@cython.cfunc
def read_request(
    tokenizer: Any,
    state: State,
    text: Any,
    pair: Any,
    options: dict,  # type: ignore[type-arg]
    resolved: cython.bint,
) -> Request:
    asked: Request = Request.__new__(Request)
    asked.state, asked.stride, asked.verbose, asked.shape.multiple = state, 0, True, 1
    with_template: Any = True
    in_words = padding = False
    truncation = multiple = side = types = attention = splits = None
    for name, value in options.items():
        if name == "return_tensors":
            asked.tensors = value
        elif name == ("padding_strategy" if resolved else "padding"):
            padding = value
        elif name == ("truncation_strategy" if resolved else "truncation"):
            truncation = value
        elif name == "max_length":
            asked.max_length = value
        elif name == "add_special_tokens":
            with_template = value
        elif name == "split_special_tokens":
            splits = value
        elif name == "is_split_into_words":
            in_words = value
        elif name == "pad_to_multiple_of":
            multiple = value
        elif name == "padding_side":
            side = value
        elif name == "return_token_type_ids":
            types = value
        elif name == "return_attention_mask":
            attention = value
        elif not _read_option(asked, name, value):
            return None
    if type(with_template) is not bool or type(in_words) is not bool:
        return None
    asked.with_template, asked.in_words = with_template, in_words
    if types is None or attention is None:
        usual = tokenizer.model_input_names
        types = "token_type_ids" in usual if types is None else types
        attention = "attention_mask" in usual if attention is None else attention
    asked.shape.extras |= (TYPES if types else 0) | (ATTENTION if attention else 0)
    asked.padding = _padding_of(padding)
    is_plain: cython.bint = (
        (state.gives_offsets or not asked.shape.extras & OFFSETS)
        and _read_inputs(asked, text, pair)
        and _keeps_specials(asked, tokenizer.split_special_tokens if splits is None else splits)
        and _read_strategy(asked, truncation)
        and (resolved or _resolve(asked, tokenizer, padding, truncation, multiple))
        and _read_cutting(asked, tokenizer)
        and (not asked.padding or _read_padding(asked, tokenizer, multiple, side))
    )
    asked.is_flat = asked.alone and asked.tensors is None and not asked.overflow
    return asked if is_plain else None


@cython.cfunc
def _read_option(asked: Request, name: Any, value: Any) -> cython.bint:
    if name == "return_offsets_mapping":
        asked.shape.extras |= OFFSETS if value else 0
    elif name == "return_special_tokens_mask":
        asked.shape.extras |= SPECIALS if value else 0
    elif name == "return_overflowing_tokens":
        asked.overflow = value
    elif name == "return_length":
        asked.with_length = value
    elif name == "stride":
        asked.stride = value
    elif name == "verbose":
        asked.verbose = value
    else:
        return name == "sanitize_control_tokens" and not value
    return True


@cython.cfunc
def _read_inputs(asked: Request, text: Any, pair: Any) -> cython.bint:
    """Lists are copied, since the caller may change them before the result is read."""
    if asked.in_words:
        asked.alone = type(text) is list and len(text) > 0 and isinstance(text[0], str)
    else:
        asked.alone = isinstance(text, str)
    if asked.alone:
        if pair is not None and not isinstance(pair, list if asked.in_words else str):
            return False
        asked.texts, asked.pairs = [text], [pair] if pair else None
    elif not isinstance(text, (list, tuple)) or not text:
        return False
    elif pair is not None:
        if not isinstance(pair, (list, tuple)) or len(pair) != len(text):
            return False
        asked.texts, asked.pairs = list(text), list(pair)
    elif not asked.in_words and _are_pairs(text):
        asked.texts, asked.pairs = [row[0] for row in text], [row[1] for row in text]
    else:
        asked.texts = list(text)
    if asked.in_words:
        return _copy_words(asked.texts) and (asked.pairs is None or _copy_words(asked.pairs))
    return _are_texts(asked.texts) and (asked.pairs is None or _are_texts(asked.pairs))


@cython.cfunc
def _are_pairs(rows: Any) -> cython.bint:
    for row in rows:  # noqa: SIM110
        if not (type(row) is list or type(row) is tuple) or len(row) != 2:
            return False
    return True


@cython.cfunc
def _are_texts(texts: list[Any]) -> cython.bint:
    """Whether tokenizers takes them all: it refuses bytes and lone surrogates."""
    try:
        for text in texts:
            if type(text) is not str or not cast(str, text).isascii():
                str.encode(text)
    except (TypeError, UnicodeError):
        return False
    return True


@cython.cfunc
def _copy_words(rows: list[Any]) -> cython.bint:
    for i, words in enumerate(rows):
        if type(words) is not list or not _are_texts(words):
            return False
        rows[i] = words.copy()
    return True


@cython.cfunc
def _keeps_specials(asked: Request, splits: Any) -> cython.bint:
    """Whether `split_special_tokens` changes nothing."""
    if splits is not True or asked.in_words:
        return splits is False
    find = cast(object, asked.state).find_special
    for text in asked.texts if asked.pairs is None else asked.texts + asked.pairs:
        if find(text):
            return False
    return True


@cython.cfunc
@cython.exceptval(check=True)
def _padding_of(padding: Any) -> Padding:
    if type(padding) is bool:
        return TO_LONGEST if padding else UNPADDED
    if not isinstance(padding, str):  # which transformers' enums are
        return UNKNOWN_PADDING
    if padding == "do_not_pad":
        return UNPADDED
    if padding == "longest":
        return TO_LONGEST
    return TO_LENGTH if padding == "max_length" else UNKNOWN_PADDING


@cython.cfunc
def _read_strategy(asked: Request, truncation: Any) -> cython.bint:
    if truncation is None or type(truncation) is bool:
        asked.strategy = "longest_first" if truncation else None
        return True
    if not isinstance(truncation, str):
        return False
    for strategy in ("longest_first", "only_first", "only_second"):
        if truncation == strategy:
            asked.strategy = strategy
    return asked.strategy is not None or truncation == "do_not_truncate"


@cython.cfunc
def _resolve(
    asked: Request, tokenizer: Any, padding: Any, truncation: Any, multiple: Any
) -> cython.bint:
    """Fill in what `__call__` does before `_encode_plus`."""
    if asked.max_length is not None:
        if padding is False and truncation is None:
            asked.strategy = "longest_first"
        if padding is True and asked.strategy is None:
            return False
    elif asked.strategy is not None or asked.padding == TO_LENGTH:
        if (most := tokenizer.model_max_length) <= _UNSET:
            asked.max_length = most
        else:
            asked.strategy = None
            asked.padding = UNPADDED if asked.padding == TO_LENGTH else asked.padding
    if asked.strategy is None or not asked.padding or multiple is None:
        return True
    return (
        _is_size(multiple, 1) and _is_size(asked.max_length, 1) and not asked.max_length % multiple
    )


@cython.cfunc
def _read_cutting(asked: Request, tokenizer: Any) -> cython.bint:
    if asked.strategy is None:
        asked.stride = 0
        return not asked.overflow
    side = tokenizer.truncation_side
    asked.cut_side = "right" if side == "right" else "left" if side == "left" else None
    if asked.overflow and asked.state.retypes_texts and asked.shape.extras & TYPES:
        return False
    # The plan refuses a stride that it has no use for, which tokenizers may refuse too.
    is_roomy: cython.bint = _is_size(asked.max_length, asked.state.most_template_tokens + 1)
    return is_roomy and asked.cut_side is not None and type(asked.stride) is int


@cython.cfunc
def _read_padding(asked: Request, tokenizer: Any, multiple: Any, side: Any) -> cython.bint:
    length = asked.max_length if asked.padding == TO_LENGTH else None
    side = tokenizer.padding_side if side is None else side
    if asked.padding == UNKNOWN_PADDING or not (side == "right" or side == "left"):
        return False
    if not (length is None or _is_size(length, 1)) or not (
        multiple is None or _is_size(multiple, 1)
    ):
        return False
    token = pad_id = None
    # The two attributes are worked out in `__getattr__`, and take as long as encoding a sentence.
    if tokenizer._stock_lookups and (held := tokenizer._special_tokens_map.get("pad_token")):
        pad_id = asked.state.names.find(token := str(held))
    if pad_id is None:
        token, pad_id = tokenizer.pad_token, tokenizer.pad_token_id
    pad_type = tokenizer.pad_token_type_id
    if type(token) is not str or not _is_size(pad_id, 0) or not _is_size(pad_type, 0):
        return False
    asked.pad_token, asked.shape.pad_id, asked.shape.pad_type = token, pad_id, pad_type
    asked.shape.least_width, asked.shape.multiple = length or 0, multiple or 1
    asked.shape.pads_left = side == "left"
    return True


@cython.cfunc
def _is_size(value: Any, least: Any) -> cython.bint:
    return type(value) is int and least <= value <= _MOST
