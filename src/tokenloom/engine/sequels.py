"""Cuts that are safe only one character after another cut."""

from tokenloom.definition import Definition
from tokenloom.engine.patterns.automaton import DEAD, START
from tokenloom.engine.rules import Rule
from tokenloom.engine.splitting.stages import Action, Divide, stages_of
from tokenloom.kernels.charsets import ASCII, CharSet


def sequel_of(definition: Definition, rule: Rule) -> Rule | None:
    r"""Where `rule` cuts, a match starts. If that is surely one character, cut after it too.

    This is how GPT-2's "\n\nWord" becomes three chunks. It holds only while `rule` is applied.
    """
    match stages_of(tuple(definition.splitters)):
        case (Divide(search, Action.KEEP_MATCHES | Action.ISOLATE),) if search.automaton:
            automaton = search.automaton
        case _:
            return None
    if (
        definition.normalizers
        or any(token.normalized for token in definition.added_tokens)
        or automaton.accepts[START]
        or rule.earlier is not None
        or rule.after is None
        or rule.then is None
    ):
        return None
    following = [i for i, members in enumerate(automaton.classes) if members & rule.then]
    needed = sum(1 << symbol for symbol in [*following, automaton.barrier])
    alone = CharSet()
    for members, state in zip(automaton.classes, automaton.moves[START], strict=False):
        ends = all(automaton.moves[state][symbol] == DEAD for symbol in following)
        if ends and automaton.accepts[state] & needed == needed:
            alone |= members & rule.after & ASCII
    return Rule(alone, rule.then, earlier=rule.before) if alone else None
