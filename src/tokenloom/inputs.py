"""Padded arrays for a model: what `Tokenizer.model_inputs` runs."""

from collections.abc import Collection, Iterable
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloom.analysis import Analyzer
from tokenloom.batch import PackedTexts, Texts, encode_rows
from tokenloom.definition import Slot
from tokenloom.engine.assembly import Engine
from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError, LimitError
from tokenloom.kernels.encoder import Encoder
from tokenloom.kernels.layout import Column, Frame, Layout

_SIDES = ("left", "right")
_TRUNCATIONS = ("longest_first", "only_first", "only_second")
_PADDINGS = ("longest", "max_length")
_MOST_COLUMNS = 1 << 31


class InputBuilder:
    def __init__(self, engine: Engine, analyzer: Analyzer) -> None:
        self._engine, self._aligner = engine, analyzer.aligner
        template = engine.definition.template
        # A tokenizer.json on its own names no roles.
        named = engine.special_ids.get("[PAD]", engine.special_ids.get("<pad>"))
        self._pad_id = dict(engine.definition.roles).get("pad", named)
        self._frames = {
            (paired, whole): Frame(
                [slot for slot in slots if whole or isinstance(slot.content, str)],
                template.keep_prefix_space,
            )
            for paired, slots in ((False, template.single), (True, template.pair))
            for whole in (False, True)
        }
        # Type ids upset a model that has no use for them, so one text gets them only where a
        # separator token ends the first of two texts, as in BERT.
        typed = any(slot.type_id for slot in template.pair)
        separated = Slot("A") in template.single[:-1]
        self._gives_types = {False: typed and separated, True: typed}

    def build(
        self,
        texts: Texts,
        pairs: Texts | None,
        *,
        max_length: int | None,
        truncation: str,
        truncation_side: str,
        padding: str,
        padding_side: str,
        pad_to_multiple_of: int | None,
        pad_id: int | None,
        overflow: bool,
        stride: int,
        offsets: bool,
        special_tokens_mask: bool,
        add_special_tokens: bool,
        parse_special_tokens: bool | Collection[str],
        threads: int | None,
    ) -> dict[str, NDArray[np.int64]]:
        _check_choice("truncation", truncation, _TRUNCATIONS)
        _check_choice("truncation_side", truncation_side, _SIDES)
        _check_choice("padding", padding, _PADDINGS)
        _check_choice("padding_side", padding_side, _SIDES)
        paired, from_end = pairs is not None, truncation_side == "left"
        frame = self._frames[paired, bool(add_special_tokens)]
        room = _room(max_length, frame.tokens, overflow, stride)
        if truncation == "only_second" and not paired:
            raise ArgumentError('truncation="only_second" needs pairs')
        encoder = self._engine.encoder(parse_special_tokens)
        # One token more than fits is enough to tell that a text is too long.
        limit = None if room is None or overflow else room + 1
        ties_matter = paired and truncation == "longest_first" and (room or 0) % 2 == 1
        if pairs is not None and ties_matter:
            texts, pairs = _listed(texts), _listed(pairs)
        while True:
            first = self._column(encoder, texts, limit, from_end, offsets, threads)
            second = None
            if pairs is not None:
                second = self._column(encoder, pairs, limit, from_end, offsets, threads)
            # The odd token goes to the longer text, so one of the two must be seen to its end.
            if not (ties_matter and limit and second and first.any_both_reach(second, limit)):
                break
            limit *= 4
        layout = Layout(frame, first, second, room, truncation, from_end, bool(overflow), stride)
        width = _width(layout.longest, max_length, padding, pad_to_multiple_of)
        shape = (layout.count, width)
        arrays = {"input_ids": np.empty(shape, np.int64)}
        if self._gives_types[paired]:
            arrays["token_type_ids"] = np.empty(shape, np.int64)
        arrays["attention_mask"] = np.empty(shape, np.int64)
        if special_tokens_mask:
            arrays["special_tokens_mask"] = np.empty(shape, np.int64)
        if offsets:
            arrays["offset_mapping"] = np.empty((*shape, 2), np.int64)
        filler = self._filler(pad_id, layout.shortest < width)
        layout.fill(arrays, width, filler, padding_side == "left")
        if overflow:
            arrays["overflow_to_sample_mapping"] = np.array(layout.samples(), np.int64)
        return arrays

    def _column(
        self,
        encoder: Encoder,
        texts: Texts,
        limit: int | None,
        from_end: bool,
        offsets: bool,
        threads: int | None,
    ) -> Column:
        if from_end and limit is not None and not offsets:
            texts = _listed(texts)
            # Finding the last tokens alone is slower for each one, but skips the rest.
            if max(map(_size, texts), default=0) < 24 * limit:
                limit, from_end = None, False
        if offsets or (from_end and limit is not None):
            aligner = self._aligner if offsets else self._aligner.for_ids()
            return Column.aligned(aligner, encoder, _listed(texts), limit, from_end)
        batch = encode_rows(
            encoder, self._engine.id_count, texts, with_template=False, threads=threads, limit=limit
        )
        return Column(*batch.buffers())

    def _filler(self, pad_id: int | None, needed: bool) -> int:
        if pad_id is not None:
            if not 0 <= _whole_number("pad_id", pad_id) < self._engine.id_count:
                raise InvalidTokenError(pad_id)
            return pad_id
        if self._pad_id is None and needed:
            raise ArgumentError(
                "the rows need padding, but this vocabulary has no pad token. Pass pad_id: the "
                "attention mask hides it, so any id will do, such as that of the end of text"
            )
        return self._pad_id or 0


