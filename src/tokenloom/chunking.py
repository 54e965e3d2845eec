"""Slices of a text that fit a budget of tokens, each counted as the model will see it."""

import re
import unicodedata
from collections.abc import Iterator
from operator import index
from typing import NamedTuple

from tokenloom.engine.assembly import Engine
from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.kernels.chunking.budget import Meter
from tokenloom.kernels.chunking.places import last_break

_WORD_START = re.compile(r"(?<=\s)\S")
_JOINER = "\u200d"
_LONGEST_CLUSTER = 32
_FAR_OVER = 256  # tokens
_STRIDE = 1 << 14
_new_tuple = tuple.__new__  # skips the Python frame of a named tuple's own constructor


class Chunk(NamedTuple):
    """`text` is the original's `[start:end]`. `token_count` includes the template's tokens."""

    text: str
    start: int
    end: int
    token_count: int


class Budget:
    """So many tokens of one encoder, less those that its template takes."""

    def __init__(self, engine: Engine, max_tokens: int, with_template: bool) -> None:
        self.encoder = encoder = engine.encoder(False)
        self.cleans = engine.definition.cleanup is not None
        self.max_tokens = min(index(max_tokens), 1 << 48)
        self.fixed = (encoder.opening_count + encoder.closing_count) * with_template
        self.room = self.max_tokens - self.fixed
        if self.room < 0:
            raise ArgumentError(
                f"max_tokens is {max_tokens}, but an empty text has {self.fixed} tokens. Raise it"
                + ", or pass add_special_tokens=False" * bool(self.fixed)
            )

    def meter(self, text: str, stride: int) -> Meter:
        if not isinstance(text, str):
            raise ArgumentTypeError(f"the text must be a str, not {type(text).__name__}")
        return Meter(self.encoder, str.__str__(text), self.room, stride)


def truncate(engine: Engine, text: str, max_tokens: int, with_template: bool) -> str:
    if _count_if_short(engine, text, max_tokens, with_template):
        return text
    budget = Budget(engine, max_tokens, with_template)
    meter = budget.meter(text, min(budget.room + 128, _STRIDE))
    end, step = meter.reach(0, budget.room, False), 1
    may_fit = end < len(text) and not meter.overruns
    if may_fit and not engine.is_surely_over(text, budget.room) and _all_fits(budget, text, end):
        return text[:]
    while meter.count(0, end := _character_end(text, 0, end)) > budget.room:
        end, step = max(end - step, 0), 2 * step
    return text[:end]


def _count_if_short(engine: Engine, text: str, max_tokens: int, with_template: bool) -> int:
    """The count of a text that is so short that it is worth trying whole, if it fits. Else 0."""
    if type(text) is not str or type(max_tokens) is not int or not 0 < len(text) <= 2 * max_tokens:
        return 0
    count: int = engine.encoder(False).count(text, with_template)
    return count if count <= max_tokens else 0


def _all_fits(budget: Budget, text: str, end: int) -> bool:
    """Even if a start is over: a long stretch with no cut can be one unknown token, or none."""
    count, room = budget.encoder.count, budget.room
    # A cleanup reads all that it is given, but does not look past the end of a line.
    line_end = text.find("\n", 2 * end + 8 * _FAR_OVER) + 1 if budget.cleans else 0
    if line_end and count(text[:line_end], False, room + _FAR_OVER) > room + _FAR_OVER:
        return False
    return count(text, False, room) <= room


def chunk(
    engine: Engine, text: str, max_tokens: int, overlap: int, with_template: bool
) -> list[Chunk]:
    count = 0 if overlap != 0 else _count_if_short(engine, text, max_tokens, with_template)
    # A budget that only the template fills is refused below.
    if 0 < count < max_tokens:
        return [_new_tuple(Chunk, (text, 0, len(text), count))]
    return list(_chunks(Budget(engine, max_tokens, with_template), text, overlap))


def _chunks(budget: Budget, text: str, overlap: int) -> Iterator[Chunk]:
    meter, room = budget.meter(text, _STRIDE), budget.room
    text = str.__str__(text)
    if not 0 <= overlap < budget.room:
        raise ArgumentError(
            f"max_tokens leaves room for {budget.room} tokens of text in a chunk, so overlap must "
            f"be from 0 to {budget.room - 1}, not {overlap}"
            if budget.room
            else f"max_tokens must be over {budget.fixed}, to leave room for text"
        )
    start = done = 0
    while done < len(text):
        found = meter.easy_end(start, done, room) or _end(meter, text, start, done, room)
        # A chunk must add something new, if need be at the cost of its overlap.
        found = found or _end(meter, text, start := done, done, room)
        if found is None:
            raise ArgumentError(
                f"the character at {done} needs over {budget.max_tokens} tokens. Raise max_tokens"
            )
        done, count = found
        yield _new_tuple(Chunk, (text[start:done], start, done, count + budget.fixed))
        more = overlap and done < len(text)
        start = _overlap_start(meter, text, start, done, count, overlap) if more else done


def _end(meter: Meter, text: str, start: int, done: int, room: int) -> tuple[int, int] | None:
    """The best place after `done` at which the text from `start` fits, and its count."""
    limit, step = max(meter.reach(start, room, False), done + 1), 1
    while limit > done:
        end = limit if limit == len(text) else _best_end(text, done, limit)
        if (count := meter.count(start, end)) <= room:
            return end, count
        limit, step = max(end - step, min(end - 1, done + 1)), 2 * step
    return None


def _best_end(text: str, start: int, limit: int) -> int:
    end = last_break(text, start, limit, True) or _character_end(text, start, limit)
    return end if end > start else limit


def _character_end(text: str, start: int, end: int) -> int:
    """Step back out of a letter with marks, an emoji sequence or CRLF, unless it is endless."""
    for at in range(end, max(start, end - _LONGEST_CLUSTER) - 1, -1):
        if at in (start, len(text)) or not _joined(text[at - 1], text[at]):
            return at
    return end


def _joined(before: str, after: str) -> bool:
    if after < "\u0300":
        return before == "\r" and after == "\n"
    return (
        unicodedata.category(after)[0] == "M"
        or _JOINER in (before, after)
        or "\U0001f3fb" <= after <= "\U0001f3ff"
        or "\udc00" <= after <= "\udfff"
    )


def _overlap_start(meter: Meter, text: str, start: int, end: int, count: int, overlap: int) -> int:
    """The start of a chunk's last words, which have at most `overlap` of its `count` tokens."""
    start, step = max(meter.reach(start, max(count - overlap, 0), False), start + 1), 1
    while start < end:
        word = _WORD_START.search(text, start, min(start + _LONGEST_CLUSTER, end))
        start = word.start() if word else start
        if not _joined(text[start - 1], text[start]) and meter.count(start, end) <= overlap:
            return start
        start, step = start + step, 2 * step
    return end
