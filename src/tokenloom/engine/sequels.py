"""Cuts that are safe only at some distance from the start of a match."""

from string import digits

from tokenloom.definition import Definition
from tokenloom.engine.patterns.automaton import DEAD, START, Automaton
from tokenloom.engine.rules import Rule
from tokenloom.engine.splitting.stages import sole_automaton
from tokenloom.kernels.charsets import ASCII, CharSet
from tokenloom.kernels.encoding.parts import LONG_NUMBER

_DIGITS = CharSet.of(digits)
_LONGEST_GROUP = 64


def sequel_of(definition: Definition, rule: Rule) -> Rule | None:
    r"""Where `rule` cuts, a match starts. If that is surely one character, cut after it too.

    This is how GPT-2's "\n\nWord" becomes three chunks. It holds only while `rule` is applied.
    """
    automaton = _automaton_on_raw_text(definition)
    if automaton is None or any(token.normalized for token in definition.added_tokens):
        return None
    if rule.earlier is not None or rule.after is None or rule.then is None:
        return None
    following = [i for i, members in enumerate(automaton.classes) if members & rule.then]
    needed = sum(1 << symbol for symbol in [*following, automaton.barrier])
    alone = CharSet()
    for members, state in zip(automaton.classes, automaton.moves[START], strict=False):
        ends = all(automaton.moves[state][symbol] == DEAD for symbol in following)
        if ends and automaton.accepts[state] & needed == needed:
            alone |= members & rule.after & ASCII
    return Rule(alone, rule.then, earlier=rule.before) if alone else None


def digit_group(definition: Definition) -> int:
    """The number of digits in each piece of a long number that starts after ASCII, or 0."""
    automaton = _automaton_on_raw_text(definition)
    if automaton is None or any(_may_overlap_number(t.content) for t in definition.added_tokens):
        return 0
    moves = automaton.moves
    digit = next((i for i, members in enumerate(automaton.classes) if not _DIGITS - members), None)
    others = [i for i, members in enumerate(automaton.classes) if members & (ASCII - _DIGITS)]
    if digit is None or any(moves[row[other]][digit] != DEAD for row in moves for other in others):
        return 0
    needed = 1 << digit | 1 << automaton.barrier
    state = START
    for size in range(_LONGEST_GROUP):
        if moves[state][digit] == DEAD:
            return size if automaton.accepts[state] & needed == needed else 0
        state = moves[state][digit]
    return 0


def _may_overlap_number(token: str) -> bool:
    return token[:1] in digits or token[-1] in digits or len(token) >= LONG_NUMBER


def _automaton_on_raw_text(definition: Definition) -> Automaton | None:
    automaton = sole_automaton(definition.splitters)
    if automaton is None or automaton.accepts[START] or definition.normalizers:
        return None
    return automaton
