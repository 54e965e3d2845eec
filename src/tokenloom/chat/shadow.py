"""A second rendering, in which no text of the caller's can be part of a control token.

Each character that could begin or complete one is blanked. Lengths stay the same, so the control
tokens that remain are the template's own, at their places in the real text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.visitor import NodeTransformer

from tokenloom.chat.metering import Run, filtered
from tokenloom.chat.sandbox import Sandbox
from tokenloom.chat.template import Template

BLANK = "\ua490"  # printable, caseless and kept by normalizers, so templates pass it on as it is
_SEARCHES = frozenset(
    "count endswith find index lstrip partition removeprefix removesuffix replace rfind rindex "  # noqa: SIM905
    "rpartition rsplit rstrip split startswith strip".split()
)
_STRUCTURE = ("role", "type")
_ROLES = ("system", "user", "assistant", "tool")  # a vocabulary may have these as special tokens
_LONGEST_BEGUN = 256


class Shadow:
    def __init__(self, source: str, literals: frozenset[str], tokens: Iterable[str]) -> None:
        tokens = list(tokens)
        self._source, self._literals = source, literals.difference(tokens)
        self.starts = "".join({token[0] for token in tokens})
        # A template such as `'<' + key + '>'` begins a token, and the caller's text completes it.
        begun = beginnings(literals, tokens)
        rests = {t[n:] for t in tokens for n in range(1, len(t[:_LONGEST_BEGUN])) if t[:n] in begun}
        # The template or the normalizer may change the case.
        self._rests = tuple(sorted(set(map(str.casefold, rests))))
        self._rest_starts = {rest[0] for rest in self._rests}
        self._word_tokens = [token.casefold() for token in tokens if f"_{token}".isidentifier()]

    @cached_property
    def template(self) -> Template:
        """The template, such that it still finds what it looks for inside the blanked text."""
        sandbox = Sandbox()
        replace, trim = sandbox.filters["replace"], sandbox.filters["trim"]

        @pass_context
        def method(run: Run, text: Any, name: str) -> Any:
            found = sandbox.getattr(text, name)
            if not isinstance(text, str):
                return found
            return lambda *given, **named: sandbox.call(
                run, found, *self._sought(run, text, given), **named
            )

        @pass_context
        def replaced(run: Run, text: Any, /, *given: Any, **named: Any) -> Any:
            return replace(run, text, *self._sought(run, text, given), **named)

        @pass_context
        def trimmed(run: Run, text: Any, /, *given: Any, **named: Any) -> Any:
            return trim(text, *self._sought(run, text, given), **named)

        sandbox.filters.update(
            replace=replaced, trim=trimmed, _blanked=self._blanked, _method=method
        )
        return Template(self._source, sandbox, _Searches(self.starts))

    def differs(self, strings: list[str], joined: str, characters: str) -> bool:
        """Whether `disguise` could change any of these strings."""
        for character in characters:
            if character in joined:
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
        if key == "role" and value in _ROLES:
            return value
        if (key in _STRUCTURE or value in self._literals) and self._is_word(value):
            return value
        if self._rests and self._completes(value):
            value = re.sub(r"\S", BLANK, value, count=1)
        return _blank(value, characters)

    def _completes(self, text: str) -> bool:
        text = text.strip()
        if text[:1].casefold()[:1] not in self._rest_starts:
            return False
        return _begins(text := text.casefold(), self._rests) or text.startswith(self._rests)

    def _is_word(self, text: str) -> bool:
        return text.isidentifier() and not any(t in text.casefold() for t in self._word_tokens)

    @pass_context
    def _blanked(self, run: Run, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)([self._blanked(run, item) for item in value])
        return run.note(_blank(value, self.starts) if isinstance(value, str) else value)

    def _sought(self, run: Run, text: Any, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        """The arguments of a search, the first of them spelled as `text` has it."""
        if not arguments or not isinstance(needle := arguments[0], str | tuple):
            return arguments
        blanked = self._blanked(run, needle)
        if isinstance(needle, tuple):
            return needle + blanked, *arguments[1:]
        return blanked if blanked in str(text) else needle, *arguments[1:]


def beginnings(literals: Iterable[str], tokens: list[str]) -> set[str]:
    """The starts of tokens that literals end with, or have before a field to format."""
    tokens, firsts = sorted(tokens), {token[0] for token in tokens}
    parts = {part[-_LONGEST_BEGUN:] for literal in literals for part in re.split("[{%]", literal)}
    ends = (part[n:] for part in parts for n, first in enumerate(part) if first in firsts)
    return {end for end in ends if _begins(end, tokens)}


def _begins(start: str, in_order: Sequence[str]) -> bool:
    """Whether a longer one of these texts begins with `start`."""
    after = bisect_right(in_order, start)
    return after < len(in_order) and in_order[after].startswith(start)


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
