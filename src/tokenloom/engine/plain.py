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
# Beside an automaton's own states: no match has started anywhere in the text so far.
_GAP = -1


def build_plain_chunks(definition: Definition) -> PlainChunks | None:
    """None unless each stage is a search."""
    steps = [step for step in definition.normalizers if step != _COLLAPSE_SPACES]
    if not all(isinstance(step, UnicodeForm | Lowercase) for step in steps):
        return None
    actions, automata = [], []
    for stage in stages_of(tuple(definition.splitters)):
        if not isinstance(stage, Divide) or not stage.search.automaton:
            return None
        actions.append(stage.action)
        automata.append(stage.search.automaton)
    lowers = any(isinstance(step, Lowercase) for step in steps)
    if not automata or not (together := _run_together(automata, actions, lowers)):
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
    for token in normalized_tokens(definition):
        _rule_out(token.content, moves, lowers)
    return PlainChunks(moves, whole, drops_space=drops_space, lowers=lowers)


def _run_together(
    automata: list[Automaton], actions: list[Action], lowers: bool
) -> tuple[list[list[int]], list[bool]] | None:
    """The moves of all at once, by ASCII code, and whether all then keep the text in one piece."""
    columns = list(zip(*(_symbols(automaton, lowers) for automaton in automata), strict=True))
    states = [(DEAD,) * len(automata), (START,) * len(automata)]
    moves = []
    for state in states:
        rows = list(map(_row, automata, actions, state))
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
    return moves, [all(map(_is_one_piece, automata, actions, state, ends)) for state in states]


def _row(automaton: Automaton, action: Action, state: int) -> list[int]:
    """The state that follows on each symbol."""
    first = automaton.moves[START]
    if state == _GAP:
        return [_GAP if target == DEAD else DEAD for target in first]
    if state == START and action is not Action.KEEP_MATCHES and not automaton.accepts[START]:
        # If a scan can come back to START, being there does not show that nothing was read.
        restarts = any(START in row for row in automaton.moves)
        return first if restarts else [_GAP if target == DEAD else target for target in first]
    return automaton.moves[state]


def _is_one_piece(automaton: Automaton, action: Action, state: int, end: int) -> bool:
    if state == _GAP:
        return True
    return action is not Action.KEEP_GAPS and bool(automaton.accepts[state] >> end & 1)


def _symbols(automaton: Automaton, lowers: bool) -> bytearray:
    symbols = bytearray(128)
    for symbol, members in enumerate(automaton.classes):
        members.paint(symbols, symbol)
    if lowers:
        symbols[ord("A") : ord("Z") + 1] = symbols[ord("a") : ord("z") + 1]
    return symbols


def _rule_out(token: str, moves: list[list[int]], lowers: bool) -> None:
    """Take away each move that could complete an added token."""
    if not token or not token.isascii():
        return
    states = set(range(len(moves)))
    for code in token[:-1].encode():
        states = {moves[state][code] for state in states}
    for state in states:
        moves[state][ord(token[-1])] = DEAD
        if lowers:
            moves[state][ord(token[-1].swapcase())] = DEAD
