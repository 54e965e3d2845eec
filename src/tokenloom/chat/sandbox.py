"""Jinja as transformers sets it up, with limits on time and size: templates are untrusted."""

import json
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial, update_wrapper
from time import monotonic
from types import BuiltinMethodType
from typing import Any, NoReturn

from jinja2 import TemplateError, TemplateSyntaxError, nodes
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.runtime import LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from tokenloom import limits
from tokenloom.chat import growth, metering
from tokenloom.chat.metering import CLOCK_SECONDS, Metered, Run, kept, sized, timed
from tokenloom.errors import ArgumentError, FormatError, LimitError, TokenloomError

GENERATION_VARIABLES = ("_generation_start", "_generation_end")
"""What a template writes around a `generation` block. They are normally undefined, and so empty."""

_DICT_ATTRIBUTES = frozenset(dir(dict))
_PLAIN_ATTRIBUTES = {
    LoopContext: {"first", "last", "index", "index0", "length", "previtem", "nextitem"},
    str: {name for name in dir(str) if name[0] != "_"} - growth.METHODS.keys(),
}


class _Generation(Extension):
    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        start, end = (nodes.Output([nodes.Name(name, "load")]) for name in GENERATION_VARIABLES)
        return nodes.Scope([start, *body, end]).set_lineno(line)


class _Namespace(Namespace):
    """Takes no private name, through which a template could stand in for Python's own hooks."""

    def __init__(self, /, *pairs: Any, **values: Any) -> None:
        super().__init__()
        for name, value in dict(*pairs, **values).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            raise SecurityError(f"a namespace cannot hold {name!r}")
        Namespace.__setitem__(self, name, value)

    def __repr__(self) -> str:
        return "<Namespace>"


class _Dict:
    def __call__(self, /, *pairs: Any, **values: Any) -> Any:
        return dict(*pairs, **values)

    def fromkeys(self, keys: Any, value: Any = None) -> Any:
        return dict.fromkeys(keys, value)


def _tojson(
    value: Any,
    ensure_ascii: bool = False,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    if not (ensure_ascii or sort_keys) and indent is None and separators is None:
        return _plain_json(value)
    gap = (indent if isinstance(indent, int) else len(indent or "")) + len(
        "".join(separators or ())
    )
    if gap > 16:
        growth.check(gap * growth.weight(value))
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


_plain_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def _strftime_now(pattern: str) -> str:
    growth.check(256 * len(pattern))  # the most that Python lets it write
    return datetime.now().strftime(pattern)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


class Sandbox(ImmutableSandboxedEnvironment):
    """Access that is known to be safe skips Jinja's checks, which take most of the time."""

    intercepted_binops = frozenset(["*", "**", "%"])
    concat = staticmethod(metering.concat)

    def __init__(self) -> None:
        # The optimizer would work out constants while compiling, where nothing is metered.
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=[_Generation, loopcontrols],
            optimized=False,
        )
        self.binop_table.update({"*": growth.multiply, "**": growth.power, "%": growth.modulo})
        for name, bound in growth.FILTERS.items():
            original = self.filters[name]
            checked = growth.bounded(original, bound, hasattr(original, "jinja_pass_arg"))
            self.filters[name] = update_wrapper(checked, original)
        self.filters.update(metering.FILTERS, tojson=_tojson, trim=growth.trim)
        del self.globals["lipsum"]
        self.globals.update(
            dict=_Dict(),
            namespace=_Namespace,
            raise_exception=_raise_exception,
            strftime_now=_strftime_now,
        )

    def getattr(self, obj: Any, attribute: str) -> Any:
        kind = type(obj)
        if kind is dict:
            if attribute not in _DICT_ATTRIBUTES:
                return obj[attribute] if attribute in obj else self.undefined(None, obj, attribute)
            if attribute in ("get", "items"):
                return getattr(obj, attribute)
        elif kind is _Namespace:
            if attribute[0] != "_" and (value := getattr(obj, attribute, obj)) is not obj:
                return value
        elif attribute in _PLAIN_ATTRIBUTES.get(kind, ()):
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def wrap_str_format(self, value: Any) -> Callable[..., str] | None:
        """Jinja hands every attribute to this, so here a method that can grow gets its bound."""
        method = super().wrap_str_format(value)
        bound = growth.METHODS.get(getattr(value, "__name__", "")) if callable(value) else None
        if bound is None or not hasattr(value, "__self__"):
            return method
        return growth.bounded(method or value, partial(bound, value.__self__))

    def call(self, run: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if type(function) is BuiltinMethodType:
            options.pop("_loop_vars", None)
            options.pop("_block_vars", None)
            if arguments and function.__name__ in growth.SLOW_SEARCHES:
                growth.check_search(function.__self__, arguments[0])
            return kept(run, function(*arguments, **options))
        for argument in (*arguments, *options.values()):
            kept(run, argument)
        return sized(run, super().call(timed(run, run), function, *arguments, **options))

    # Filters such as `map` and `select` call these two for each item.
    def call_filter(self, name: str, value: Any, args: Any, kwargs: Any, context: Any) -> Any:  # type: ignore[override]
        return sized(context, super().call_filter(name, value, args, kwargs, context))

    def call_test(self, name: str, value: Any, args: Any, kwargs: Any, context: Any) -> Any:  # type: ignore[override]
        return timed(context, super().call_test(name, value, args, kwargs, context))


class Template:
    """A template that is ready to render. `rewrite` changes its tree first."""

    def __init__(
        self, source: str, sandbox: Sandbox, rewrite: NodeTransformer | None = None
    ) -> None:
        if len(source) > limits.MAX_CHAT_TEMPLATE_CHARS:
            raise LimitError(
                f"the chat template has over {limits.MAX_CHAT_TEMPLATE_CHARS:,} characters"
            )
        self._sandbox = sandbox
        try:
            tree = sandbox.parse(source)
            self.literals = _literals(tree)
            """Every string that the source spells out, and every attribute that it names."""
            names = {node.name for node in tree.find_all(nodes.Name)}
            self.has_generation_tags = GENERATION_VARIABLES[0] in names
            tree = Metered().visit(rewrite.visit(tree) if rewrite else tree)
            self._compiled = sandbox.from_string(tree.set_environment(sandbox))
        except TemplateSyntaxError as error:
            raise FormatError(f"the chat template, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError, MemoryError, ValueError) as error:
            raise FormatError(f"the chat template cannot be compiled: {error}") from None

    def render(self, variables: Mapping[str, Any]) -> str:
        compiled = self._compiled
        run = Run(self._sandbox, {**self._sandbox.globals, **variables}, None, compiled.blocks)
        run.next_check = monotonic() + CLOCK_SECONDS
        try:
            return metering.concat(compiled.root_render_func(run))
        except TokenloomError:
            raise
        except MemoryError:
            raise LimitError("the chat template ran out of memory") from None
        except SecurityError as error:
            raise FormatError(f"the chat template is unsafe: {error}") from None
        except Exception as error:
            raise ArgumentError(f"the chat template fails on these messages: {error}") from error


def _literals(tree: nodes.Template) -> frozenset[str]:
    found = {node.data for node in tree.find_all(nodes.TemplateData)}
    found |= {node.attr for node in tree.find_all(nodes.Getattr)}
    found |= {node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)}
    return frozenset(found)
