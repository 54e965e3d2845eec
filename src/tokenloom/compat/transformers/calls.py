"""A call of `_encode_plus`, translated into tokenloom's calls and back."""

import os
import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tokenloom.batch import encode_rows
from tokenloom.compat.transformers import results
from tokenloom.compat.transformers.compiled import Compiled
from tokenloom.errors import UnsupportedError
from tokenloom.kernels.calls.transformers import are_texts, as_tensors, batch_encoding

_SIDES = ("left", "right")
_SPAN = np.dtype([("start", np.int64), ("end", np.int64)])
_OFF = ("", "0", "f", "false", "n", "no", "off")
# Rows that need no padding are padded on the way, so few enough that it wastes little.
_GROUP = 32


def read_texts(text: Any, pair: Any) -> tuple[list[str], list[str] | None] | None:
    """The first and the second texts, or None for any input but texts and pairs of texts."""
    if isinstance(text, str):
        if pair is not None and not isinstance(pair, str):
            return None
        first, second = [text], [pair] if pair else None
    elif not isinstance(text, list | tuple) or not text:
        return None
    elif pair is not None:
        if not isinstance(pair, list | tuple) or len(pair) != len(text):
            return None
        first, second = list(text), list(pair)
    elif all(type(row) in (list, tuple) and len(row) == 2 for row in text):
        first, second = map(list, zip(*text, strict=True))
    else:
        first, second = list(text), None
    return (first, second) if are_texts(first) and are_texts(second or ()) else None


def read_words(text: Any, pair: Any) -> tuple[list[list[str]], None] | None:
    """As `read_texts`, for texts that are lists of words. Pairs of those are handed back."""
    if pair is not None or type(text) is not list or not text:
        return None
    rows = [text] if isinstance(text[0], str) else text
    if all(type(row) is list and are_texts(row) for row in rows):
        return list(map(list, rows)), None
    return None


