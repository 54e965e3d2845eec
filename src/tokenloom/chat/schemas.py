"""A function as a tool: the JSON schema of its type hints and its Google-style docstring."""

import inspect
import json
import re
from collections.abc import Callable
from enum import Enum
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from tokenloom.errors import ArgumentError

Schema = dict[str, Any]

_TYPE_NAMES = {
    int: "integer",
    float: "number",
    str: "string",
    bool: "boolean",
    NoneType: "null",
    list: "array",
    tuple: "array",
    dict: "object",
}
_HEADING = re.compile(r"^\s*(Args|Returns|Raises):[ \t]*$", re.MULTILINE)
_ARGUMENT = re.compile(r"^\s*(\w+)(?:[ \t]*\([^)\n]*\))?:", re.MULTILINE)
_CHOICES = re.compile(r"\(choices:\s*(.*)\)$", re.IGNORECASE)


def schema_of(function: Callable[..., Any]) -> Schema:
    try:
        return {"type": "function", "function": _describe(function)}
    except (ValueError, NameError) as error:
        raise ArgumentError(
            f"the tool {function.__name__}: {error}. Or pass its JSON schema as a dict"
        ) from None


def _describe(function: Callable[..., Any]) -> Schema:
    if not (docstring := inspect.getdoc(function)):
        raise ValueError("it needs a docstring")
    summary, *rest = map(str.strip, _HEADING.split(docstring))
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    _, *entries = _ARGUMENT.split(sections.get("Args", ""))
    descriptions = dict(zip(entries[::2], entries[1::2], strict=True))
    hints = get_type_hints(function)
    properties, required = {}, []
    for name, parameter in inspect.signature(function).parameters.items():
        if name in ("self", "cls") and name not in hints:
            continue
        if name not in hints or name not in descriptions:
            raise ValueError(f"{name} needs a type hint, and a line under `Args:`")
        properties[name] = _of_hint(hints[name]) | _explained(descriptions[name])
        required += [name] * (parameter.default is parameter.empty)
    parameters = {"type": "object", "properties": properties}
    parameters |= {"required": required} if required else {}
    schema = {"name": function.__name__, "description": summary, "parameters": parameters}
    try:
        returned = _of_hint(hints["return"])
    except (KeyError, ValueError):
        return schema
    returned |= {"description": sections["Returns"]} if "Returns" in sections else {}
    return schema | {"return": returned}


def _explained(description: str) -> Schema:
    description = " ".join(filter(None, map(str.strip, description.split("\n"))))
    if not (found := _CHOICES.search(description)):
        return {"description": description}
    choices = [item.strip() if isinstance(item, str) else item for item in json.loads(found[1])]
    return {"enum": choices, "description": description[: found.start()].strip()}


def _of_hint(hint: Any) -> Schema:
    kind: Any = get_origin(hint) or hint
    parts = get_args(hint)
    if kind is Any:
        return {}
    if kind in (Union, UnionType):
        nullable = {"nullable": True} if NoneType in parts else {}
        return _either([_of_hint(part) for part in parts if part is not NoneType]) | nullable
    if kind is Literal or (isinstance(kind, type) and issubclass(kind, Enum)):
        values = list(parts) or [member.value for member in hint]
        names = list(dict.fromkeys(_of_hint(type(value))["type"] for value in values))
        return {"type": names[0] if len(names) == 1 else names, "enum": values}
    if kind not in _TYPE_NAMES:
        raise ValueError(f"the type {hint!r} has no JSON schema")
    schema: Schema = {"type": _TYPE_NAMES[kind]}
    if parts and kind is tuple:
        schema["prefixItems"] = [_of_hint(part) for part in parts]
    elif parts:
        schema["items" if kind is list else "additionalProperties"] = _of_hint(parts[-1])
    return schema


def _either(schemas: list[Schema]) -> Schema:
    if len(schemas) == 1:
        return schemas[0]
    if any(list(schema) != ["type"] for schema in schemas):
        return {"anyOf": schemas}
    names = sorted({schema["type"] for schema in schemas})
    return {"type": names[0] if len(names) == 1 else names}
