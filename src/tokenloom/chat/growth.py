"""Operations that can take huge memory or time in one step, and the bounds checked before them."""

import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from jinja2.filters import do_trim

from tokenloom import limits
from tokenloom.errors import LimitError

_ITEM_WEIGHT = 16
_MOST_BITS = 1 << 14
_MOST_STEPS = 1 << 30
_CONTAINERS = (list, tuple, range, dict, KeysView, ValuesView, ItemsView)
_FIELD = re.compile(r"%(?:\([^()]*\))?([-#+ .*\d]*)|\{[^{}:]*(:[^}]*)?")


def check(size: int) -> None:
    if size > limits.MAX_CHAT_CHARS:
        raise LimitError(f"the chat template makes over {limits.MAX_CHAT_CHARS:,} characters")


def weight(value: Any) -> int:
    """About the length of `value` in print, where a part that is shared counts each time."""
    total = 0
    waiting: list[Any] = [value]
    while waiting and total <= limits.MAX_CHAT_CHARS:
        item = waiting.pop()
        if isinstance(item, str | bytes):
            total += len(item)
        elif isinstance(item, _CONTAINERS):
            total += _ITEM_WEIGHT * len(item)
            waiting += [*item, *item.values()] if isinstance(item, dict) else item
    return total


SLOW_SEARCHES = frozenset(["strip", "lstrip", "rstrip", "rfind", "rindex", "rsplit", "rpartition"])
"""Methods that may compare each character of the text with each of their first argument."""


def check_search(text: Any, sought: Any) -> None:
    _check_steps(weight(text) * weight(sought))


def _check_steps(steps: int) -> None:
    if steps > _MOST_STEPS:
        raise LimitError(f"the chat template asks for over {_MOST_STEPS:,} steps in one operation")


def trim(value: Any, chars: str | None = None) -> str:
    if chars:
        check_search(str(value), chars)
    return do_trim(value, chars)


def multiply(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        _check_bits(left.bit_length() + right.bit_length())
    elif isinstance(left, int) or isinstance(right, int):
        check(left * weight(right) if isinstance(left, int) else right * weight(left))
    return left * right


def power(left: Any, right: Any) -> Any:
    if isinstance(left, int) and isinstance(right, int):
        _check_bits((left.bit_length() - 1) * right)
    return left**right


def modulo(left: Any, right: Any) -> Any:
    if isinstance(left, str):
        check(_formatted(left, *(right if isinstance(right, tuple) else [right])))
    return left % right


def _check_bits(bits: int) -> None:
    if bits > _MOST_BITS:
        raise LimitError(f"the chat template makes a number of over {_MOST_BITS:,} bits")


def _widest(values: tuple[Any, ...]) -> int:
    return max((abs(v) if isinstance(v, int) else weight(v) for v in values), default=0)


def _formatted(pattern: Any, *values: Any) -> int:
    specs = ["".join(groups) for groups in _FIELD.findall(str(pattern))]
    widths = sum(int(digits[:12]) for spec in specs for digits in re.findall(r"[1-9]\d*", spec))
    takes_width = any("*" in spec or "{" in spec for spec in specs)
    return widths + len(specs) * (_widest(values) if takes_width else weight(values))


def _padded(_: Any, *options: Any) -> int:
    return _widest(options)


def _listed(items: Any, *options: Any) -> int:
    return _itemized(items) + _ITEM_WEIGHT * _widest(options)


def _itemized(items: Any, *_: Any) -> int:
    """These make an object of each item, which in a text is each character."""
    return _ITEM_WEIGHT * len(items) if isinstance(items, str | bytes) else 0


def _summed(items: Any, *options: Any) -> int:
    """A sum of lists copies itself for each item."""
    if any(isinstance(option, list | tuple) for option in options):
        _check_steps(len(items) * weight([items, *options]) // _ITEM_WEIGHT)
    return 0


def _rounded(_: Any, *options: Any) -> int:
    _check_bits(_widest(options))
    return 0


def _each(character: str) -> Callable[..., int]:
    return lambda text, *options: (str(text).count(character) + 1) * _widest(options)


def _wrapped(text: Any, *options: Any) -> int:
    return _itemized(text) + weight(text) * weight([*options]) // _ITEM_WEIGHT


def _replaced(text: Any, old: Any = "", new: Any = "", *_: Any) -> int:
    return weight(text) + str(text).count(str(old)) * len(str(new))


def _joined(items: Any, separator: Any = "", *_: Any) -> int:
    return _itemized(items) + weight(items) + len(items) * len(str(separator))


def _translated(text: str, table: Any) -> int:
    return len(text) * _widest(tuple(table.values() if isinstance(table, dict) else table))


# Each bound takes the subject and then the arguments.
METHODS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(["center", "ljust", "rjust", "zfill", "to_bytes"], _padded),
    "expandtabs": _each("\t"),
    "format": _formatted,
    "format_map": _formatted,
    "join": lambda separator, items: _joined(items, separator),
    "replace": _replaced,
    "translate": _translated,
}
FILTERS: dict[str, Callable[..., int]] = {
    **dict.fromkeys(["groupby", "list", "reverse", "sort", "striptags", "unique"], _itemized),
    "batch": _listed,
    "center": _padded,
    "format": _formatted,
    "indent": _each("\n"),
    "join": _joined,
    "replace": _replaced,
    "round": _rounded,
    "slice": _listed,
    "sum": _summed,
    "urlize": _wrapped,
    "wordwrap": _wrapped,
}


def _gathered(items: Iterator[Any]) -> list[Any]:
    gathered, total = [], 0
    for item in items:
        check(total := total + _ITEM_WEIGHT + weight(item))
        gathered.append(item)
    return gathered


def bounded(
    function: Callable[..., Any], bound: Callable[..., int], hidden: int = 0
) -> Callable[..., Any]:
    """`function`, behind its bound. Jinja itself passes the first `hidden` arguments."""

    def checked(*arguments: Any, **options: Any) -> Any:
        listed = [_gathered(item) if isinstance(item, Iterator) else item for item in arguments]
        check(bound(*listed[hidden:], *options.values()))
        return function(*listed, **options)

    return checked