@dataclass(slots=True)
class Call:
    """`cutting` and `padding` are the arguments of `enable_truncation` and `enable_padding`."""

    compiled: Compiled
    texts: list[Any]
    pairs: list[str] | None
    in_words: bool
    add_special_tokens: bool
    cutting: dict[str, Any] | None
    padding: dict[str, Any] | None
    overflow: bool
    names: list[str]
    """The columns to return, in order."""

    def run(self, tensors: Any, with_length: bool) -> Any:
        """The `BatchEncoding`, or None if the call is one to hand back."""
        if not self._has_plain_settings():
            return None
        if self.overflow and self.compiled.retypes_texts and "token_type_ids" in self.names:
            return None
        padding = self.padding
        several = len(self.texts) > 1 or self.overflow
        pads = padding and (several or padding["length"] or padding["pad_to_multiple_of"])
        if self.in_words and (pads or not self._is_bare()):
            return None
        data: dict[str, Any]
        if padding and pads:
            data = self._arrays(self.texts, self.pairs, padding)
            width = data["input_ids"].shape[1]
            # Padding to a length without truncation leaves longer rows as they are.
            if not width or width != (_fixed_width(padding) or width):
                return None
        else:
            data = self._bare_rows() if self._is_bare() else self._ragged_rows()
        rows = data["input_ids"]
        columns = {name: data[name] for name in self.names}
        if with_length:
            columns["length"] = list(map(len, rows))
        if self.overflow:
            columns["overflow_to_sample_mapping"] = data["overflow_to_sample_mapping"]
        # Empty rows make arrays of another shape.
        as_arrays = tensors in Compiled.array_kinds and (pads or (len(rows) == 1 and len(rows[0])))
        if as_arrays:
            arrays = {name: np.asarray(column, np.int64) for name, column in columns.items()}
            columns = as_tensors(arrays, tensors)
        elif pads:
            columns = {name: _listed(column) for name, column in columns.items()}
        inputs = (
            self.texts if self.pairs is None else list(zip(self.texts, self.pairs, strict=True))
        )
        call = (inputs, self.add_special_tokens, self.cutting, padding, self.in_words)
        shape = len(rows), len(rows[0]) if pads else 0
        result = batch_encoding(
            results, columns, self.compiled, call, *shape, 1 + (self.pairs is not None)
        )
        return result if as_arrays or tensors is None else result.convert_to_tensors(tensors)

    def _has_plain_settings(self) -> bool:
        cutting, padding = self.cutting, self.padding
        if padding and not all(
            size is None or (type(size) is int and size > 0)
            for size in (padding["length"], padding["pad_to_multiple_of"])
        ):
            return False
        if padding and padding["direction"] not in _SIDES:
            return False
        if not cutting:
            return not self.overflow
        return (
            type(cutting["max_length"]) is int
            and self.compiled.most_template_tokens < cutting["max_length"] < 1 << 31
            and cutting["direction"] in _SIDES
            and type(cutting["stride"]) is int
            and (self.overflow or not cutting["stride"])
        )

    def _is_bare(self) -> bool:
        """Whether each row is the template around the start of one text."""
        cutting = self.cutting
        return (
            self.pairs is None
            and not self.overflow
            and self.compiled.untyped
            and "offset_mapping" not in self.names
            and (not cutting or (cutting["direction"], cutting["strategy"]) in _FROM_THE_RIGHT)
        )

    def _bare_rows(self) -> dict[str, Any]:
        compiled, whole = self.compiled, self.add_special_tokens
        opening = compiled.opening if whole else []
        closing = compiled.closing if whole else []
        added = len(opening) + len(closing)
        room = self.cutting["max_length"] - added if self.cutting else None
        if self.in_words:
            analyze = partial(
                compiled.tokenizer.analyze, add_special_tokens=False, parse_special_tokens=True
            )
            rows = [analyze(words).ids[:room] for words in self.texts]
        elif len(self.texts) == 1:
            rows = [compiled.encoder.to_list(self.texts[0], False, room or sys.maxsize)]
        else:
            id_count, texts = compiled.tokenizer.vocab_size, self.texts
            rows = encode_rows(
                compiled.encoder,
                id_count,
                texts,
                with_template=False,
                threads=_threads(),
                limit=room,
            ).tolist()
        if added:
            for row in rows:
                row[:0] = opening
                row += closing
        data: dict[str, Any] = {"input_ids": rows}
        for name, value in (("token_type_ids", [0]), ("attention_mask", [1])):
            if name in self.names:
                data[name] = [value * len(row) for row in rows]
        if "special_tokens_mask" in self.names:
            before, after = [1] * len(opening), [1] * len(closing)
            data["special_tokens_mask"] = [
                before + [0] * (len(row) - added) + after for row in rows
            ]
        return data

    def _ragged_rows(self) -> dict[str, Any]:
        if len(self.texts) == 1 and not self.overflow:
            arrays = self._arrays(self.texts, self.pairs, None)
            return {name: _listed(arrays[name]) for name in self.names}
        data: dict[str, list[Any]] = {name: [] for name in self.names}
        samples = data["overflow_to_sample_mapping"] = []
        for at in range(0, len(self.texts), _GROUP):
            group = slice(at, at + _GROUP)
            arrays = self._arrays(self.texts[group], self.pairs and self.pairs[group], None)
            lengths = arrays["attention_mask"].sum(axis=1).tolist()
            for name in self.names:
                rows = zip(_with_tuples(arrays[name]), lengths, strict=True)
                data[name] += [row[:length].tolist() for row, length in rows]
            if self.overflow:
                samples += (arrays["overflow_to_sample_mapping"] + at).tolist()
        return data

    def _arrays(self, texts: list[str], pairs: list[str] | None, padding: Any) -> dict[str, Any]:
        cutting = self.cutting or _UNCUT
        padding = padding or _UNPADDED
        arrays = self.compiled.tokenizer.model_inputs(
            texts,
            pairs,
            max_length=cutting["max_length"],
            truncation=cutting["strategy"],
            truncation_side=cutting["direction"],
            padding="longest",
            padding_side=padding["direction"],
            pad_to_multiple_of=_fixed_width(padding) or padding["pad_to_multiple_of"],
            pad_id=padding["pad_id"],
            overflow=self.overflow,
            stride=cutting["stride"],
            offsets="offset_mapping" in self.names,
            special_tokens_mask="special_tokens_mask" in self.names,
            add_special_tokens=self.add_special_tokens,
            parse_special_tokens=True,
            threads=_threads() if len(texts) > 1 else 1,
        )
        if "token_type_ids" in self.names and "token_type_ids" not in arrays:
            if self.pairs is None and not self.compiled.untyped:
                raise UnsupportedError("model_inputs gives no type ids for this template")
            arrays["token_type_ids"] = np.zeros_like(arrays["input_ids"])
        if padding["pad_type_id"] and "token_type_ids" in arrays:
            arrays["token_type_ids"][arrays["attention_mask"] == 0] = padding["pad_type_id"]
        return arrays


_FROM_THE_RIGHT = (("right", "longest_first"), ("right", "only_first"))
_UNCUT: dict[str, Any] = {
    "max_length": None,
    "stride": 0,
    "strategy": "longest_first",
    "direction": "right",
}
_UNPADDED = {
    "length": None,
    "direction": "right",
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_to_multiple_of": None,
}


def _fixed_width(padding: dict[str, Any]) -> int | None:
    length: int | None = padding["length"]
    return length and length + -length % (padding["pad_to_multiple_of"] or 1)


def _threads() -> int | None:
    return 1 if os.environ.get("TOKENIZERS_PARALLELISM", "1").lower() in _OFF else None


def _with_tuples(array: Any) -> Any:
    """Offsets as records, which `tolist` turns into tuples."""
    return array.view(_SPAN)[..., 0] if array.ndim == 3 else array


def _listed(column: Any) -> Any:
    return column if isinstance(column, list) else _with_tuples(column).tolist()
