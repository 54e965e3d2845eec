"""Finds the ASCII chunks that are certain to be one piece, but for case and a leading space."""

from tokenloom.definition import Definition, Lowercase, Regex, Replace, UnicodeForm
from tokenloom.engine.patterns.automaton import DEAD, START, Automaton
from tokenloom.engine.splitting import normalized_tokens
from tokenloom.engine.splitting.stages import Action, Divide, stages_of
from tokenloom.kernels.encoding.plain import PlainChunks

_SPACE = ord(" ")
_WHITESPACE = b" \t\n\v\f\r"
_COLLAPSE_SPACES = Replace(Regex(r"\s+"), " ")
_MOST_STATES = 255


def build_plain_chunks(definition: Definition) -> PlainChunks | None:
    """None unless each stage is a search whose matches are pieces."""
    steps = [step for step in definition.normalizers if step != _COLLAPSE_SPACES]
    if not all(isinstance(step, UnicodeForm | Lowercase) for step in steps):
        return None
    actions, automata = [], []
    for stage in stages_of(tuple(definition.splitters)):
        if not isinstance(stage, Divide) or not stage.search.automaton:
            return None
        actions.append(stage.action)
        automata.append(stage.search.automaton)
    if not automata or not set(actions) <= {Action.KEEP_MATCHES, Action.ISOLATE}:
        return None
    lowers = any(isinstance(step, Lowercase) for step in steps)
    if not (together := _run_together(automata, lowers)):
        return None
    moves, whole = together
    collapses = len(steps) < len(definition.normalizers)
    if collapses and any(row[code] != DEAD for row in moves for code in _WHITESPACE):
        return None
    first = automata[0]
    drops_space = (
        actions[0] is Action.KEEP_MATCHES
        and first.moves[START][_symbols(first, lowers)[_SPACE]] == DEAD
        and not first.accepts[START]
        and not any(START in row for row in moves)
    )
    if drops_space:
        moves.append(moves[START].copy())
        whole.append(False)
        moves[START][_SPACE] = len(moves) - 1
    if any(_may_lie_in_a_match(token.content, moves) for token in normalized_tokens(definition)):
        return None
    return PlainChunks(moves, whole, drops_space=drops_space, lowers=lowers)


def _run_together(
    automata: list[Automaton], lowers: bool
) -> tuple[list[list[int]], list[bool]] | None:
    """The moves of all at once, by ASCII code, and whether each has then matched the whole text."""
    columns = list(zip(*(_symbols(automaton, lowers) for automaton in automata), strict=True))
    states = [(DEAD,) * len(automata), (START,) * len(automata)]
    moves = []
    for state in states:
        rows = [automaton.moves[own] for automaton, own in zip(automata, state, strict=True)]
        targets = {}
        for column in dict.fromkeys(columns):
            target = tuple(map(list.__getitem__, rows, column))
            states += [target] * (DEAD not in target and target not in states)
            targets[column] = DEAD if DEAD in target else states.index(target)
        if len(states) > _MOST_STATES:
            return None
        moves.append([targets[column] for column in columns])
    # A match that is noticed later beats an earlier one, so accepting at the end is enough. Only
    # the first stage sees a barrier there.
    ends = [automata[0].barrier, *(automaton.end for automaton in automata[1:])]
    whole = [
        all(a.accepts[own] >> end & 1 for a, own, end in zip(automata, state, ends, strict=True))
        for state in states
    ]
    return moves, whole


def _symbols(automaton: Automaton, lowers: bool) -> bytearray:
    symbols = bytearray(128)
    for symbol, members in enumerate(automaton.classes):
        members.paint(symbols, symbol)
    if lowers:
        symbols[ord("A") : ord("Z") + 1] = symbols[ord("a") : ord("z") + 1]
    return symbols


def _may_lie_in_a_match(text: str, moves: list[list[int]]) -> bool:
    states = set(range(len(moves))) if text.isascii() else set()
    for code in text.encode():
        states = {moves[state][code] for state in states} - {DEAD}
    return bool(states)
