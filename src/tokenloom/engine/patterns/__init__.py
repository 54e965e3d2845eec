"""Patterns, compiled to matchers that mean what the pattern's own dialect means."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from tokenloom.definition import Definition, Pattern, Regex
from tokenloom.engine.patterns.automaton import START, build_automaton
from tokenloom.engine.patterns.parser import parse
from tokenloom.engine.patterns.tree import Atomic, Node, Position, may_be_empty, walk
from tokenloom.errors import TokenloomError, UnsupportedError
from tokenloom.kernels.charsets import CharSet
from tokenloom.kernels.splitting.matcher import Matcher, TableMatcher

if TYPE_CHECKING:
    from tokenloom.engine.patterns.links import Links


class Reach(NamedTuple):
    """The characters that a match can start with, hold and end with. Each may be too wide."""

    first: CharSet
    inside: CharSet
    last: CharSet


class Search:
    """A pattern, with what is known of it. Its `automaton` tells more than its `links` can."""

    def __init__(self, tree: Node, *, like_python: bool = False) -> None:
        self.tree = tree
        self.may_be_empty = may_be_empty(tree)
        self._like_python = like_python
        # Python has its own rule for what follows an empty match.
        self.automaton = None if like_python and self.may_be_empty else build_automaton(tree)

    @cached_property
    def matcher(self) -> Matcher:
        if self.automaton:
            return TableMatcher(*self.automaton)
        from tokenloom.engine.patterns.backtracking import build_backtracker

        return build_backtracker(self.tree, like_python=self._like_python)

    @cached_property
    def links(self) -> "Links | None":
        """None if there is an automaton, or if nothing can be told."""
        if self.automaton:
            return None
        from tokenloom.engine.patterns.links import find_links

        return find_links(self.tree)

    @cached_property
    def reach(self) -> Reach | None:
        """None if there is no automaton, or if a match may be empty."""
        if not self.automaton or self.may_be_empty:
            return None
        _, moves, accepts = self.automaton
        first = inside = last = 0
        for state, row in enumerate(moves):
            for symbol, target in enumerate(row):
                if target:
                    first |= (state == START) << symbol
                    inside |= 1 << symbol
                    last |= bool(accepts[target]) << symbol
        spell = self.automaton.characters
        return Reach(spell(first), spell(inside), spell(last))


@lru_cache(64)
def search_for(pattern: Pattern | CharSet) -> Search:
    """A `CharSet` matches any one of its characters."""
    if isinstance(pattern, CharSet):
        return Search(pattern)
    like_python = isinstance(pattern, Regex) and pattern.dialect == "python"
    return Search(parse(pattern), like_python=like_python)


def compile_pattern(pattern: Pattern | CharSet) -> Matcher:
    return search_for(pattern).matcher


def refuse_doubtful_patterns(definition: Definition) -> None:
    """For a definition that must give another library's ids. One of tokenloom's own has no need."""
    doubts: list[UnsupportedError] = []
    for step in (*definition.normalizers, *definition.splitters, *(definition.decoders or ())):
        if isinstance(pattern := getattr(step, "pattern", None), Regex):
            with suppress(TokenloomError):  # compiling it will raise that
                parse(pattern, doubts)
    if doubts:
        raise doubts[0]


def pattern_reach(pattern: Pattern | CharSet) -> Reach | None:
    """None unless matches are never empty and do not depend on the text around them."""
    search = search_for(pattern)
    contextual = any(isinstance(node, Atomic | Position) for node in walk(search.tree))
    return None if contextual else search.reach
