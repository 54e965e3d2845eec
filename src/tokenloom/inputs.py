"""Padded arrays for a model: what `Tokenizer.model_inputs` runs."""

from collections.abc import Iterable
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

from tokenloom.analysis import Analyzer
from tokenloom.batch import PackedTexts, Texts, encode_rows
from tokenloom.definition import Template
from tokenloom.engine.assembly import Engine
from tokenloom.errors import ArgumentError, ArgumentTypeError, InvalidTokenError, LimitError
from tokenloom.kernels.encoding.encoder import Encoder
from tokenloom.kernels.inputs.aligner import Aligner
from tokenloom.kernels.inputs.builder import InputBuilder
from tokenloom.kernels.inputs.columns import Column, encode_column
from tokenloom.kernels.inputs.layout import Plan

__all__ = ["InputBuilder", "build_inputs"]

_SIDES = ("left", "right")
_TRUNCATIONS = ("longest_first", "only_first", "only_second")
_PADDINGS = ("longest", "max_length")
_MOST_COLUMNS = 1 << 31
_UNCUT = 1 << 40


def build_inputs(engine: Engine, analyzer: Analyzer) -> InputBuilder:
    # A tokenizer.json on its own names no roles.
    named = engine.special_ids.get("[PAD]", engine.special_ids.get("<pad>"))
    pad_id = dict(engine.definition.roles).get("pad", named)
    plan = lru_cache(16, typed=True)(
        partial(_plan, engine.definition.template, engine.id_count, pad_id)
    )
    return InputBuilder(
        engine, analyzer.aligner, plan, partial(_columns, engine.id_count, analyzer.aligner)
    )


def _plan(
    template: Template,
    id_count: int,
    own_pad_id: int | None,
    paired: bool,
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
) -> Plan:
    _check_choice("truncation", truncation, _TRUNCATIONS)
    _check_choice("truncation_side", truncation_side, _SIDES)
    _check_choice("padding", padding, _PADDINGS)
    _check_choice("padding_side", padding_side, _SIDES)
    if truncation == "only_second" and not paired:
        raise ArgumentError('truncation="only_second" needs pairs')
    if padding == "max_length" and max_length is None:
        raise ArgumentError('padding="max_length" needs max_length')
    if pad_id is not None and not 0 <= _whole_number("pad_id", pad_id) < id_count:
        raise InvalidTokenError(pad_id)
    slots = template.pair if paired else template.single
    texts = [slot for slot in slots if isinstance(slot.content, str)]
    room = _room(max_length, len(slots) - len(texts) if add_special_tokens else 0, overflow, stride)
    multiple = (
        1
        if pad_to_multiple_of is None
        else _whole_number("pad_to_multiple_of", pad_to_multiple_of, 1)
    )
    least_width = int(max_length or 0) if padding == "max_length" else 0
    if max(least_width, multiple) > _MOST_COLUMNS:
        raise LimitError(f"rows cannot be padded to over {_MOST_COLUMNS:,} tokens")
    return Plan(
        slots if add_special_tokens else texts,
        types=_gives_types(template, paired),
        specials=bool(special_tokens_mask),
        offsets=bool(offsets),
        keeps_prefix_space=template.keep_prefix_space,
        room=room,
        only=_TRUNCATIONS.index(truncation) - 1,
        from_end=truncation_side == "left",
        overflow=bool(overflow),
        stride=int(stride),
        least_width=least_width,
        multiple=multiple,
        pad_id=own_pad_id if pad_id is None else int(pad_id),
        pads_left=padding_side == "left",
    )


def _gives_types(template: Template, paired: bool) -> bool:
    """Type ids upset a model that has no use for them, so a text alone gets them only where the
    template ends it with a separator, as BERT's does.
    """
    typed = any(slot.type_id for slot in template.pair)
    return typed and (paired or any(slot.content == "A" for slot in template.single[:-1]))


def _columns(
    id_count: int,
    aligner: Aligner,
    plan: Plan,
    encoder: Encoder,
    texts: Texts,
    pairs: Texts | None,
    with_offsets: bool,
    threads: int | None,
) -> tuple[Column, Column | None]:
    def column(texts: Texts) -> Column:
        if with_offsets:
            return encode_column(encoder, aligner, _listed(texts), limit or _UNCUT, plan.from_end)
        if plan.from_end and limit:
            texts = _listed(texts)
            # Finding the last tokens alone is slower for each one, but skips the rest.
            if max(map(_size, texts), default=0) > 24 * limit:
                return encode_column(encoder, aligner.for_ids(), texts, limit, True)
        first_ids = None if plan.from_end else limit
        batch = encode_rows(
            encoder, id_count, texts, with_template=False, threads=threads, limit=first_ids
        )
        return Column(*batch.buffers())

    # One token more than fits is enough to tell that a text is too long.
    limit = None if plan.room == _UNCUT or plan.overflow else plan.room + 1
    if pairs is None or not limit or plan.only >= 0 or plan.room % 2 == 0:
        return column(texts), None if pairs is None else column(pairs)
    # The odd token goes to the longer text, so one of the two must be seen to its end.
    texts, pairs = _listed(texts), _listed(pairs)
    while (first := column(texts)).any_both_reach(second := column(pairs), limit):
        limit *= 4
    return first, second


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


def _room(max_length: int | None, template_size: int, overflow: bool, stride: int) -> int:
    """How many of the texts' own tokens fit in a row."""
    if _whole_number("stride", stride, 0) and not overflow:
        raise ArgumentError("stride needs overflow=True")
    if max_length is None:
        if overflow:
            raise ArgumentError("overflow needs max_length")
        return _UNCUT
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
