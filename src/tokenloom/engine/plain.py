"""Finds the ASCII chunks that are certain to be one piece, as they stand."""

from tokenloom.definition import Definition, UnicodeForm
from tokenloom.engine.splitting.stages import Action, Divide, stages_of
from tokenloom.kernels.plain import PlainChunks


def build_plain_chunks(definition: Definition) -> PlainChunks | None:
    """None unless the pipeline is one search whose matches are pieces."""
    stages = stages_of(tuple(definition.splitters))
    if (
        len(stages) != 1
        or not isinstance(stage := stages[0], Divide)
        or stage.action not in (Action.KEEP_MATCHES, Action.ISOLATE)
        or not all(isinstance(step, UnicodeForm) for step in definition.normalizers)
        or any(token.normalized for token in definition.added_tokens)
    ):
        return None
    automaton = stage.search.automaton
    if automaton is None or len(automaton.moves) > 256:
        return None
    symbols = bytearray(128)
    for symbol, members in enumerate(automaton.classes):
        members.paint(symbols, symbol)
    # A match that is noticed later beats an earlier one, so accepting at the barrier is enough.
    return PlainChunks(
        [list(map(row.__getitem__, symbols)) for row in automaton.moves],
        [bool(accepts >> automaton.barrier & 1) for accepts in automaton.accepts],
    )
