"""Which stretches of a rendered conversation the assistant wrote."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter

from tokenloom.chat.controls import Span
from tokenloom.chat.conversation import Variables
from tokenloom.chat.sandbox import GENERATION_VARIABLES
from tokenloom.errors import ArgumentError

Render = Callable[[Variables], str]

_ASSISTANT_ROLES = ("assistant", "model")
_START, _END = "\ufdd0\ufdd1\ufdd0", "\ufdd0\ufdd2\ufdd0"


def mask_of(offsets: list[Span], spans: list[Span]) -> list[int]:
    """1 for each token that overlaps a span. Offsets are in order."""
    mask = [0] * len(offsets)
    for start, end in spans:
        first = bisect_right(offsets, start, key=itemgetter(1))
        last = bisect_left(offsets, end, first, key=itemgetter(0))
        mask[first:last] = [1] * (last - first)
    return mask


def tagged_spans(render: Render, variables: Variables, text: str) -> list[Span] | None:
    """The `generation` blocks, or None if marking them changes the text."""
    marked = render(variables | dict(zip(GENERATION_VARIABLES, (_START, _END), strict=True)))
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


class Turns:
    """Finds each reply by rendering the conversation up to its start, and up to its end.

    These are usually prefixes of the whole. Where they are not, because the template moves the
    system prompt or drops earlier reasoning, control tokens are counted.
    """

    def __init__(self, render: Render, controls: re.Pattern[str], text: str) -> None:
        self._render, self._controls, self._text = render, controls, text

    def spans(self, variables: Variables, unfinished: bool) -> Iterator[Span]:
        messages, done = variables["messages"], 0
        for number, message in enumerate(messages):
            if message.get("role") not in _ASSISTANT_ROLES:
                continue
            try:
                prompt, closed = (
                    self._render(variables | {"messages": some, "add_generation_prompt": opens})
                    for some, opens in ((messages[:number], True), (messages[: number + 1], False))
                )
                start, end = self._span(prompt, closed, unfinished and number == len(messages) - 1)
                if not done <= start <= end:
                    raise ArgumentError("its place in the text is out of order")
            except ArgumentError as error:
                raise ArgumentError(
                    f"there is no assistant mask, because message {number} cannot be located: "
                    f"{error}. Use a template that marks replies with {{% generation %}}"
                ) from None
            done = end
            if start < end:
                yield start, end

    def _span(self, prompt: str, closed: str, runs_on: bool) -> Span:
        if prompt == closed:
            raise ArgumentError("the template writes nothing for it")
        headers = list(self._controls.finditer(prompt))
        # Some templates end with the next reply's header whether or not it is asked for.
        if headers and prompt[headers[-1].end() :].strip():
            closed = closed.removesuffix(prompt[headers[-1].start() :])
        closed, closer = self._closing(closed)
        start = self._start(prompt, headers, closer)
        if runs_on:
            return start, len(self._text)
        if self._text.startswith(closed):
            return start, max(start, len(closed))
        if not closer or closed.count(closer) != prompt.count(closer) + 1:
            raise ArgumentError("later messages change its text, and no control token ends it")
        return start, self._after(closer, closed.count(closer))

    def _closing(self, closed: str) -> tuple[str, str]:
        """The text up to the control token that ends its last turn, and that token if any."""
        found = list(self._controls.finditer(closed))[-2:]
        if not found or closed[found[-1].end() :].strip():
            return closed, ""
        earlier, last = found[0], found[-1]
        # A token that ends the whole document is gone once more messages follow.
        if not self._text.startswith(closed[: last.end()]) and earlier is not last:
            up_to_earlier = closed[: earlier.end()]
            adjacent = not closed[earlier.end() : last.start()].strip()
            if adjacent and self._text.startswith(closed[: last.start()].rstrip()):
                return up_to_earlier, earlier[0]
        return closed[: last.end()], last[0]

    def _start(self, prompt: str, headers: list[re.Match[str]], closer: str) -> int:
        if self._text.startswith(prompt):
            return len(prompt)
        # The last part of the prompt that the whole text has too, after as many ended turns.
        end = len(prompt)
        for token in reversed(headers if closer else []):
            if token[0] == closer:
                break
            header, end = prompt[token.start() : end], token.start()
            start = self._after(header, prompt.count(header))
            if start >= 0 and self._text.count(closer, 0, start) == prompt.count(closer):
                return start
        raise ArgumentError("the text does not hold the prompt that the template writes for it")

    def _after(self, part: str, number: int) -> int:
        """The end of that occurrence of `part`, counted from 1, or -1."""
        found = next(islice(re.finditer(re.escape(part), self._text), number - 1, None), None)
        return found.end() if found else -1
