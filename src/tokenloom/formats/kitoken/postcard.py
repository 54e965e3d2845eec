"""The postcard encoding: values end to end, without names, read by a schema."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from tokenloom import limits
from tokenloom.formats.file import File

Reader = Callable[["Cursor"], Any]


class Variant(NamedTuple):
    name: str
    fields: tuple[Any, ...] = ()


class Cursor:
    def __init__(self, file: File, at: int) -> None:
        self.file, self.at = file, at
        self.field = ""
        """What is being read, for messages."""
        self.depth = 0

    def read(self, field: str, reader: Reader) -> Any:
        self.field = field
        return reader(self)

    def take(self, size: int) -> bytes:
        if size > len(self.file.data) - self.at:
            raise self.file.malformed(self.field, "the file is truncated or damaged")
        self.at += size
        return self.file.data[self.at - size : self.at]


def number(cursor: Cursor) -> int:
    value = 0
    for shift in range(0, 35, 7):
        (byte,) = cursor.take(1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise cursor.file.malformed(cursor.field, "a number is too large")


def flag(cursor: Cursor) -> bool:
    if (value := cursor.take(1)[0]) > 1:
        raise cursor.file.malformed(cursor.field, f"expected 0 or 1, found {value}")
    return bool(value)


def float32(cursor: Cursor) -> float:
    return float(struct.unpack("<f", cursor.take(4))[0])


def blob(cursor: Cursor) -> bytes:
    return cursor.take(number(cursor))


def text(cursor: Cursor) -> str:
    try:
        return blob(cursor).decode()
    except UnicodeDecodeError:
        raise cursor.file.malformed(cursor.field, "the text is not UTF-8") from None


def character(cursor: Cursor) -> str:
    if len(value := text(cursor)) != 1:
        raise cursor.file.malformed(cursor.field, f"expected one character, found {value[:40]!r}")
    return value


def optional(reader: Reader) -> Reader:
    return lambda cursor: reader(cursor) if flag(cursor) else None


def record(*readers: Reader) -> Reader:
    return lambda cursor: tuple(reader(cursor) for reader in readers)


def listed(reader: Reader) -> Reader:
    def read(cursor: Cursor) -> list[Any]:
        if (count := number(cursor)) > limits.MAX_IDS:
            raise cursor.file.malformed(cursor.field, f"a list of {count:,} cannot be right")
        return [reader(cursor) for _ in range(count)]

    return read


def variants(**fields: tuple[Reader, ...]) -> Reader:
    """An enum whose tags count from 0 in the order given."""
    names = list(fields)

    def read(cursor: Cursor) -> Variant:
        if (tag := number(cursor)) >= len(names):
            raise cursor.file.unsupported(cursor.field, f"variant {tag} is not one of {names}")
        if cursor.depth > limits.MAX_NESTING:
            raise cursor.file.malformed(cursor.field, "the steps are nested too deeply")
        cursor.depth += 1
        found = Variant(names[tag], record(*fields[names[tag]])(cursor))
        cursor.depth -= 1
        return found

    return read


def choice(names: str) -> Reader:
    """An enum without fields, as its name."""
    reader = variants(**dict.fromkeys(names.split(), ()))
    return lambda cursor: reader(cursor).name
