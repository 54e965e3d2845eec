"""Finds the ASCII chunks that are certain to be one piece, but for case and a leading space."""

from tokenloom.definition import Definition, Lowercase, UnicodeForm
from tokenloom.engine.patterns.automaton import DEAD, START
from tokenloom.engine.splitting import normalized_tokens
from tokenloom.engine.splitting.stages import Action, Divide, sole_automaton, stages_of
from tokenloom.kernels.encoding.plain import PlainChunks

_SPACE = ord(" ")


def build_plain_chunks(definition: Definition) -> PlainChunks | None:
    """None unless the pipeline is one search whose matches are pieces."""
    automaton = sole_automaton(definition.splitters)
    if (
        automaton is None
        or len(automaton.moves) > 255
        or not all(isinstance(step, UnicodeForm | Lowercase) for step in definition.normalizers)
    ):
        return None
    (stage,) = stages_of(tuple(definition.splitters))
    symbols = bytearray(128)
    for symbol, members in enumerate(automaton.classes):
        members.paint(symbols, symbol)
    lowers = any(isinstance(step, Lowercase) for step in definition.normalizers)
    if lowers:
        symbols[ord("A") : ord("Z") + 1] = symbols[ord("a") : ord("z") + 1]
    moves = [list(map(row.__getitem__, symbols)) for row in automaton.moves]
    # A match that is noticed later beats an earlier one, so accepting at the barrier is enough.
    whole = [bool(mask >> automaton.barrier & 1) for mask in automaton.accepts]
    drops_space = (
        isinstance(stage, Divide)
        and stage.action is Action.KEEP_MATCHES
        and moves[START][_SPACE] == DEAD
        and not automaton.accepts[START]
        and not any(START in row for row in moves)
    )
    if drops_space:
        moves.append(moves[START].copy())
        whole.append(False)
        moves[START][_SPACE] = len(moves) - 1
    if any(_may_lie_in_a_match(token.content, moves) for token in normalized_tokens(definition)):
        return None
    return PlainChunks(moves, whole, drops_space=drops_space, lowers=lowers)


def _may_lie_in_a_match(text: str, moves: list[list[int]]) -> bool:
    states = set(range(len(moves))) if text.isascii() else set()
    for code in text.encode():
        states = {moves[state][code] for state in states} - {DEAD}
    return bool(states)
