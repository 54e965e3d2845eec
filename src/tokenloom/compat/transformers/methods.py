"""The methods that take the place of transformers' own."""

import sys
from functools import wraps
from typing import Any

import numpy as np
from transformers import TokenizersBackend
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils.generic import PaddingStrategy

from tokenloom.compat.transformers import results
from tokenloom.compat.transformers.calls import Call, read_texts, read_words
from tokenloom.compat.transformers.compiled import Compiled
from tokenloom.compat.transformers.watching import watch_of
from tokenloom.errors import TokenloomError
from tokenloom.kernels.calls import transformers as usual

Stock: Any = TokenizersBackend

_UNCUT, _UNPADDED = TruncationStrategy.DO_NOT_TRUNCATE, PaddingStrategy.DO_NOT_PAD
_TEMPLATE = "add_special_tokens"
_CLEAN_UP = "clean_up_tokenization_spaces"


class Accelerated(Stock):  # type: ignore[misc]
    """Encoding ends in `_encode_plus`, and decoding in `_decode`.

    On the way there transformers spends more on its arguments than tokenloom does on a sentence,
    so the public methods take a short cut for the usual calls.
    """

    _stock_layout = _stock_encoding = _stock_decoding = _stock_lookups = False

    @wraps(Stock.__call__)
    def __call__(self, text: Any = None, *args: Any, **options: Any) -> Any:
        compiled = None if args else _ready(self._tokenizer)
        result = compiled and usual.call(self, compiled, text, options, results)
        return Stock.__call__(self, text, *args, **options) if result is None else result

    @wraps(Stock.encode)
    def encode(self, text: Any, *args: Any, **options: Any) -> Any:
        compiled = None if args else _ready(self._tokenizer)
        ids = compiled and usual.encode(self, compiled, text, options)
        return Stock.encode(self, text, *args, **options) if ids is None else ids

    @wraps(Stock.tokenize)
    def tokenize(
        self, text: Any, pair: Any = None, add_special_tokens: Any = False, **options: Any
    ) -> Any:
        compiled = _ready(self._tokenizer) if pair is None and not options else None
        ids: Any = compiled and usual.encode(self, compiled, text, {_TEMPLATE: add_special_tokens})
        if compiled and ids is not None and _has_none(ids, compiled.spelled):
            return compiled.names.rename(ids)
        return Stock.tokenize(self, text, pair, add_special_tokens, **options)

    @wraps(Stock.convert_ids_to_tokens)
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: Any = False) -> Any:
        compiled = _ready(self._tokenizer)
        if compiled and type(ids) is list and skip_special_tokens is False:
            try:
                if _has_none(ids, compiled.renamed):
                    return compiled.names.rename(ids.copy())
            except (TypeError, TokenloomError):
                pass
        return Stock.convert_ids_to_tokens(self, ids, skip_special_tokens)

    @wraps(Stock.convert_tokens_to_ids)
    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        compiled = _ready(self._tokenizer) if type(tokens) is list and self._stock_lookups else None
        ids = compiled and compiled.names.find_all(tokens)
        return Stock.convert_tokens_to_ids(self, tokens) if ids is None else ids

    @wraps(Stock.convert_tokens_to_string)
    def convert_tokens_to_string(self, tokens: Any) -> Any:
        compiled = _ready(self._tokenizer) if type(tokens) is list else None
        ids = compiled and compiled.names.find_all(tokens)
        plain = compiled and ids and _has_none(ids, compiled.renamed)
        text = _text(compiled, ids, False) if compiled and plain else None
        return Stock.convert_tokens_to_string(self, tokens) if text is None else text

    @wraps(Stock._encode_plus)
    def _encode_plus(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        result = None
        if self._stock_layout and not args:
            try:  # noqa: SIM105, as `suppress` takes as long as encoding a sentence
                result = _encode(self, text, text_pair, **options)
            except TokenloomError:
                pass
        if result is None:
            return Stock._encode_plus(self, text, text_pair, *args, **options)
        return result

    @wraps(Stock.decode)
    def decode(self, token_ids: Any, skip_special_tokens: Any = False, **options: Any) -> Any:
        if self._stock_decoding:
            text = _decode(self, token_ids, skip_special_tokens, options)
            if text is not None:
                return text
            if rows := _rows(token_ids):
                return [self.decode(row, skip_special_tokens, **options) for row in rows]
        return Stock.decode(self, token_ids, skip_special_tokens, **options)

    @wraps(Stock.batch_decode)
    def batch_decode(
        self,
        sequences: Any,
        skip_special_tokens: Any = False,
        clean_up_tokenization_spaces: Any = None,
        **options: Any,
    ) -> Any:
        options[_CLEAN_UP] = clean_up_tokenization_spaces
        if self._stock_decoding and (rows := _rows(sequences)):
            return [self.decode(row, skip_special_tokens, **options) for row in rows]
        return Stock.batch_decode(self, sequences, skip_special_tokens, **options)

    @wraps(Stock._decode)
    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: Any = False,
        clean_up_tokenization_spaces: Any = None,
        **options: Any,
    ) -> Any:
        options[_CLEAN_UP] = clean_up_tokenization_spaces
        text = _decode(self, token_ids, skip_special_tokens, options)
        if text is None:
            return Stock._decode(self, token_ids, skip_special_tokens, **options)
        return text


def _has_none(ids: list[int], of: set[int]) -> bool:
    return not of or of.isdisjoint(ids)


def _ready(backend: Any) -> Compiled | None:
    try:
        compiled: Compiled | None = backend._tokenloom.current
    except AttributeError:
        return None
    return compiled