def _listed(texts: Any) -> list[str | bytes]:
    if isinstance(texts, list):
        return texts
    if isinstance(texts, PackedTexts):
        data = memoryview(texts.data).cast("B")
        return [bytes(data[start:end]) for start, end in zip(texts.starts, texts.ends, strict=True)]
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise ArgumentTypeError(f"expected an iterable of texts, not {type(texts).__name__}")
    return list(texts.to_pylist() if hasattr(texts, "to_pylist") else texts)


def _size(text: Any) -> int:
    return len(text) if isinstance(text, str | bytes) else 0


def _check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ArgumentError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def _whole_number(name: str, value: Any, least: int | None = None) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise ArgumentTypeError(f"{name} must be an int, not {type(value).__name__}")
    if least is not None and value < least:
        raise ArgumentError(f"{name} must be {least} or more, not {value}")
    return int(value)


def _room(max_length: int | None, template_size: int, overflow: bool, stride: int) -> int | None:
    """How many of the texts' own tokens fit in a row."""
    if _whole_number("stride", stride, 0) and not overflow:
        raise ArgumentError("stride needs overflow=True")
    if max_length is None:
        if overflow:
            raise ArgumentError("overflow needs max_length")
        return None
    room = min(_whole_number("max_length", max_length, 0), _MOST_COLUMNS) - template_size
    if room < 0:
        raise ArgumentError(
            f"max_length={max_length} has no room for the template's {template_size} tokens. "
            "Raise it, or pass add_special_tokens=False"
        )
    if overflow and stride >= room:
        raise ArgumentError(
            f"stride={stride} must be less than the {room} tokens that max_length={max_length} "
            "leaves beside the template's. Lower stride, or raise max_length"
        )
    return room


def _width(longest: int, max_length: int | None, padding: str, multiple: int | None) -> int:
    if padding == "max_length":
        if max_length is None:
            raise ArgumentError('padding="max_length" needs max_length')
        longest = max(longest, int(max_length))
    if multiple is not None:
        longest += -longest % _whole_number("pad_to_multiple_of", multiple, 1)
    if longest > _MOST_COLUMNS:
        raise LimitError(
            f"rows cannot be padded to {longest:,} tokens; the limit is {_MOST_COLUMNS:,}"
        )
    return longest
