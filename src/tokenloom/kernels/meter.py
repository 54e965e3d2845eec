"""The account of one rendering of a chat template, which sees the result of each operation."""

from types import BuiltinMethodType
from typing import Any

import cython
from cython import double, size_t
from cython.cimports.cpython.time import monotonic
from cython.cimports.tokenloom.kernels.meter import (
    ESCAPE,
    ITEM,
    OBJECT,
    character_bytes,
    references,
)
from jinja2 import Undefined
from jinja2.exceptions import SecurityError

from tokenloom import limits
from tokenloom.errors import LimitError

AUDIT_SECONDS = cython.declare(double, 0.1)
ALL = cython.declare(size_t, 1 << 62)
DEEPEST = cython.declare(size_t, limits.MAX_CHAT_DEPTH)
MOST_BITS = cython.declare(size_t, limits.MAX_CHAT_NUMBER_BITS)

# Short in print and compared by identity, and no attribute leads from them to other data.
_OPAQUE = (Undefined, BuiltinMethodType, map)
_VIEWS = (type({}.keys()), type({}.values()), type({}.items()))


@cython.cclass
class Meter:
    """No value is too heavy, so no linear operation is slow. A subclass's `audit` does the rest."""

    given = cython.declare(size_t, visibility="readonly")
    _most: size_t
    _since_audit: size_t
    _next_audit: double
    _made: list  # type: ignore[type-arg]

    def open(self, given: object, allowance: size_t) -> None:
        """What the template is given does not count against it."""
        self.given = _weigh(given, ALL, 0)
        self._most, self._made = allowance + self.given, []
        self._next_audit = monotonic() + AUDIT_SECONDS

    def close(self) -> None:
        """A rendering is part of a cycle, which must not keep its values until it is collected."""
        self._made = []

    def note_text(self, value: Any) -> Any:
        self._note(value)
        return value if isinstance(value, str) else self._note(str(value))

    def note(self, value: Any) -> Any:
        return self._note(value)

    @cython.cfunc
    def _note(self, value: Any) -> Any:
        size: size_t = _weigh(value, self._most, 0)
        if size > self._most:
            raise too_much()
        if size:
            self._made.append(value)
            self._since_audit += size + OBJECT
        if self._since_audit > self._most or monotonic() > self._next_audit:
            self.audit(self._alive())
            self._since_audit, self._next_audit = 0, monotonic() + AUDIT_SECONDS
        return value

    @cython.cfunc
    def _alive(self) -> list:  # type: ignore[type-arg]
        """Forget the values that only the account holds, each before the parts it was made of."""
        distinct = list({id(each): each for each in self._made}.values())
        self._made = []
        while distinct:
            value = distinct.pop()
            if references(value) > 1:
                self._made.append(value)
        self._made.reverse()
        return self._made


def too_much() -> LimitError:
    return LimitError(
        f"the chat template makes over {limits.MAX_CHAT_CHARS:,} characters, "
        "or does as much work in one step"
    )


def weight(value: object) -> int:
    """About the length of `value` in print, where a part that is shared counts each time."""
    return _weigh(value, ALL, 0)


@cython.cfunc
@cython.exceptval(-1, check=False)
def _weigh(value: Any, most: size_t, depth: size_t) -> cython.Py_ssize_t:
    """It stops early, once past `most`."""
    if isinstance(value, str):
        return len(value) * character_bytes(value) * (ESCAPE if depth else 1)
    if value is None or value is True or value is False:
        return 0
    if depth > DEEPEST:
        raise LimitError(f"a value in the chat template is nested over {DEEPEST} deep")
    total: size_t = 0
    if isinstance(value, dict):
        for key, item in cython.cast(dict, value).items():
            total += 2 * ITEM + _weigh(key, most - total, depth + 1)
            if total <= most:
                total += _weigh(item, most - total, depth + 1)
            if total > most:
                break
    elif isinstance(value, int):
        total = value.bit_length()
        if total > MOST_BITS:
            raise LimitError(f"the chat template makes a number of over {MOST_BITS:,} bits")
    elif isinstance(value, (list, tuple, _VIEWS)):
        for item in value:
            total += ITEM + _weigh(item, most - total, depth + 1)
            if total > most:
                break
    elif isinstance(value, float):
        total = OBJECT
    elif isinstance(value, range):
        total = len(value) * (ITEM + max(abs(value.start), abs(value.stop)).bit_length())
    elif depth and not isinstance(value, _OPAQUE):
        # A namespace could grow after the list that holds it was weighed.
        raise SecurityError(f"a {type(value).__name__} cannot be used as data")
    return total
