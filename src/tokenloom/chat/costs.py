"""The filters, methods and operators that a template may use, and what each can cost.

No value weighs more than the limit, so an operation that is linear in its operands needs no check.
Any other has a bound on the rest of its work, in characters, which is checked before it runs. A
bound takes the subject and then the operation's own arguments.
"""

import re
from collections.abc import Callable, Iterable, MappingView
from typing import Any

from jinja2.exceptions import SecurityError

from tokenloom import limits
from tokenloom.kernels.meter import too_much, weight

Bound = Callable[..., int]

# A step in Python, or a new object, costs about as much as copying so many characters.
_STEP = 64
# And this many comparisons in C cost about as much as one character.
_COMPARISONS = 32
_PERCENT_SPEC = re.compile(r"(?<=[%)])[-#+ .*\d]+")


def check(size: int) -> None:
    if size > limits.MAX_CHAT_CHARS:
        raise too_much()


def listed(items: Any) -> Any:
    """`items` with a length, for which each character of a text becomes an object."""
    if isinstance(items, str):
        check(stepwise(items))
    return list(items) if isinstance(items, str | map) else items


def stepwise(items: Any, *_: Any, **__: Any) -> int:
    return _STEP * _count(items)


def widths(spec: str) -> int:
    """The padding that a field of a format asks for."""
    check(stepwise(spec))
    return sum(int(digits) for digits in re.findall(r"\d+", spec))


def keyed(pairs: Any = (), /, **values: Any) -> dict[Any, Any]:
    """`dict`, behind its bound."""
    if not isinstance(pairs, dict):
        check(stepwise(pairs := listed(pairs)))
        pairs = [(key, value) for key, value in pairs]
        check(_hashed(key for key, _ in pairs))
    return dict(pairs, **values)


def _hashed(keys: Iterable[Any]) -> int:
    """Keys other than text can be chosen to collide, so that each is compared with all."""
    others = [key for key in keys if not isinstance(key, str)]
    return len(others) * weight(others) // _COMPARISONS


def _count(items: Any) -> int:
    return len(items) if hasattr(items, "__len__") else 0


def _widest(*values: Any, **named: Any) -> int:
    sizes = (abs(v) if isinstance(v, int) else weight(v) for v in (*values, *named.values()))
    return max(sizes, default=0)


def _padded(_: Any, *options: Any, **named: Any) -> int:
    return _widest(*options, **named)


def _each_character(text: Any, *_: Any, **__: Any) -> int:
    return _STEP * len(str(text))


def _split(text: str, sep: Any = None, maxsplit: int = -1) -> int:
    pieces = text.count(sep) if sep else len(text) // 2
    return _STEP // 4 * (pieces if maxsplit < 0 else min(pieces, maxsplit))


def _lines(text: Any, *_: Any, **__: Any) -> int:
    return _split(str(text))


def crossed(text: Any, sought: Any = None, *_: Any) -> int:
    """These may compare each character of the text with each of their first argument."""
    return _count(text) * weight(sought) // _COMPARISONS


def _split_backwards(text: str, sep: Any = None, maxsplit: int = -1) -> int:
    return _split(text, sep, maxsplit) + crossed(text, sep)


def _replaced(text: Any, old: Any, new: Any, *_: Any, **__: Any) -> int:
    return str(text).count(str(old)) * len(str(new))


def _indented(text: Any, width: Any = 4, *_: Any, **__: Any) -> int:
    check(_lines(text))
    return (len(str(text).splitlines()) + 1) * _widest(width)


def _percent(pattern: Any, *values: Any, **named: Any) -> int:
    check(_each_character(pattern))
    specs = " ".join(_PERCENT_SPEC.findall(text := str(pattern)))
    field = _widest(*values) if "*" in specs else 0
    return widths(specs) + text.count("%") * (field + weight((values, named)))


def _by_path(items: Any, attribute: Any = None, *_: Any, **__: Any) -> int:
    """Each item is asked for `attribute`, in which dots divide steps and commas divide keys."""
    check(_each_character(path := str(attribute)))
    steps, copies = 1 + path.count(".") + path.count(","), path.count(",")
    return steps * stepwise(items) + (copies and copies * weight(items))


