"""Which stretches of a rendered conversation the assistant wrote."""

import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from operator import itemgetter

from tokenloom import limits
from tokenloom.chat.controls import Span
from tokenloom.chat.conversation import Variables, render
from tokenloom.chat.metering import Clock
from tokenloom.chat.template import GENERATION_VARIABLES, Template
from tokenloom.chat.turns import Turns
from tokenloom.errors import ArgumentError, LimitError

_ASSISTANT_ROLES = ("assistant", "model")
_AT_ONCE = 6
_START, _END = "\ufdd0\ufdd1\ufdd0", "\ufdd0\ufdd2\ufdd0"


def mask_of(offsets: list[Span], spans: list[Span]) -> list[int]:
    """1 for each token that overlaps a span. Offsets are in order."""
    mask = [0] * len(offsets)
    for start, end in spans:
        first = bisect_right(offsets, start, key=itemgetter(1))
        last = bisect_left(offsets, end, first, key=itemgetter(0))
        mask[first:last] = [1] * (last - first)
    return mask


def reply_spans(
    template: Template, controls: re.Pattern[str], variables: Variables, text: str, unfinished: bool
) -> list[Span]:
    """`text` is what the template wrote, and `controls` finds the control tokens in it."""
    tagged = template.has_generation_tags and _tagged_spans(template, variables, text, unfinished)
    return tagged or _untagged_spans(template, controls, variables, text, unfinished)


def _tagged_spans(
    template: Template, variables: Variables, text: str, unfinished: bool
) -> list[Span] | None:
    """The `generation` blocks, or None if marking them changes the text."""
    marks = dict(zip(GENERATION_VARIABLES, (_START, _END), strict=True))
    marked = render(template, unfinished, variables | marks)
    parts = re.split(f"({_START}|{_END})", marked)
    if "".join(parts[::2]) != text:
        return None
    spans, opened, at = [], [], 0
    for part, mark in zip(parts[::2], parts[1::2], strict=False):
        at += len(part)
        if mark == _START:
            opened.append(at)
        elif not opened:
            return None
        elif (start := opened.pop()) < at:
            spans.append((start, at))
    return sorted(spans + [(start, len(text)) for start in opened])


def _untagged_spans(
    template: Template, controls: re.Pattern[str], variables: Variables, text: str, unfinished: bool
) -> list[Span]:
    """Finding a reply costs as much as all the messages before it.

    So later replies are found a few at a time in an excerpt, which is trusted only if the stretch
    from the end of the reply before them to the end of the last is the same in the whole text.
    """
    whole = Turns(template, controls, variables, text, unfinished)
    exchanges = _Exchanges(variables["messages"])
    seconds = limits.CHAT_SECONDS + limits.MASK_SECONDS_PER_REPLY * len(exchanges.replies)
    clock = Clock(seconds, "the chat template ran, to locate the replies,")
    spans = whole.spans(exchanges.replies[:_AT_ONCE], 0, clock)

    def in_excerpt(first: int, done: int) -> list[Span] | None:
        messages, numbers = exchanges.excerpt(first - 1, first + _AT_ONCE)
        fewer = variables | {"messages": messages}
        with suppress(ArgumentError):
            short = render(template, unfinished, fewer)
            turns = Turns(template, controls, fewer, short, unfinished)
            (_, at), *found = turns.spans(numbers, 0, clock)
            if text.startswith(short[at : found[-1][1]], done):
                return [(start + done - at, end + done - at) for start, end in found]
        return None

    rereads = 0
    for first in range(_AT_ONCE, len(exchanges.replies), _AT_ONCE):
        numbers, done = exchanges.replies[first : first + _AT_ONCE], spans[-1][1]
        if not (found := in_excerpt(first, done)):
            # Counting the whole conversation refuses a long one while its prefixes are still short.
            rereads += len(numbers) * len(variables["messages"])
            if rereads > limits.MAX_MASK_REREADS:
                raise LimitError(
                    "there is no assistant mask, because this template's replies can only be "
                    "located by all the messages before them, and replies times messages is over "
                    f"{limits.MAX_MASK_REREADS:,}. Mark the replies with {{% generation %}}"
                )
        spans += found or whole.spans(numbers, done, clock)
    return [(start, end) for start, end in spans if start < end]


class _Exchanges:
    """A conversation, cut before each reply. Roles still alternate if exchanges are left out."""

    def __init__(self, messages: list[Variables]) -> None:
        roles = [message.get("role") for message in messages]
        self.replies = [at for at, role in enumerate(roles) if role in _ASSISTANT_ROLES]
        self._messages, self._bounds = messages, [*self.replies, len(messages)]
        # How a template writes a reply can depend on whether the user, or anyone, speaks later.
        asked = max((at for at, role in enumerate(roles) if role == "user"), default=0)
        self._telling = {bisect_right(self.replies, asked) - 1, len(self.replies) - 1}

    def excerpt(self, start: int, stop: int) -> tuple[list[Variables], list[int]]:
        """These exchanges, between the opening and some later ones, and their replies' numbers."""
        count = len(self.replies)
        later = sorted(index for index in {stop, *self._telling} if stop <= index < count)
        messages, numbers = self._messages[: self.replies[0]], []
        for index in (*range(start, min(stop, count)), *later):
            numbers += [len(messages)] * (index < stop)
            messages += self._messages[self._bounds[index] : self._bounds[index + 1]]
        return messages, numbers
