"""Where the split steps let text be cut. docs/architecture.md says what a rule promises."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from tokenloom.definition import Definition, Splitter
from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.engine.patterns.automaton import Automaton
from tokenloom.engine.rules import Rule, or_anything
from tokenloom.engine.sets import SPACE
from tokenloom.engine.splitting.boxes import certain_splits
from tokenloom.engine.splitting.ranking import best_first
from tokenloom.engine.splitting.stages import Action, Divide, MarkSpaces, stages_of
from tokenloom.engine.splitting.unlinked import unlinked_splits
from tokenloom.kernels.charsets import EVERYTHING, CharSet

_MOST_PASSED_ON = 24


def split_rules(splitters: Sequence[Splitter], model_rules: list[Rule]) -> list[Rule]:
    """The rules that are safe before the steps, best first, given those that are safe after."""
    stages = stages_of(tuple(splitters))
    rules = model_rules
    for number, stage in reversed(list(enumerate(stages))):
        whole = not any(isinstance(earlier, Divide) for earlier in stages[:number])
        if isinstance(stage, Divide):
            own, passed = _own_rules(stage, whole), _through_gaps(stage, rules)
            rules = best_first([*own, *passed])[:_MOST_PASSED_ON] if passed else list(own)
        elif isinstance(stage, MarkSpaces):
            rules = _through_marks(stage, rules, whole)
        else:
            rules = _narrowed(rules, _spelled_within)
    return rules


def keep_spaces_leading(rules: list[Rule], *, inside_runs: bool = False) -> list[Rule]:
    """Give up the cuts after a space, except one before the last of a run, or all `inside_runs`.

    " word" is then one look-up and not two, and so is an indentation.
    """
    kept: list[Rule] = []
    for rule in rules:
        before, after = or_anything(rule.before), or_anything(rule.after)
        if " " not in before or rule.then is not None:
            kept.append(rule)
            continue
        if before - SPACE:
            kept.append(rule._replace(before=before - SPACE))
        if " " in after:
            kept.append(Rule(SPACE, SPACE, rule.earlier, None if inside_runs else ~SPACE))
    return list(dict.fromkeys(kept))


@lru_cache(16)
def _own_rules(stage: Divide, whole: bool) -> tuple[Rule, ...]:
    """`whole` says that no earlier stage splits, so that a cut shows as the barrier."""
    if links := stage.search.links:
        return tuple(unlinked_splits(links, stage.action))
    automaton = stage.search.automaton
    if automaton is None or stage.search.may_be_empty:
        return ()
    rules = certain_splits(automaton, stage.action, automaton.barrier if whole else automaton.end)
    if _end_sensitive(automaton):
        # A cut at the very end would take SEGMENT_END from the text before it.
        rules = [rule._replace(after=or_anything(rule.after)) for rule in rules]
    return tuple(rules)


def _through_gaps(stage: Divide, rules: list[Rule]) -> list[Rule]:
    """Among characters that no match can hold, a cut only divides a gap. Later rules judge that."""
    if not rules or stage.action == Action.KEEP_MATCHES:
        return []
    if not (reach := stage.search.reach or stage.search.links):
        return []
    bounded = [
        rule._replace(before=or_anything(rule.before), after=or_anything(rule.after))
        for rule in rules
    ]
    return _narrowed(bounded, lambda members: members - reach.inside)


def _through_marks(stage: MarkSpaces, rules: list[Rule], whole: bool) -> list[Rule]:
    marked = CharSet.of(" " + stage.mark)
    passed = []
    for rule in _narrowed(rules, lambda members: _unmarked(members, stage.mark)):
        after = or_anything(rule.after)
        if stage.prepend == "never" or after <= marked:
            passed.append(rule)
        elif whole or stage.prepend == "first":
            # The prefix goes to the first chunk alone, which therefore must not be empty.
            passed.append(rule._replace(before=or_anything(rule.before)))
        elif after & marked:
            # Every piece gets a prefix, unless it already starts with one.
            passed.append(rule._replace(after=after & marked))
    return passed


def _narrowed(rules: list[Rule], narrow: Callable[[CharSet], CharSet]) -> list[Rule]:
    changed = [Rule(*[None if each is None else narrow(each) for each in rule]) for rule in rules]
    return list(filter(Rule.can_hold, changed))


def _spelled_within(members: CharSet) -> CharSet:
    """The ASCII characters that the byte alphabet spells as one of `members`."""
    return CharSet.of("".join([chr(code) for code in range(128) if BYTE_ALPHABET[code] in members]))


def end_sensitive(definition: Definition) -> CharSet:
    """The last characters of a chunk for which SEGMENT_END can change how it is split."""
    stages = stages_of(tuple(definition.splitters))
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
