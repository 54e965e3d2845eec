"""What a stream still does to text that is settled: the last decoder steps, and stop strings."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from tokenloom.definition import Fuse, Replace, StripDecoder
from tokenloom.engine.decoding.steps import strip
from tokenloom.errors import ArgumentError


class Sieve:
    """`sift` and `flush` return the text to let out, and the sieve if it is still needed."""

    stopped: str | None = None
    _stops: tuple[str, ...] = ()
    _stop_openers: frozenset[str] = frozenset()
    _maybe_stop = ""
    # Held-back text that the caller has already, from the prompt or from a flush.
    _shown = ""

    def __init__(self, later_steps: Sequence[object]) -> None:
        self.edits = _edits_for(later_steps)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def stop_at(self, stop: str | Iterable[str] | None) -> None:
        stops = _as_tuple(stop)
        if not all(isinstance(text, str) and text for text in stops):
            raise ArgumentError("each stop must be a string that is not empty")
        self._stops, self._stop_openers = stops, frozenset(text[0] for text in stops)

    def sift(self, text: str) -> tuple[str, Self | None]:
        if self.edits:
            edits = []
            for edit in self.edits:
                edit, text = edit.feed(text)
                edits.append(edit)
            self.edits = tuple(edits)
        if self._shown:
            text = self._drop_shown(text)
        return (self._cut_at_stop(text), self) if self._stops else (text, self._if_needed())

    def flush(self, ending: str) -> tuple[str, Self | None]:
        for edit in self.edits:
            ending = edit.end(ending)
        text = self._drop_shown(ending)
        self._shown = ending
        if self._stops:
            text, self._maybe_stop = self._cut_at_stop(text) + self._maybe_stop, ""
        return text, self._if_needed()

    def _if_needed(self) -> Self | None:
        return self if self.edits or self._stops or self._shown else None

    def _drop_shown(self, text: str) -> str:
        pairs = enumerate(zip(text, self._shown, strict=False))
        same = next(
            (at for at, (new, old) in pairs if new != old), min(len(text), len(self._shown))
        )
        self._shown = self._shown[same:] if same == len(text) else ""
        return text[same:]

    def _cut_at_stop(self, text: str) -> str:
        if self.stopped:
            return ""
        if not self._maybe_stop and self._stop_openers.isdisjoint(text):
            return text
        text, self._maybe_stop = self._maybe_stop + text, ""
        # The match that ends first wins, so that it does not matter how the ids were grouped.
        found = [(at + len(stop), at) for stop in self._stops if (at := text.find(stop)) >= 0]
        if found:
            end, start = min(found)
            self.stopped = text[start:end]
            return text[:start]
        start = min(_open_match(text, stop) for stop in self._stops)
        self._maybe_stop = text[start:]
        return text[:start]


def _as_tuple(stop: str | Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(stop, str) or not isinstance(stop, Iterable):
        return () if stop is None else (stop,)
    return tuple(stop)


def _open_match(text: str, wanted: str) -> int:
    """Where the longest end of `text` starts that more text could make into `wanted`."""
    start = max(len(text) - len(wanted) + 1, 0)
    while (start := text.find(wanted[0], start)) >= 0:
        if wanted.startswith(text[start:]):
            return start
        start += 1
    return len(text)


class _Edit(NamedTuple):
    """A decoder step on the joined text, part-way through that text."""

    step: Replace | StripDecoder
    held: str = ""

    def feed(self, text: str) -> tuple["_Edit", str]:
        """The edit after more text, and the output that is final."""
        step, text = self.step, self.held + text
        if isinstance(step, Replace):
            *done, rest = text.split(str(step.pattern))
            start = _open_match(rest, str(step.pattern))
            return _Edit(step, rest[start:]), step.content.join([*done, rest[:start]])
        rest = strip(replace(step, stop=0), text)
        step = replace(step, start=0 if rest else step.start - len(text))
        final = strip(step, rest)
        return _Edit(step, rest[len(final) :]), final

    def end(self, text: str) -> str:
        edit, final = self.feed(text)
        return final + edit.held if isinstance(self.step, Replace) else final


def _edits_for(steps: Sequence[object]) -> tuple[_Edit, ...]:
    """None at all if a step needs the whole text."""
    edits = []
    for step in steps:
        match step:
            case StripDecoder():
                edits.append(_Edit(step))
            case Replace(str(old)) if old:
                edits.append(_Edit(step))
            case Fuse():
                pass
            case _:
                return ()
    return tuple(edits)
