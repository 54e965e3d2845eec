"""Operations that can make a huge value in one step, each with a bound that is checked first."""

import re
from collections.abc import Callable, ItemsView, Iterator, KeysView, ValuesView
from typing import Any

from tokenloom import limits
from tokenloom.errors import LimitError

_ITEM_WEIGHT = 16
_MOST_BITS = 1 << 14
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


def _listed(_: Any, *options: Any) -> int:
    return _ITEM_WEIGHT * _widest(options)


def _rounded(_: Any, *options: Any) -> int:
    _check_bits(_widest(options))
    return 0


def _each(character: str) -> Callable[..., int]:
    return lambda text, *options: (str(text).count(character) + 1) * _widest(options)


def _wrapped(text: Any, *options: Any) -> int:
    return weight(text) * weight([*options]) // _ITEM_WEIGHT


def _replaced(text: Any, old: Any = "", new: Any = "", *_: Any) -> int:
    return weight(text) + str(text).count(str(old)) * len(str(new))


def _joined(items: Any, separator: Any = "", *_: Any) -> int:
    return weight(items) + len(items) * len(str(separator))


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
    "batch": _listed,
    "center": _padded,
    "format": _formatted,
    "indent": _each("\n"),
    "join": _joined,
    "replace": _replaced,
    "round": _rounded,
    "slice": _listed,
    "wordwrap": _wrapped,
}


def bounded(
    function: Callable[..., Any], bound: Callable[..., int], hidden: int = 0
) -> Callable[..., Any]:
    """`function`, behind its bound. Jinja itself passes the first `hidden` arguments."""

    def checked(*arguments: Any, **options: Any) -> Any:
        listed = [list(item) if isinstance(item, Iterator) else item for item in arguments]
        check(bound(*listed[hidden:], *options.values()))
        return function(*listed, **options)

    return checked
