"""Reduce the split steps to two kinds of stage: searches that split, and rewrites."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from tokenloom import limits
from tokenloom.definition import (
    Behavior,
    ByteAlphabet,
    Digits,
    FixedLength,
    Metaspace,
    PrefixSpace,
    PrependScheme,
    Punctuation,
    Regex,
    Split,
    Splitter,
    UnicodeScripts,
    Whitespace,
    WhitespaceSplit,
)
from tokenloom.engine.patterns import Search, search_for
from tokenloom.engine.patterns.automaton import Automaton
from tokenloom.engine.patterns.tree import Repeat, choice, sequence
from tokenloom.engine.properties import property_set, step_scripts
from tokenloom.engine.sets import union
from tokenloom.errors import DefinitionError, LimitError
from tokenloom.kernels.charsets import EVERYTHING, CharSet


class Action(IntEnum):
    """What a stage does to each piece. A gap is the text between two matches."""

    KEEP_MATCHES = 0
    KEEP_GAPS = 1
    ISOLATE = 2
    ISOLATE_RUNS = 3
    CUT_BEFORE = 4
    CUT_AFTER = 5
    REWRITE = 6
    REWRITE_FIRST = 7
    """Rewrite, with SEGMENT_START set only for a piece at offset 0 of the original text."""


class Divide(NamedTuple):
    search: Search
    action: Action


class MarkSpaces(NamedTuple):
    mark: str
    prepend: PrependScheme


Stage = Divide | MarkSpaces | ByteAlphabet

# Plain, and inverted.
_ACTIONS: dict[Behavior, tuple[Action, Action]] = {
    "removed": (Action.KEEP_GAPS, Action.KEEP_MATCHES),
    "isolated": (Action.ISOLATE, Action.ISOLATE),
    "contiguous": (Action.ISOLATE_RUNS, Action.ISOLATE_RUNS),
    "merged_with_next": (Action.CUT_BEFORE, Action.CUT_AFTER),
    "merged_with_previous": (Action.CUT_AFTER, Action.CUT_BEFORE),
}


def sole_automaton(splitters: Sequence[Splitter]) -> Automaton | None:
    """The automaton of the only stage, if that makes a piece of each match."""
    match stages_of(tuple(splitters)):
        case (Divide(search, Action.KEEP_MATCHES | Action.ISOLATE),):
            return search.automaton
    return None


@lru_cache(16)
def stages_of(splitters: tuple[Splitter, ...]) -> tuple[Stage, ...]:
    if len(splitters) > limits.MAX_SPLIT_STEPS:
        raise LimitError(
            f"there are {len(splitters):,} split steps; the limit is {limits.MAX_SPLIT_STEPS}"
        )
    if splitters == (WhitespaceSplit(), Punctuation()):
        # One search does the work of both.
        marks = property_set("step:punctuation")
        words = Repeat(~(marks | property_set("space")), 1)
        return (Divide(Search(choice(marks, words)), Action.KEEP_MATCHES),)
    return tuple(stage for step in splitters for stage in _reduce(step))


def _reduce(step: Splitter) -> Iterator[Stage]:
    match step:
        case Split(pattern, behavior, invert):
            yield _divide(search_for(pattern), behavior, invert)
        case Whitespace():
            yield Divide(search_for(Regex(r"\w+|[^\w\s]+", "fancy")), Action.KEEP_MATCHES)
        case WhitespaceSplit():
            yield Divide(search_for(property_set("space")), Action.KEEP_GAPS)
        case Punctuation(behavior):
            yield _divide(search_for(property_set("step:punctuation")), behavior)
        case Digits(individual):
            behavior = "isolated" if individual else "contiguous"
            yield _divide(search_for(property_set("step:digits")), behavior)
        case UnicodeScripts():
            yield Divide(_script_runs(), Action.KEEP_MATCHES)
        case FixedLength(length) if 0 < length < 1 << 31:
            yield Divide(Search(Repeat(EVERYTHING, 1, length)), Action.KEEP_MATCHES)
        case PrefixSpace():
            yield MarkSpaces(" ", "always")
        case Metaspace(mark, "always" | "first" | "never" as prepend, split) if _is_character(mark):
            yield MarkSpaces(mark, prepend)
            if split:
                yield Divide(search_for(mark), Action.CUT_BEFORE)
        case ByteAlphabet():
            yield step
        case _:
            raise DefinitionError(f"{step!r} is not a possible split step")


def _is_character(text: str) -> bool:
    return len(text) == 1 and not "\ud800" <= text <= "\udfff"


def _divide(search: Search, behavior: Behavior, invert: bool = False) -> Divide:
    if behavior not in _ACTIONS:
        raise DefinitionError(f"the behavior {behavior!r} is none of {', '.join(_ACTIONS)}")
    if behavior == "contiguous" and isinstance(search.tree, CharSet):
        return Divide(Search(Repeat(search.tree, 1)), Action.ISOLATE)
    return Divide(search, _ACTIONS[behavior][bool(invert)])


def _script_runs() -> Search:
    """A character of no script stays with the run before it, and is dropped if there is none."""
    scripts = step_scripts()
    neutral = ~union(scripts)
    return Search(choice(*[sequence(script, Repeat(script | neutral, 0)) for script in scripts]))