def _by_any_path(items: Any, *options: Any, **named: Any) -> int:
    """Any option may be the attribute, or a default that stands in for it in each item."""
    given = (*options, *named.values())
    return _by_path(items, " ".join(map(str, given))) + _count(items) * weight(given)


def _mapped(items: Any, *_: Any, attribute: Any = None, **__: Any) -> int:
    return _by_path(items, attribute)


def _joined(items: Any, d: Any = "", attribute: Any = None) -> int:
    return _by_path(items, attribute) + _count(items) * len(str(d))


def _grouped(items: Any, *options: Any, **named: Any) -> int:
    return stepwise(items) + _STEP * _widest(*options, **named)


def _summed(items: Any, attribute: Any = None, start: Any = 0) -> int:
    """A sum of lists copies itself for each item."""
    copies = _count(items) if isinstance(start, list | tuple) else 0
    return _by_path(items, attribute) + copies * weight((items, start)) // _COMPARISONS


def _unique(items: Any, *options: Any, **named: Any) -> int:
    return _by_any_path(items, *options, **named) + _hashed(items or ())


def _digits(_: Any, precision: Any = 0, *__: Any, **___: Any) -> int:
    return _widest(precision) ** 2


def _product(left: Any, right: Any) -> int:
    count, items = (left, right) if isinstance(left, int) else (right, left)
    return count * weight(items) if isinstance(count, int) and _count(items) else 0


def _power(left: Any, right: Any) -> int:
    is_exact = isinstance(left, int) and isinstance(right, int)
    return _STEP * (left.bit_length() - 1) * right if is_exact and left else 0


def _remainder(left: Any, num: Any = 2) -> int:
    values = num if isinstance(num, tuple) else (num,)
    return _percent(left, *values) if isinstance(left, str) else 0


def _difference(left: Any, right: Any) -> int:
    if isinstance(left, MappingView) or isinstance(right, MappingView):
        raise SecurityError("it makes a set")  # whose members could be chosen to collide
    return 0


def _each(names: str, bound: Bound | None) -> dict[str, Any]:
    return dict.fromkeys(names.split(), bound)


OPERATORS: dict[str, Bound] = {"*": _product, "**": _power, "%": _remainder, "-": _difference}
TESTS: dict[str, Bound] = _each("divisibleby even odd", _remainder)

# With no bound, a filter is linear and makes one value. `trim` and `tojson` check for themselves.
FILTERS: dict[str, Bound | None] = {
    **_each("abs attr capitalize count d default e escape first float forceescape last", None),
    **_each("length lower random safe string truncate upper", None),
    **_each("dictsort items list reject reverse select", stepwise),
    **_each("groupby max min sort", _by_any_path),
    **_each("int title wordcount", _each_character),
    **_each("rejectattr selectattr", _by_path),
    **_each("batch slice", _grouped),
    "center": _padded,
    "format": _percent,
    "indent": _indented,
    "join": _joined,
    "map": _mapped,
    "replace": _replaced,
    "round": _digits,
    "sum": _summed,
    "unique": _unique,
}
TEXT_METHODS: dict[str, Bound | None] = {
    **_each("capitalize casefold count endswith find index lower partition removeprefix", None),
    **_each("removesuffix startswith swapcase title upper", None),
    **_each(" ".join(name for name in dir(str) if name.startswith("is")), None),
    **_each("lstrip rfind rindex rpartition rstrip strip", crossed),
    **_each("center ljust rjust zfill", _padded),
    "expandtabs": lambda text, tabsize=8: text.count("\t") * _widest(tabsize),
    "format": stepwise,
    "join": lambda separator, items: _joined(items, separator),
    "replace": _replaced,
    "rsplit": _split_backwards,
    "split": _split,
    "splitlines": _lines,
}
# Those of lists and dicts, which are all linear.
OTHER_METHODS = frozenset(["copy", "count", "get", "index", "items", "keys", "values"])
