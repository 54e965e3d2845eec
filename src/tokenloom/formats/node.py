"""JSON objects that know where in their file they are."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast, overload

from tokenloom import limits
from tokenloom.errors import FormatError, LimitError
from tokenloom.formats.file import File

T = TypeVar("T")
D = TypeVar("D")

_REQUIRED: Any = object()
_KINDS: dict[type, str] = {
    bool: "true or false",
    int: "a whole number from 0 to 4294967295",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class Node:
    """An object whose getters check types, and whose errors name the file and the field."""

    def __init__(self, file: File, path: str, members: object) -> None:
        if not isinstance(members, dict):
            raise file.malformed(path, "expected an object")
        self.file = file
        self.path = path
        self.members: dict[str, Any] = members

    @classmethod
    def parse(cls, file: File, path: str, sources: Mapping[str, bytes], *bulk: str) -> "Node":
        """Parse the members, but for those named `bulk`, which are left as `bytes`."""
        node = cls(file, path, dict(sources))
        for name in sources.keys() - bulk:
            try:
                node.members[name] = json.loads(sources[name].decode())
            except ValueError as error:
                raise node.malformed(name, f"not valid JSON: {error}") from None
            except RecursionError:
                raise node.malformed(name, "the JSON is nested too deeply") from None
        return node

    def __contains__(self, name: str) -> bool:
        return name in self.members

    def place(self, name: str) -> str:
        return f"{self.path}.{name}" if self.path else name

    def malformed(self, name: str, why: str) -> FormatError:
        return self.file.malformed(self.place(name), why)

    def unsupported(self, name: str, why: str) -> FormatError:
        return self.file.unsupported(self.place(name), why)

    @overload
    def get(self, name: str, kind: type[T]) -> T: ...
    @overload
    def get(self, name: str, kind: type[T], default: D) -> T | D: ...
    def get(self, name: str, kind: type, default: object = _REQUIRED) -> object:
        """`null` counts as absent."""
        value = self.members.get(name)
        if value is not None:
            return self.check(name, value, kind)
        if default is _REQUIRED:
            raise self.malformed(name, "the field is missing")
        return default

    def check(self, name: str, value: Any, kind: type[T]) -> T:
        if kind is float and type(value) is int and abs(value) < 1 << 64:
            value = float(value)
        found = type(value)
        if found is not kind or (found is int and not 0 <= value < 1 << 32):
            raise self.malformed(name, f"expected {_KINDS[kind]}, found {json.dumps(value)[:40]}")
        if found is str:
            try:
                value.encode()
            except UnicodeEncodeError:
                raise self.malformed(name, "the string holds a lone surrogate") from None
        return cast(T, value)

    def token_id(self, name: str, value: object) -> int:
        token_id = self.check(name, value, int)
        if token_id >= limits.MAX_IDS:
            raise self.malformed(name, f"the id is past the limit of {limits.MAX_IDS - 1:,}")
        return token_id

    def character(self, name: str) -> str:
        if len(value := self.get(name, str)) != 1:
            raise self.malformed(name, f"expected one character, found {value[:40]!r}")
        return value

    def choice(self, name: str, choices: Mapping[str, T], default: str = _REQUIRED) -> T:
        if (value := self.get(name, str, default)) not in choices:
            raise self.unsupported(name, f"{value[:40]!r} is not one of {', '.join(choices)}")
        return choices[value]

    def child(self, name: str) -> "Node":
        return Node(self.file, self.place(name), self.get(name, dict))

    def children(self, name: str) -> list["Node"]:
        place = self.place(name)
        return [Node(self.file, f"{place}[{i}]", v) for i, v in enumerate(self.get(name, list))]

    def steps(self, name: str, list_name: str) -> Iterator["Node"]:
        """The steps of the stage `name`, with each Sequence opened."""
        if self.members.get(name) is not None:
            yield from self.child(name)._flatten(list_name, limits.MAX_NESTING)

    def _flatten(self, list_name: str, depth_left: int) -> Iterator["Node"]:
        if self.get("type", str, "Sequence" if list_name in self else "") != "Sequence":
            yield self
        elif not depth_left:
            raise LimitError(f"{self.file.name}: sequences are nested past {limits.MAX_NESTING}")
        else:
            for step in self.children(list_name):
                yield from step._flatten(list_name, depth_left - 1)

    def read(self, readers: Mapping[str, Callable[["Node"], T]], untyped: Mapping[str, str]) -> T:
        return readers[self.type_name(readers, untyped)](self)

    def type_name(self, known: Mapping[str, object], untyped: Mapping[str, str]) -> str:
        """Old files have no `type`: `untyped` then names it, by the first field that is present."""
        implied = next((name for field, name in untyped.items() if field in self), _REQUIRED)
        name: str = self.get("type", str, implied)
        if name not in known:
            raise self.unsupported("type", f"{name[:40]!r} is not a type that tokenloom knows")
        return name
