"""The key-value section at the start of a GGUF file. The file is mapped, so weights go unread."""

import mmap
import struct
from array import array
from typing import Any, TypeVar, overload

from tokenloom import limits
from tokenloom.definition import Vocabulary
from tokenloom.errors import FormatError, LimitError
from tokenloom.formats.file import File
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.lists import read_counted

T = TypeVar("T")
D = TypeVar("D")

PREFIX = "tokenizer.ggml."

_STRING, _ARRAY = 8, 9
# By type number, the `struct` code of each scalar.
_SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_MAX_KEYS = 1 << 16
_REQUIRED: Any = object()


class Metadata:
    """The `tokenizer.*` values. A list of strings is a `Vocabulary`, one of numbers an `array`."""

    def __init__(self, file: File) -> None:
        self.file = file
        self.values: dict[str, object] = {}
        try:
            with (
                file.path.open("rb") as stream,
                mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as mapped,
            ):
                _Cursor(file, mapped).read_into(self.values)
        except OSError as error:
            raise file.malformed("", f"cannot be read: {error.strerror}") from None

    @overload
    def get(self, name: str, kind: type[T]) -> T: ...
    @overload
    def get(self, name: str, kind: type[T], default: D) -> T | D: ...
    def get(self, name: str, kind: type, default: object = _REQUIRED) -> object:
        """`name` follows "tokenizer.ggml.", unless it starts with "tokenizer."."""
        value = self.values.get(self.key(name), default)
        if value is _REQUIRED:
            raise self.malformed(name, "the key is missing")
        if value is not default and type(value) is not kind:
            raise self.malformed(name, "the value has the wrong type")
        return value

    def key(self, name: str) -> str:
        return name if name.startswith("tokenizer.") else PREFIX + name

    def malformed(self, name: str, why: str) -> FormatError:
        return self.file.malformed(self.key(name), why)

    def unsupported(self, name: str, why: str) -> FormatError:
        return self.file.unsupported(self.key(name), why)


class _Cursor:
    def __init__(self, file: File, data: mmap.mmap) -> None:
        self.file, self.data = file, data
        self.at = 0
        self.key = "header"

    def read_into(self, values: dict[str, object]) -> None:
        if self.take(4) != b"GGUF":
            raise self.file.unsupported("", "a GGUF file must be unpacked first")
        if (version := self.scalar("I")) not in (2, 3):
            raise self.file.unsupported("version", f"{version} is not little-endian GGUF 2 or 3")
        self.scalar("Q")  # the number of tensors
        if (count := self.scalar("Q")) > _MAX_KEYS:
            raise self.file.malformed("header", f"{count:,} keys cannot be right")
        for _ in range(count):
            self.key = self.string()
            value = self.value(self.scalar("I"), limits.MAX_NESTING)
            if self.key.startswith("tokenizer."):
                values[self.key] = value

    def take(self, size: int) -> bytes:
        self.move_to(self.at + size)
        return self.data[self.at - size : self.at]

    def move_to(self, at: int) -> None:
        if at > len(self.data):
            raise self.file.malformed(self.key[:80], "the file is truncated or damaged")
        if at > limits.MAX_FILE_BYTES:
            raise LimitError(f"{self.file.name}: metadata past {limits.MAX_FILE_BYTES:,} bytes")
        self.at = at

    def scalar(self, code: str) -> Any:
        return struct.unpack(f"<{code}", self.take(struct.calcsize(code)))[0]

    def string(self) -> str:
        # What is not the tokenizer's need not be sound.
        errors = "strict" if self.key.startswith("tokenizer.") else "replace"
        try:
            return self.take(self.scalar("Q")).decode(errors=errors)
        except UnicodeDecodeError:
            raise self.file.malformed(self.key[:80], "the text is not UTF-8") from None

    def value(self, kind: int, depth_left: int) -> object:
        if kind == _STRING:
            return self.string()
        if kind != _ARRAY:
            return self.scalar(self.code(kind))
        kind, count = self.scalar("I"), self.scalar("Q")
        if kind == _STRING:
            return self.strings(count)
        if kind != _ARRAY:
            code = self.code(kind).replace("?", "B")
            return array(code, self.take(count * struct.calcsize(code)))
        if not depth_left or count > limits.MAX_IDS:
            raise self.file.malformed(self.key[:80], "too many arrays within arrays")
        return [self.value(kind, depth_left - 1) for _ in range(count)]

    def strings(self, count: int) -> Vocabulary:
        """Merges become the lines of a merges.txt."""
        ending = b"\n" if self.key == f"{PREFIX}merges" else b""
        try:
            with memoryview(self.data) as whole, whole[: limits.MAX_FILE_BYTES] as allowed:
                strings, self.at = read_counted(allowed, self.at, count, ending)
        except EntryError as error:
            raise self.file.malformed(f"{self.key[:80]}[{error.args[0]}]", error.args[1]) from None
        return strings

    def code(self, kind: int) -> str:
        if kind not in _SCALARS:
            raise self.file.malformed(self.key[:80], f"there is no value type {kind}")
        return _SCALARS[kind]
