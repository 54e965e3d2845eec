"""The methods that take the place of transformers' own."""

import sys
from functools import wraps
from typing import Any

import numpy as np
from transformers import TokenizersBackend

from tokenloom.compat.transformers.compiled import Compiled
from tokenloom.compat.transformers.watching import watch_of
from tokenloom.kernels.calls.transformers import methods as compiled_methods

Stock: Any = TokenizersBackend

_CLEAN_UP = "clean_up_tokenization_spaces"


def _described(method: Any) -> Any:
    """Give it the help and the signature of transformers'. Its name stays, which pickle needs."""
    return wraps(getattr(Stock, method.__name__), ("__doc__",))(method)


class Accelerated(Stock):  # type: ignore[misc]
    """Encoding ends in `_encode_plus`, and decoding in `_decode`.

    On the way there transformers spends more on its arguments than tokenloom does on a sentence,
    so the public methods take a short cut for the usual calls.
    """

    _stock_layout = _stock_encoding = _stock_decoding = _stock_lookups = False
    _stock = Stock

    __call__ = _described(compiled_methods.__call__)
    encode = _described(compiled_methods.encode)
    tokenize = _described(compiled_methods.tokenize)
    convert_ids_to_tokens = _described(compiled_methods.convert_ids_to_tokens)
    convert_tokens_to_ids = _described(compiled_methods.convert_tokens_to_ids)
    convert_tokens_to_string = _described(compiled_methods.convert_tokens_to_string)

    @wraps(Stock._encode_plus)
    def _encode_plus(self, text: Any, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        result = None
        if self._stock_layout and not args:
            backend = self._tokenizer
            compiled = _ready(backend) or watch_of(backend).find(backend, _size([text, text_pair]))
            result = compiled and compiled_methods.encode_plus(
                self, compiled, text, text_pair, options
            )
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


def _ready(backend: Any) -> Compiled | None:
    try:
        compiled: Compiled | None = backend._tokenloom.current
    except AttributeError:
        return None
    return compiled


def _size(inputs: Any, depth: int = 4) -> int:
    """The number of characters in a text, or in lists of texts, pairs or words."""
    if depth and isinstance(inputs, list | tuple):
        return sum(_size(item, depth - 1) for item in inputs)
    return len(inputs) if isinstance(inputs, str) else 0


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
    if not (compiled := _ready(backend) or watch_of(backend).find(backend, len(ids))):
        return None
    if (text := compiled.decode(ids, skip)) is None:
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
