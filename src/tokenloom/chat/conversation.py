"""The caller's messages as plain data: a template must not reach the methods of other objects."""

import dataclasses
from collections.abc import Mapping, Sequence
from inspect import isroutine
from typing import Any

from tokenloom.chat.schemas import schema_of
from tokenloom.chat.template import Template
from tokenloom.errors import ArgumentError, ArgumentTypeError

Variables = dict[str, Any]

_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
_CURSOR = "TOKENLOOM_CONTINUES_HERE"


def plain_variables(
    messages: Sequence[Any], tools: Sequence[Any] | None, others: Mapping[str, Any]
) -> tuple[Variables, list[str]]:
    """A copy of everything that the caller supplies, and every string in it, keys included."""
    if not isinstance(messages, list | tuple):
        raise ArgumentTypeError(f"messages must be a list, not {type(messages).__name__}")
    if not messages:
        raise ArgumentError("there are no messages")
    strings: list[str] = []
    try:
        variables = _plain(others, strings) if others else {}
        variables["messages"] = copies = []
        for message in messages:
            copies.append(_message(_plain(message, strings)))
        variables["tools"] = None if tools is None else _tools(tools, strings)
    except RecursionError:
        raise ArgumentError(
            "a message or a tool contains itself, or is nested too deeply"
        ) from None
    return variables, strings


def _message(message: Any) -> Any:
    if type(message) is not dict:
        raise ArgumentTypeError("each message must be a dict, a dataclass or a pydantic model")
    if None in message.values():
        message = {key: value for key, value in message.items() if value is not None}
    # Templates read the reasoning under different names.
    for key in _REASONING_KEYS:
        if key in message:
            return {"thinking": message[key], **message, "reasoning_content": message[key]}
    return message


def _tools(tools: Sequence[Any], strings: list[str]) -> list[dict[str, Any]]:
    if not isinstance(tools, list | tuple):
        raise ArgumentTypeError(f"tools must be a list, not {type(tools).__name__}")
    schemas = [
        _plain(tool if type(tool) is dict or not isroutine(tool) else schema_of(tool), strings)
        for tool in tools
    ]
    if any(type(schema) is not dict for schema in schemas):
        raise ArgumentTypeError("each tool must be a JSON schema or a function")
    return schemas


def _plain(value: Any, strings: list[str]) -> Any:
    kind = type(value)
    if kind is str:
        strings.append(value)
        return value
    if kind is dict:
        copy = {}
        for key, item in value.items():
            if type(key) is str and type(item) is str:
                strings += key, item
                copy[key] = item
            else:
                copy[_plain(key, strings)] = _plain(item, strings)
        return copy
    if kind is list or kind is tuple:
        return kind([_plain(item, strings) for item in value])
    if value is None or kind in (bool, int, float):
        return value
    return _plain(_simplified(value), strings)


def _simplified(value: Any) -> Any:
    if isinstance(value, str):
        return str.__str__(value)
    kind: Any
    for kind in (int, float, list, tuple):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if callable(getattr(value, "model_dump", None)):
        return value.model_dump()
    if any(
        base.__module__ == "numpy" and base.__name__ == "generic" for base in type(value).__mro__
    ):
        return value.item()
    # An image or an array: templates only ask whether it is there.
    return f"<{type(value).__name__}>"


def render(template: Template, unfinished: bool, variables: Variables) -> str:
    """If `unfinished`, only up to the end of the last message's text, for a model to continue."""
    if not unfinished:
        return template.render(variables)
    *earlier, last = variables["messages"]
    last = last | {"content": _with_cursor(last.get("content"))}
    text, found, rest = template.render(variables | {"messages": [*earlier, last]}).rpartition(
        _CURSOR
    )
    if not found:
        raise ArgumentError("the chat template leaves out the message that is to be continued")
    # A template that trims the space after the cursor would have trimmed the text too.
    return text if rest.startswith(" ") else text.rstrip()


def _with_cursor(content: Any) -> Any:
    if isinstance(content, str):
        return f"{content}{_CURSOR} "
    parts = list(content) if isinstance(content, list | tuple) else []
    for at, part in reversed(list(enumerate(parts))):
        if isinstance(part, dict) and "text" in part:
            parts[at] = part | {"text": _with_cursor(part["text"])}
            return parts
    raise ArgumentError("continue_final_message is set, but the last message has no text")
