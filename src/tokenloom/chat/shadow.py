"""A second rendering, in which no text of the caller's can be part of a control token.

Each character that could begin or complete one is blanked. Lengths stay the same, so the control
tokens that remain are the template's own, at their places in the real text.
"""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, update_wrapper
from typing import Any

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from tokenloom.chat.metering import filtered
from tokenloom.chat.sandbox import Sandbox, Template

BLANK = "\ua490"  # printable, caseless and kept by normalizers, so templates pass it on as it is
_SEARCHES = frozenset(
    "count endswith find index lstrip partition removeprefix removesuffix replace rfind rindex "  # noqa: SIM905
    "rpartition rsplit rstrip split startswith strip".split()
)
_STRUCTURE = ("role", "type")


class Shadow:
    def __init__(self, source: str, literals: frozenset[str], tokens: Iterable[str]) -> None:
        tokens = list(tokens)
        self._source, self._literals = source, literals.difference(tokens)
        self.starts = "".join({token[0] for token in tokens})
        # A template such as `'<' + key + '>'` begins a token, and the caller's text completes it.
        begun = beginnings(literals, tokens)
        self._rests = tuple(
            t[len(b) :] for b in begun for t in tokens if t.startswith(b) and t != b
        )
        self._rest_starts = {rest[:n] for rest in self._rests for n in range(1, len(rest) + 1)}

    @cached_property
    def template(self) -> Template:
        """The template, such that it still finds what it looks for inside the blanked text."""
        sandbox = Sandbox()

        def method(text: Any, name: str) -> Any:
            found = sandbox.getattr(text, name)
            if not isinstance(text, str):
                return found
            return lambda *arguments, **options: found(*self._sought(text, *arguments), **options)

        def seeking(original: Callable[..., Any], hidden: int) -> Callable[..., Any]:
            def seek(*given: Any, **options: Any) -> Any:
                return original(*given[: hidden + 1], *self._sought(*given[hidden:]), **options)

            return update_wrapper(seek, original)

        filters: dict[str, Any] = sandbox.filters
        filters.update(replace=seeking(filters["replace"], 1), trim=seeking(filters["trim"], 0))
        filters.update(_blanked=self._blanked, _method=method)
        return Template(self._source, sandbox, _Searches(self.starts))

    def differs(self, strings: list[str], joined: str, characters: str) -> bool:
        """Whether `disguise` could change any of these strings."""
        if any(map(joined.__contains__, characters)):
            return True
        return bool(self._rests) and any(map(self._completes, strings))

    def disguise(self, value: Any, characters: str, key: Any = None) -> Any:
        kind = type(value)
        if kind is dict:
            return {
                self.disguise(name, characters): self.disguise(item, characters, name)
                for name, item in value.items()
            }
        if kind is list or kind is tuple:
            return kind([self.disguise(item, characters) for item in value])
        if kind is not str:
            return value
        # Such a word chooses among the template's own markers, as in `'<|' + role + '|>'`.
        if (key in _STRUCTURE or value in self._literals) and value.isidentifier():
            return value
        if self._rests and self._completes(value):
            value = re.sub(r"\S", BLANK, value, count=1)
        return _blank(value, characters)

    def _completes(self, text: str) -> bool:
        text = text.strip()
        starts = self._rest_starts
        return text[:1] in starts and (text in starts or text.startswith(self._rests))

    def _blanked(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self._blanked, value))
        return _blank(value, self.starts) if isinstance(value, str) else value

    def _sought(self, text: Any, *arguments: Any) -> tuple[Any, ...]:
        """The arguments of a search, the first of them spelled as `text` has it."""
        if not arguments or not isinstance(needle := arguments[0], str | tuple):
            return arguments
        blanked = self._blanked(needle)
        if isinstance(needle, tuple):
            return needle + blanked, *arguments[1:]
        return blanked if blanked in str(text) else needle, *arguments[1:]


def beginnings(literals: Iterable[str], tokens: list[str]) -> set[str]:
    """The starts of tokens that literals end with, or have before a field to format."""
    starts = {token[:n] for token in tokens for n in range(1, len(token))}
    longest = max(map(len, starts), default=0)
    ends = {part[-longest:] for literal in literals for part in re.split("[{%]", literal)}
    return {end[n:] for end in ends for n in range(len(end)) if end[n:] in starts}


def lines_up(shadow: str, text: str) -> bool:
    """Whether the two differ only in what is blanked."""
    at = 0
    for part in shadow.split(BLANK):
        if not text.startswith(part, at):
            return False
        at += len(part) + 1
    return len(shadow) == len(text)


def _blank(text: str, characters: str) -> str:
    for character in characters:
        text = text.replace(character, BLANK)
    return text


class _Searches(NodeTransformer):
    def __init__(self, starts: str) -> None:
        self._starts = starts

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        sides = [node.expr, *(operand.expr for operand in node.ops)]
        if all(map(self._may_be_blanked, sides)):
            node.expr = filtered("_blanked", node.expr)
            for operand in node.ops:
                operand.expr = filtered("_blanked", operand.expr)
        return node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        self.generic_visit(node)
        method = node.node
        searches = isinstance(method, nodes.Getattr) and method.attr in _SEARCHES
        if searches and any(map(self._may_be_blanked, node.args[:1])):
            node.node = filtered("_method", method.node, nodes.Const(method.attr))  # type: ignore[attr-defined]
        return node

    def _may_be_blanked(self, node: nodes.Expr) -> bool:
        return not isinstance(node, nodes.Const) or any(c in str(node.value) for c in self._starts)