def _find(backend: Any, characters: int) -> Compiled | None:
    return _ready(backend) or watch_of(backend).find(backend, characters)


def _encode(
    tokenizer: Any,
    text: Any,
    text_pair: Any,
    *,
    add_special_tokens: Any = True,
    padding_strategy: Any = _UNPADDED,
    truncation_strategy: Any = _UNCUT,
    max_length: Any = None,
    stride: Any = 0,
    is_split_into_words: Any = False,
    pad_to_multiple_of: Any = None,
    padding_side: Any = None,
    return_tensors: Any = None,
    return_token_type_ids: Any = None,
    return_attention_mask: Any = None,
    return_overflowing_tokens: Any = False,
    return_special_tokens_mask: Any = False,
    return_offsets_mapping: Any = False,
    return_length: Any = False,
    verbose: Any = True,
    split_special_tokens: Any = None,
    sanitize_control_tokens: Any = False,
    **unknown: Any,
) -> Any:
    """The result of `_encode_plus`, or None to hand the call back."""
    if split_special_tokens is None:
        split_special_tokens = tokenizer.split_special_tokens
    if unknown or sanitize_control_tokens or split_special_tokens is not False:
        return None
    if type(add_special_tokens) is not bool or type(is_split_into_words) is not bool:
        return None
    found: Any = (read_words if is_split_into_words else read_texts)(text, text_pair)
    if found is None:
        return None
    texts, pairs = found
    backend = tokenizer._tokenizer
    if not (compiled := _ready(backend) or _find(backend, sum(map(len, texts + (pairs or []))))):
        return None
    cutting = padding = None
    if truncation_strategy != _UNCUT:
        cutting = {
            "max_length": max_length,
            "stride": stride,
            "strategy": truncation_strategy.value,
            "direction": tokenizer.truncation_side,
        }
    if padding_strategy != _UNPADDED:
        padding = {
            "length": max_length if padding_strategy == PaddingStrategy.MAX_LENGTH else None,
            "direction": tokenizer.padding_side if padding_side is None else padding_side,
            "pad_id": tokenizer.pad_token_id,
            "pad_token": tokenizer.pad_token,
            "pad_type_id": tokenizer.pad_token_type_id,
            "pad_to_multiple_of": pad_to_multiple_of,
        }
    inputs = tokenizer.model_input_names
    asked = {
        "input_ids": True,
        "token_type_ids": return_token_type_ids,
        "attention_mask": return_attention_mask,
        "special_tokens_mask": bool(return_special_tokens_mask),
        "offset_mapping": bool(return_offsets_mapping),
    }
    names = [
        name for name, wanted in asked.items() if wanted or (wanted is None and name in inputs)
    ]
    overflow = bool(return_overflowing_tokens)
    call = Call(
        compiled,
        texts,
        pairs,
        is_split_into_words,
        add_special_tokens,
        cutting,
        padding,
        overflow,
        names,
    )
    result = call.run(return_tensors, return_length)
    if result is None:
        return None
    data = result.data
    if max_length is None and (row := _first_longer(data["input_ids"], tokenizer.model_max_length)):
        tokenizer._eventual_warn_about_too_long_sequence(row[0], None, verbose)
    alone = isinstance(text[0] if is_split_into_words else text, str)
    if alone and return_tensors is None and not overflow:
        data.update({name: data[name][0] for name in names})
    return result


def _first_longer(rows: Any, most: int) -> list[Any]:
    if type(rows) is not list and rows.ndim == 2:
        return [rows[0]] if rows.shape[1] > most else []
    return [row for row in rows if len(row) > most][:1]


def _decode(tokenizer: Any, ids: Any, skip: Any, options: dict[str, Any]) -> Any:
    """The text of one row of ids, or None to hand the call back."""
    kind = type(ids)
    if kind is int:
        ids = [ids]
    elif kind is list or kind is tuple:
        if ids and type(ids[0]) is not int:
            return None
    elif kind is not np.ndarray or ids.ndim != 1 or ids.dtype.kind not in "iu":
        if not _is_array(ids) or ids.ndim > 1:
            return None
        ids = ids.tolist() if ids.ndim else [ids.item()]
    if type(skip) is not bool or (options and len(options) > (_CLEAN_UP in options)):
        return None
    backend = tokenizer._tokenizer
    if not (compiled := _ready(backend) or _find(backend, len(ids))):
        return None
    if (text := _text(compiled, ids, skip)) is None:
        return None
    clean_up = options.get(_CLEAN_UP) if options else None
    if not (tokenizer.clean_up_tokenization_spaces if clean_up is None else clean_up):
        return text
    forced = tokenizer.clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
    if forced or not compiled.is_bpe:
        return tokenizer.clean_up_tokenization(text)
    # transformers skips the clean-up for BPE, and says so the first time.
    told, compiled.told_of_clean_up = compiled.told_of_clean_up, True
    return text if told else None


def _text(compiled: Compiled, ids: Any, skip: bool) -> str | None:
    try:
        text = compiled.tokenizer.decode(ids, skip_special_tokens=skip)
    except TokenloomError:
        return None
    return None if compiled.loses_byte_runs and "\ufffd" in text else text


def _is_array(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return isinstance(value, np.ndarray | np.integer) or bool(torch and torch.is_tensor(value))


def _rows(batch: Any) -> list[Any] | None:
    """The rows of a batch, or None if it may be something else."""
    if _is_array(batch) and batch.ndim == 2:
        return list(batch) if type(batch) is np.ndarray else batch.tolist()
    return batch if type(batch) is list and all(map(_is_row, batch)) else None


def _is_row(row: Any) -> bool:
    return type(row) is list or (_is_array(row) and row.ndim == 1)
