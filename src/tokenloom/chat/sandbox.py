"""Jinja as transformers sets it up, with only operations of known cost: templates are untrusted."""

import json
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from types import BuiltinMethodType, MethodType
from typing import Any, NoReturn

from jinja2 import TemplateError, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedFormatter
from jinja2.utils import Namespace

from tokenloom import limits
from tokenloom.chat import costs, metering
from tokenloom.chat.metering import Run
from tokenloom.errors import LimitError
from tokenloom.kernels.meter import weight

_DICT_ATTRIBUTES = frozenset(dir(dict))
_PLAIN_ATTRIBUTES = {
    LoopContext: {"first", "last", "index", "index0", "length", "previtem", "nextitem"},
    str: costs.TEXT_METHODS.keys(),
}
# The first argument that a filter asks Jinja for, by the name of its request.
_FIRST_ARGUMENTS: dict[str, Callable[[Run], Any]] = {
    "context": lambda run: run,
    "eval_context": lambda run: run.eval_ctx,
    "environment": lambda run: run.environment,
}


class _Namespace(Namespace):
    """Takes no private name, through which a template could stand in for Python's own hooks."""

    __getattribute__ = object.__getattribute__

    def __init__(self, /, *pairs: Any, **values: Any) -> None:
        for name, value in (costs.keyed(*pairs, **values) if pairs else values).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if name[:1] == "_":
            raise SecurityError(f"a namespace cannot hold {name!r}")
        self.__dict__[name] = value

    def __repr__(self) -> str:
        return "<Namespace>"


class _Dict:
    __call__ = staticmethod(costs.keyed)

    def fromkeys(self, keys: Any, value: Any = None) -> Any:
        return costs.keyed([(key, value) for key in costs.listed(keys)])


class _Formatter(SandboxedFormatter):
    def __init__(self, run: Run) -> None:
        super().__init__(run.environment)
        self._run = run

    def format_field(self, value: Any, format_spec: str) -> Any:
        costs.check(costs.widths(format_spec))
        return self._run.note(format(value, format_spec))


@pass_context
def _tojson(
    run: Run,
    value: Any,
    ensure_ascii: bool = False,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    if not (ensure_ascii or sort_keys) and indent is None and separators is None:
        return _plain_json(value)
    encoder = json.JSONEncoder(
        ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
    gap = len(encoder.item_separator + encoder.key_separator)
    gap += max(indent, 0) if isinstance(indent, int) else weight(indent)
    costs.check(gap * (1 + weight(value) // 16))  # no item weighs less
    if indent is None:
        return encoder.encode(value)
    # Indents grow with the depth, and are written in Python.
    return metering.concat(map(run.note, encoder.iterencode(value)))


_plain_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def _trim(value: Any, chars: str | None = None) -> str:
    text = value if isinstance(value, str) else str(value)
    if chars:
        costs.check(costs.crossed(text, chars))
    return text.strip(chars)


def _strftime_now(pattern: str) -> str:
    costs.check(256 * len(pattern))  # the most that Python lets it write
    return datetime.now().strftime(pattern)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def _bounded(function: Callable[..., Any], bound: costs.Bound) -> Callable[..., Any]:
    """A filter, a test or an operator behind its bound. If it is lazy, each item is metered."""
    request = getattr(function, "jinja_pass_arg", None)
    first = request and _FIRST_ARGUMENTS[request.name]

    @pass_context
    def checked(run: Run, subject: Any, /, *options: Any, **named: Any) -> Any:
        subject = list(subject) if type(subject) is map else subject
        run.note((subject, options, named))
        costs.check(bound(subject, *options, **named))
        result = (partial(function, first(run)) if first else function)(subject, *options, **named)
        return map(run.note, result) if isinstance(result, Iterator) else result

    return checked


class Sandbox(ImmutableSandboxedEnvironment):
    """Access that is known to be safe skips Jinja's checks, which take most of the time."""

    intercepted_binops = frozenset(costs.OPERATORS)
    concat = staticmethod(metering.concat)

    def __init__(self) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, optimized=False)
        self.filters = {
            name: _bounded(self.filters[name], bound) if bound else self.filters[name]
            for name, bound in costs.FILTERS.items()
        }
        self.filters.update(metering.FILTERS, tojson=_tojson, trim=_trim)
        tests: dict[str, Any] = self.tests
        tests.update({name: _bounded(tests[name], bound) for name, bound in costs.TESTS.items()})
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
            if attribute in costs.OTHER_METHODS:
                return getattr(obj, attribute)
        elif kind is _Namespace:
            if attribute in obj.__dict__:
                return obj.__dict__[attribute]
        elif attribute in _PLAIN_ATTRIBUTES.get(kind, ()):
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        if type(obj) is dict and type(argument) is str and argument not in _DICT_ATTRIBUTES:
            return obj[argument] if argument in obj else self.undefined(None, obj, argument)
        return super().getitem(obj, argument)

    def wrap_str_format(self, value: Any) -> None:
        """A method can only be run by `call`, which sees to `format`."""

    def call_binop(self, run: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" or type(left) is not int or type(right) is not int:
            costs.check(costs.OPERATORS[operator](left, right))
        return self.binop_table[operator](left, right)

    def call(self, run: Any, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if options:
            options.pop("_loop_vars", None)
            options.pop("_block_vars", None)
        kind = type(function)
        if kind is BuiltinMethodType or (kind is MethodType and isinstance(function.__self__, str)):
            return run.note(_call_method(run, function, arguments, options))
        if kind is LoopContext:
            arguments = tuple(map(metering.iterated, arguments))
        elif kind is Macro:
            arguments = (run.eval_ctx, *arguments)
        elif arguments:
            run.note(arguments)
        if run.depth == limits.MAX_CHAT_DEPTH:
            raise LimitError(f"the chat template's recursion is over {run.depth} deep")
        run.depth += 1
        result = function(*arguments, **options)
        run.depth -= 1
        return run.note(result)

    # Filters such as `map` and `select` call these two for each item.
    def call_filter(self, name: str, value: Any, args: Any, kwargs: Any, context: Any) -> Any:  # type: ignore[override]
        return context.note(super().call_filter(name, value, args, kwargs, context))

    def call_test(self, name: str, value: Any, args: Any, kwargs: Any, context: Any) -> Any:  # type: ignore[override]
        return context.note(super().call_test(name, value, args, kwargs, context))


def _call_method(run: Run, method: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    subject, name = method.__self__, method.__name__
    if name not in (costs.TEXT_METHODS if isinstance(subject, str) else costs.OTHER_METHODS):
        raise SecurityError(f"the method {name!r} of a {type(subject).__name__} is not allowed")
    if bound := costs.TEXT_METHODS.get(name):
        if name == "join":
            arguments = tuple(map(costs.listed, arguments))
        run.note((arguments, options))
        costs.check(bound(subject, *arguments, **options))
        if name == "format":
            if type(subject) is not str:
                raise SecurityError("text that is marked as safe cannot be a format")
            return _Formatter(run).vformat(subject, arguments, options)
    return method(*arguments, **options)
