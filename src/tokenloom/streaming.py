"""Decodes the ids of a generation one step at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from operator import index
from typing import NamedTuple, Self

from tokenloom.definition import Fuse, Replace, StripDecoder
from tokenloom.engine.decoding.steps import strip
from tokenloom.errors import ArgumentError
from tokenloom.kernels.decoding.stream import Stream


class StreamDecoder(Stream):
    """The steps and `flush()`, joined, are the text that the ids add to the decoded prompt.

    Text that a step returns is final and never holds half a character. With `stop`, the text ends
    before the first of those strings to be completed. One stream serves one thread at a time.
    """

    stopped: str | None = None
    """The stop string that ended the text, once one has."""

    _edits: tuple["_Edit", ...] = ()
    _stops: tuple[str, ...] = ()
    _stop_openers: frozenset[str] = frozenset()
    _maybe_stop = ""
    # Held-back text that the caller has already, from the prompt or from a flush.
    _shown = ""

    def flush(self) -> str:
        """The text that was held back. Call it when the generation has ended."""
        ending = self._ending()
        for edit in self._edits:
            ending = edit.end(ending)
        text = self._drop_shown(ending)
        self._shown = ending
        self._sifts = bool(self._edits or self._stops or ending)
        if self._stops:
            text, self._maybe_stop = self._cut_at_stop(text) + self._maybe_stop, ""
        return text

    def copy(self) -> Self:
        """A stream that goes on from here by itself: for beams, and for rolling back."""
        twin = type(self).__new__(type(self))
        twin._copy_from(self)
        twin.__dict__.update(self.__dict__)
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def token_bytes(self, token_id: int) -> bytes:
        """The bytes of one id in the middle of a text, as log probabilities list them."""
        plan = self._decoder.plan()
        return bytes(plan.body[index(token_id)][plan.bare_pieces :])

    def _start_edits(self) -> bool:
        """Whether the plan's last steps can run on the text as it comes."""
        edits = _edits_for(self._decoder.plan().later_steps)
        self._edits, self._sifts = edits or (), bool(edits)
        return edits is not None

    def _start_stops(self, stop: str | Iterable[str] | None) -> None:
        if stops := _as_tuple(stop):
            if not all(isinstance(text, str) and text for text in stops):
                raise ArgumentError("each stop must be a string that is not empty")
            self._stops, self._stop_openers = stops, frozenset(text[0] for text in stops)
            self._sifts = True

    def _sift(self, text: str) -> str:
        if self._edits:
            edits = []
            for edit in self._edits:
                edit, text = edit.feed(text)
                edits.append(edit)
            self._edits = tuple(edits)
        if self._shown:
            text = self._drop_shown(text)
            self._sifts = bool(self._edits or self._stops or self._shown)
        return self._cut_at_stop(text) if self._stops else text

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


def _edits_for(steps: Sequence[object]) -> tuple[_Edit, ...] | None:
    """None if a step needs the whole text."""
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
                return None
    return tuple(edits) if steps else None
