"""Where a reply stands in the text of a template that does not mark it."""

import re
from itertools import islice, takewhile

from tokenloom.chat.controls import Span
from tokenloom.chat.conversation import Variables
from tokenloom.chat.metering import Clock
from tokenloom.chat.template import Template
from tokenloom.errors import ArgumentError


def _unasked(prompt: str, tokens: list[re.Match[str]], closed: str) -> str:
    """The next reply's header, if the template ends with one whether or not it is asked for."""
    shared = list(takewhile(lambda token: closed.endswith(prompt[token.start() :]), tokens[::-1]))
    if not shared:
        return ""
    # Both may share the token that ends a turn as well, which no role or other text follows.
    first = shared.pop()
    following = shared[-1].start() if shared else len(prompt)
    return prompt[first.start() if prompt[first.end() : following].strip() else following :]


class Turns:
    """Finds each reply by rendering the conversation up to its start, and up to its end.

    These are usually prefixes of the whole. Where they are not, because the template moves the
    system prompt or drops earlier reasoning, control tokens are counted.
    """

    def __init__(
        self,
        template: Template,
        controls: re.Pattern[str],
        variables: Variables,
        text: str,
        unfinished: bool,
    ) -> None:
        self._template, self._controls, self._variables = template, controls, variables
        self._text, self._unfinished = text, unfinished

    def spans(self, numbers: list[int], done: int, clock: Clock) -> list[Span]:
        """Of the messages with these numbers, none of which starts before `done`."""
        messages, spans = self._variables["messages"], []
        for number in numbers:
            clock.check()
            try:
                prompt = self._part(messages[:number], opens=True)
                closed = self._part(messages[: number + 1], opens=False)
                runs_on = self._unfinished and number == len(messages) - 1
                start, end = self._span(prompt, closed, runs_on)
                if not done <= start <= end:
                    raise ArgumentError("its place in the text is out of order")
            except ArgumentError as error:
                raise ArgumentError(
                    f"there is no assistant mask, because message {number} cannot be located: "
                    f"{error}. Use a template that marks replies with {{% generation %}}"
                ) from None
            spans.append((start, done := end))
        return spans

    def _part(self, messages: list[Variables], *, opens: bool) -> str:
        changes = {"messages": messages, "add_generation_prompt": opens}
        return self._template.render(self._variables | changes)

    def _span(self, prompt: str, closed: str, runs_on: bool) -> Span:
        if prompt == closed:
            raise ArgumentError("the template writes nothing for it")
        headers = list(self._controls.finditer(prompt))
        closed, closer = self._closing(closed.removesuffix(_unasked(prompt, headers, closed)))
        start = self._start(prompt, headers, closer)
        return start, len(self._text) if runs_on else self._end(start, prompt, closed, closer)

    def _end(self, start: int, prompt: str, closed: str, closer: str) -> int:
        text, controls = self._text, self._controls
        if text.startswith(closed):
            return max(start, len(closed))
        if not closer:
            # No token ends a turn, so look for the text that follows its reasoning.
            said = controls.split(closed[len(prompt) :])[-1]
            at = text.find(said, start)
            if said.strip() and at >= 0 and not controls.sub("", text[start:at]).strip():
                return at + len(said)
            raise ArgumentError("later messages change its text, and no control token ends it")
        # The last turn may end with a token of its own.
        body = closed.removesuffix(closer)
        if text.startswith(body) and (other := controls.match(text, len(body))):
            return other.end()
        end = self._after(closer, closed.count(closer))
        most = len(controls.findall(closed, len(prompt))) + len(controls.findall(prompt)[-2:])
        is_one_turn = closed.count(closer) == prompt.count(closer) + 1
        if end < 0 or not is_one_turn or len(controls.findall(text, start, end)) > most:
            raise ArgumentError("later messages change its text, and the token that ends it")
        return end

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
        # A prompt may end by opening the reasoning, which a finished turn leaves out.
        if len(headers) > 1 and not self._controls.sub("", prompt[headers[-2].start() :]).strip():
            opened = headers[-1].start()
            if headers[-1][0] != closer and self._text.startswith(prompt[:opened]):
                return opened
        raise ArgumentError("the text does not hold the prompt that the template writes for it")

    def _after(self, part: str, number: int) -> int:
        """The end of that occurrence of `part`, counted from 1, or -1."""
        found = next(islice(re.finditer(re.escape(part), self._text), number - 1, None), None)
        return found.end() if found else -1
