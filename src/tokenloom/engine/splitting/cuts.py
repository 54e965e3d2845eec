"""Where the split steps let text be cut. docs/architecture.md says what a rule promises."""

from collections.abc import Sequence

from tokenloom.definition import Definition, Splitter
from tokenloom.engine.patterns.automaton import Automaton
from tokenloom.engine.rules import Rule
from tokenloom.engine.splitting.stages import Divide, MarkSpaces, stages_of
from tokenloom.kernels.charsets import EVERYTHING, CharSet

SPACE = CharSet.of(" ")


def split_rules(splitters: Sequence[Splitter], model_rules: list[Rule]) -> list[Rule]:
    return [] if splitters else model_rules


def end_sensitive(definition: Definition) -> CharSet:
    """The last characters of a chunk for which SEGMENT_END can change how it is split."""
    stages = stages_of(definition.splitters)
    for number, stage in enumerate(stages):
        if isinstance(stage, Divide):
            members = _end_sensitive(stage.search.automaton)
            for rewrite in reversed(stages[:number]):
                if isinstance(rewrite, MarkSpaces):
                    members = _unmarked(members, rewrite.mark)
                elif members:
                    members = EVERYTHING
            return members
    return CharSet()


def _end_sensitive(automaton: Automaton | None) -> CharSet:
    if automaton is None:
        return CharSet()
    differs = [(row >> automaton.end ^ row >> automaton.barrier) & 1 for row in automaton.accepts]
    last = {symbol for row in automaton.moves for symbol, state in enumerate(row) if differs[state]}
    return automaton.characters(sum(1 << symbol for symbol in last))


def _unmarked(members: CharSet, mark: str) -> CharSet:
    """The characters that are in `members` once spaces are written as `mark`."""
    return members | SPACE if mark in members else members - SPACE
