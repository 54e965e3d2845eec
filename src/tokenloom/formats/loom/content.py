"""A Definition as one line of JSON and then its arrays, by the types that its dataclasses declare.

A new step or field therefore needs nothing here. A field that an older file lacks has its default.
"""

import dataclasses
import json
from collections.abc import Callable
from functools import cache
from io import BytesIO
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from tokenloom.definition import Definition
from tokenloom.errors import DefinitionError, FormatError, UnsupportedError
from tokenloom.kernels.reading.planes import from_planes, to_planes

_RECORD_WIDTHS = {"starts": 4, "scores": 8, "merges": 12}

_Reader = Callable[[Any, BytesIO], Any]
"""Checks a JSON value and builds what it stands for, taking any arrays from the stream."""


def pack(definition: Definition) -> bytes:
    arrays: list[bytes] = []

    def describe(value: Any, name: str) -> Any:
        if isinstance(value, bytes):
            width = _RECORD_WIDTHS.get(name, 1)
            arrays.append(to_planes(value, width) if width > 1 else value)
            return {"type": "bytes", "size": len(value), "width": width}
        if isinstance(value, tuple | list):
            return [describe(item, name) for item in value]
        if not dataclasses.is_dataclass(value):
            return value
        fields = {
            f.name: describe(getattr(value, f.name), f.name) for f in dataclasses.fields(value)
        }
        return {"type": type(value).__name__, **fields}

    try:
        outline = json.dumps(describe(definition, ""), ensure_ascii=False, separators=(",", ":"))
        return b"".join([outline.encode(), b"\n", *arrays])
    except (TypeError, ValueError) as error:
        raise DefinitionError(f"the definition cannot be stored: {error}") from None


def unpack(content: bytes) -> Definition:
    stream = BytesIO(content)
    try:
        outline = json.loads(stream.readline().decode())
    except (ValueError, RecursionError) as error:
        raise FormatError(f"the outline is not valid JSON: {error}") from None
    definition: Definition = _reader(Definition)(outline, stream)
    if stream.read(1):
        raise FormatError("there is data that the outline does not describe")
    return definition


def _unexpected(value: object) -> FormatError:
    return FormatError(f"unexpected {type(value).__name__} {str(value)[:40]!r}")


def _alternatives(declared: Any) -> tuple[Any, ...]:
    return get_args(declared) if get_origin(declared) in (Union, UnionType) else (declared,)


@cache
def _reader(declared: Any) -> _Reader:
    choices = _alternatives(declared)
    words = {word for c in choices if get_origin(c) is Literal for word in get_args(c)}
    scalars = {c for c in choices if c in (bool, int, float, str, NoneType)}
    sequence = next((c for c in choices if get_origin(c) is tuple), None)
    classes: list[Any] = [c for c in choices if c is bytes or dataclasses.is_dataclass(c)]
    objects = {cls.__name__: cls for cls in classes}

    def read(value: Any, stream: BytesIO) -> Any:
        kind = type(value)
        if kind in scalars or (kind is int and float in scalars):
            if kind is int and not 0 <= value < 1 << 32:
                raise _unexpected(value)
            return _checked_text(value) if kind is str and not value.isascii() else value
        if kind is dict and objects and isinstance(name := value.pop("type", None), str):
            if name not in objects:
                raise UnsupportedError(f"{name[:40]!r} is unknown. Is it from a newer tokenloom?")
            if objects[name] is bytes:
                return _read_array(value, stream)
            return _read_object(objects[name], value, stream)
        if kind is list and sequence:
            return _read_tuple(get_args(sequence), value, stream)
        if kind not in (dict, list) and value in words:
            return value
        raise _unexpected(value)

    return read


def _checked_text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise FormatError("the string holds a lone surrogate") from None
    return text


def _read_tuple(declared: tuple[Any, ...], items: list[Any], stream: BytesIO) -> tuple[Any, ...]:
    if declared[-1] is ...:
        read = _reader(declared[0])
        return tuple([read(item, stream) for item in items])
    if len(items) != len(declared):
        raise FormatError(f"expected {len(declared)} items, found {len(items)}")
    return tuple(_reader(kind)(item, stream) for kind, item in zip(declared, items, strict=True))


@cache
def _field_readers(cls: Any) -> dict[str, _Reader]:
    declared: dict[str, Any] = {field.name: field.type for field in dataclasses.fields(cls)}
    return {name: _reader(kind) for name, kind in declared.items()}


def _read_object(cls: Any, members: dict[str, Any], stream: BytesIO) -> Any:
    readers = _field_readers(cls)
    for name, value in members.items():
        if name not in readers:
            raise UnsupportedError(
                f"the field {name[:40]!r} is unknown. Is it from a newer tokenloom?"
            )
        try:
            members[name] = readers[name](value, stream)
        except FormatError as error:
            raise type(error)(f"{name}: {error}") from None
    try:
        return cls(**members)
    except TypeError as error:
        raise FormatError(str(error)) from None


def _read_array(members: dict[str, Any], stream: BytesIO) -> bytes:
    size, width = (_reader(int)(members.get(name), stream) for name in ("size", "width"))
    if len(data := stream.read(size)) != size:
        raise FormatError("the array runs past the end of the file")
    try:
        return data if width == 1 else from_planes(data, width)
    except ValueError as error:
        raise FormatError(str(error)) from None
