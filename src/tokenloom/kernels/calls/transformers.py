"""The usual calls of a tokenizer of transformers, answered without its layers of Python.

They take one text or a small batch, and a few options. For any other call, and for one
that fails, these give None. `compiled` is a `compat.transformers.compiled.Compiled`.
"""

from typing import Any

import cython
from cython.cimports.tokenloom.kernels.calls.small import is_small
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder

from tokenloom.errors import TokenloomError

# transformers takes a `model_max_length` over this to be unset.
_UNSET = int(1e20)
_LONGEST = 1 << 31
_new: Any = object.__new__


@cython.final
@cython.cclass
class Asked:
    """`cutting` and `padding` are None, or the arguments of the backend's `enable_` methods."""

    with_template: cython.bint
    cutting: dict[str, Any] | None
    padding: dict[str, Any] | None
    tensors: Any


def are_texts(texts: Any) -> bool:
    """Whether tokenizers takes them all: it refuses bytes and lone surrogates."""
    try:
        for text in texts:
            if type(text) is not str or not cython.cast(str, text).isascii():
                str.encode(text)
    except (TypeError, UnicodeError):
        return False
    return True


def as_tensors(arrays: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Numpy arrays as `return_tensors` asks, which is "np" or "pt"."""
    if kind == "np":
        return arrays
    import torch

    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def encode(tokenizer: Any, compiled: Any, text: Any, options: dict[str, Any]) -> Any:
    """What `tokenizer.encode(text, **options)` returns."""
    if type(text) is not str:
        return None
    asked: Asked = _read_call(tokenizer, compiled, [text], options)
    data = None if asked is None else _columns(tokenizer, compiled, [text], (), asked)
    if data is None:
        return None
    return data["input_ids"][0] if asked.tensors is None else data["input_ids"]


def call(tokenizer: Any, compiled: Any, text: Any, options: dict[str, Any], results: Any) -> Any:
    """What `tokenizer(text, **options)` returns."""
    alone: cython.bint = type(text) is str
    if not (alone or (is_small(text) and text)) or not compiled.untyped:
        return None
    texts: list[Any] = [text] if alone else list(text)
    asked: Asked = _read_call(tokenizer, compiled, texts, options)
    if asked is None or not (alone or asked.tensors is None or asked.padding is not None):
        return None
    data: dict[str, Any] = _columns(tokenizer, compiled, texts, tokenizer.model_input_names, asked)
    if data is None:
        return None
    width = 0 if asked.padding is None else len(data["input_ids"][0])
    if alone and asked.tensors is None:
        for name in data:
            data[name] = data[name][0]
    backend_call = (texts, asked.with_template, asked.cutting, asked.padding, False)
    return batch_encoding(results, data, compiled, backend_call, len(texts), width, 1)


@cython.ccall
def batch_encoding(
    results: Any, data: Any, compiled: Any, call: Any, count: Any, width: Any, sequences: Any
) -> Any:
    """`results` is the module `compat.transformers.results`."""
    # Their constructors take longer than encoding a sentence.
    encodings: Any = _new(results.Encodings)
    encodings._compiled, encodings._call = compiled, call
    encodings._count, encodings._width = count, width
    encodings._found = encodings._columns = None
    result: Any = _new(results.BatchEncoding)
    result.__dict__ = {
        "data": data,
        "_encodings": encodings,
        "_n_sequences": sequences,
        "tokens": encodings.tokens,
        "word_ids": encodings.word_ids,
    }
    return result


@cython.cfunc
def _read_call(tokenizer: Any, compiled: Any, texts: list[Any], options: dict[str, Any]) -> Asked:
    asked: Asked = Asked.__new__(Asked)
    with_template: Any = True
    splits_specials = tokenizer.split_special_tokens
    padding: Any = False
    truncation = max_length = None
    for name, value in options.items():
        if name == "return_tensors":
            asked.tensors = value
        elif name == "padding":
            padding = value
        elif name == "truncation":
            truncation = value
        elif name == "max_length":
            max_length = value
        elif name == "add_special_tokens":
            with_template = value
        elif name == "split_special_tokens":
            splits_specials = value
        else:
            return None
    if type(with_template) is not bool or not tokenizer._stock_encoding or not are_texts(texts):
        return None
    if not (asked.tensors is None or asked.tensors in compiled.array_kinds):
        return None
    if splits_specials is not False:
        for text in texts:
            if splits_specials is not True or compiled.find_special(text):
                return None
    asked.with_template = with_template
    if truncation is True or (truncation is None and max_length is not None and padding is False):
        max_length = tokenizer.model_max_length if max_length is None else max_length
        if not _set_cutting(asked, tokenizer, compiled, max_length, "max_length" in options):
            return None
    elif max_length is not None or not (truncation is None or truncation is False):
        return None
    return asked if padding is False or _set_padding(asked, tokenizer, compiled, padding) else None


@cython.cfunc
def _set_cutting(
    asked: Asked, tokenizer: Any, compiled: Any, max_length: Any, is_given: cython.bint
) -> cython.bint:
    if type(max_length) is not int or tokenizer.truncation_side != "right":
        return False
    if max_length > _UNSET:
        return not is_given
    asked.cutting = {
        "max_length": max_length,
        "stride": 0,
        "strategy": "longest_first",
        "direction": "right",
    }
    return compiled.most_template_tokens < max_length < _LONGEST


@cython.cfunc
def _set_padding(asked: Asked, tokenizer: Any, compiled: Any, padding: Any) -> cython.bint:
    length = None
    if type(padding) is str and padding == "max_length" and asked.cutting is not None:
        length = asked.cutting["max_length"]
    elif not (padding is True or (type(padding) is str and padding == "longest")):
        return False
    token, side = tokenizer.pad_token, tokenizer.padding_side
    if not tokenizer._stock_lookups or type(token) is not str or tokenizer.pad_token_type_id:
        return False
    asked.padding = {
        "length": length,
        "direction": side,
        "pad_id": compiled.names.find(token),
        "pad_token": token,
        "pad_type_id": 0,
        "pad_to_multiple_of": None,
    }
    return asked.padding["pad_id"] is not None


@cython.cfunc
def _columns(tokenizer: Any, compiled: Any, texts: list[Any], names: Any, asked: Asked) -> Any:
    """`input_ids`, and the types and the mask if they are among `names`."""
    data: dict[str, Any]
    try:
        if asked.tensors is None and asked.padding is None:
            data = _lists(compiled, texts, names, asked)
        else:
            data = _arrays(compiled, texts, names, asked)
    except TokenloomError:
        return None
    if data is None or asked.cutting is not None:
        return data
    most = tokenizer.model_max_length
    rows = data["input_ids"]
    for row in rows if type(rows) is list else rows[:1] if rows.shape[1] > most else ():
        if len(row) > most:
            tokenizer._eventual_warn_about_too_long_sequence(row, None, True)
    return data


@cython.cfunc
def _lists(compiled: Any, texts: list[Any], names: Any, asked: Asked) -> dict[str, Any]:
    encoder: Encoder = compiled.encoder
    rows: list[Any]
    if asked.cutting is None:
        rows = [encoder.to_list(text, asked.with_template) for text in texts]
    else:
        opening: list[int] = compiled.opening if asked.with_template else []
        closing: list[int] = compiled.closing if asked.with_template else []
        room = asked.cutting["max_length"] - len(opening) - len(closing)
        rows = [opening + encoder.to_list(text, False, room) + closing for text in texts]
    data = {"input_ids": rows}
    if "token_type_ids" in names:
        data["token_type_ids"] = [[0] * len(row) for row in rows]
    if "attention_mask" in names:
        data["attention_mask"] = [[1] * len(row) for row in rows]
    return data


@cython.cfunc
def _arrays(compiled: Any, texts: list[Any], names: Any, asked: Asked) -> dict[str, Any]:
    max_length = None if asked.cutting is None else asked.cutting["max_length"]
    padding, side, pad_id = "longest", "right", None
    if asked.padding is not None:
        padding = "longest" if asked.padding["length"] is None else "max_length"
        side, pad_id = asked.padding["direction"], asked.padding["pad_id"]
    # Those of `Tokenizer.model_inputs`, in its order.
    options = (
        False, max_length, "longest_first", "right", padding, side, None, pad_id, False, 0, False,
        False, asked.with_template,
    )  # fmt: skip
    arrays: dict[str, Any] = compiled.inputs.build(texts, None, True, 1, options)
    ids = arrays["input_ids"]
    if not ids.size:  # transformers gives such an array another type
        return None
    data = {"input_ids": ids}
    if "token_type_ids" in names:
        types = arrays.get("token_type_ids")
        data["token_type_ids"] = ids * 0 if types is None else types
    if "attention_mask" in names:
        data["attention_mask"] = arrays["attention_mask"]
    if asked.tensors is None:
        return {name: array.tolist() for name, array in data.items()}
    return as_tensors(data, asked.tensors)
