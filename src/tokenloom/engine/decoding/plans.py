"""Folds as many decoder steps as it can into a table of each id's bytes.

Piecewise steps, then one step that joins, then a strip, leave nothing to do but copy. Steps after
those run on the joined text. In any other order, the table holds the bare pieces and all steps run.
"""

from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from tokenloom.definition import (
    ByteFallback,
    ByteLevelDecoder,
    Definition,
    Fuse,
    Replace,
    SentencePieceDecoder,
    StripDecoder,
    TokenKind,
)
from tokenloom.engine.decoding import steps
from tokenloom.engine.decoding.pieces import Pieces, list_pieces, skip_flags
from tokenloom.engine.decoding.sieve import Sieve
from tokenloom.engine.decoding.steps import Place, Step
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.errors import DefinitionError
from tokenloom.kernels.decoding.table import MARK, Surfaces
from tokenloom.kernels.decoding.text import repair
from tokenloom.kernels.normalizers.step import normalize
from tokenloom.kernels.tokens import Tokens


class Edge(IntEnum):
    """Which ids are read from the edge table. Skipped ids never count."""

    NONE = 0
    FIRST_PIECE = 1
    FIRST_VISIBLE = 2
    """All up to the first that is not empty in the body table."""
    WHILE_EMPTY = 3
    """All up to the first that is not empty in the edge table."""
    LAST_PIECE = 4


class Plan(NamedTuple):
    """What `kernels.decoding.decoder.Decoder` runs."""

    body: Surfaces
    edge: Surfaces | None = None
    edge_rule: Edge = Edge.NONE
    per_byte: bool = False
    """Broken UTF-8 gives a U+FFFD for each byte, and not for each sequence."""
    strip: tuple[int, int, int] = (0, 0, 0)
    """A byte, and how many copies of it go from the start and from the end of the text."""
    finish: Callable[[bytes], str] | None = None
    """Makes the text of the copied bytes, where those are not yet it."""
    later_steps: tuple[Step, ...] = ()
    """If `finish` only runs steps on the joined text, those steps."""
    bare_pieces: bool = False
    """No step was folded: `body` holds marked pieces."""
    skip_flags: Callable[[object], int] = skip_flags

    def sieve(self) -> Sieve:
        """A new one, for a stream."""
        return Sieve(self.later_steps)


def make_plan(definition: Definition, tokens: Tokens) -> Plan:
    pieces = list_pieces(definition, tokens)
    chain: Sequence[Step] = [steps.Spaces()] if definition.decoders is None else definition.decoders
    for step in chain:
        if isinstance(step, StripDecoder) and (
            len(step.character) != 1 or min(step.start, step.stop) < 0
        ):
            raise DefinitionError(f"{step} needs one character, and counts of 0 or more")
    steps.check_growth(chain)
    if len(chain) == 1 and isinstance(chain[0], SentencePieceDecoder):
        return _plan_sentencepiece(chain[0], definition, pieces)
    if plan := _plan_table(chain, pieces):
        return plan
    body = _tabulate(pieces, pieces.marked, keep_marks=True)
    return Plan(_flag(body, pieces), finish=partial(steps.run, chain), bare_pieces=True)


def _plan_table(chain: Sequence[Step], pieces: Pieces) -> Plan | None:
    piecewise = list(takewhile(lambda step: isinstance(step, steps.PIECEWISE), chain))
    match chain[len(piecewise) :]:
        case [] | [Fuse(), *_] as rest:
            joiner, later = None, list(rest)
        case [ByteLevelDecoder() as joiner, *later]:
            pass
        case [ByteFallback() as joiner, *later] if _may_fuse_first(later):
            pass
        case _:
            return None
    per_byte = joiner == ByteFallback()
    places = {place for step in piecewise if (place := steps.special_place(step))}
    # The kernel rewrites the last piece when the rest is final, so that piece may not end a run.
    if "last" in places and (per_byte or "first" in places):
        return None
    plan = Plan(_fold(piecewise, joiner, pieces, None), per_byte=per_byte)
    for place in places:
        rule = Edge.FIRST_PIECE if place == "first" else Edge.LAST_PIECE
        plan = plan._replace(edge=_fold(piecewise, joiner, pieces, place), edge_rule=rule)
    return _plan_later_steps(plan, later)


def _may_fuse_first(chain: Sequence[Step]) -> bool:
    """Replacing one character gives the same text before the pieces are joined as after."""
    return all(
        isinstance(step, Replace) and isinstance(step.pattern, str) and len(step.pattern) == 1
        for step in takewhile(lambda step: step != Fuse(), chain)
    )


def _plan_later_steps(plan: Plan, later: list[Step]) -> Plan:
    while later[:1] == [Fuse()]:
        del later[0]
    match later:
        case [StripDecoder(character, start, stop), *rest] if (
            character.isascii() and plan.edge_rule != Edge.LAST_PIECE
        ):
            strip = (ord(character), min(start, 1 << 62), min(stop, 1 << 62))
            plan, later = plan._replace(strip=strip), rest
    if not later:
        return plan

    def finish(raw: bytes) -> str:
        return steps.run(later, MARK + repair(raw, plan.per_byte).encode())

    return plan._replace(finish=finish, later_steps=tuple(later))


def _fold(
    piecewise: list[Step], joiner: Step | None, pieces: Pieces, place: Place | None
) -> Surfaces:
    marked = pieces.marked
    for step in piecewise:
        marked = steps.rewrite(step, marked, place)
    table = _tabulate(pieces, marked, read_alphabet=joiner == ByteLevelDecoder())
    if joiner == ByteFallback():
        overridden = set(pieces.added_ids)
        for index, byte in steps.byte_pieces(marked):
            if index >= len(pieces.kinds) or index not in overridden:
                table.put(pieces.id_at(index), byte)
    return _flag(table, pieces)


def _plan_sentencepiece(step: SentencePieceDecoder, definition: Definition, pieces: Pieces) -> Plan:
    def fold(marked: bytes) -> Surfaces:
        table = _tabulate(pieces, steps.replace(marked, "▁", " "), skips_end_runs=True)
        for token_id, byte in steps.byte_pieces(pieces.marked):
            if token_id < len(pieces.kinds) and pieces.kinds[token_id] == TokenKind.BYTE:
                table.put(token_id, byte)
        for token_id in definition.model.vocabulary.ids_of_kind(TokenKind.UNKNOWN):
            table.put(token_id, step.unknown_surface.encode())
        return _flag(table, pieces)

    plan = Plan(fold(pieces.marked), per_byte=True)
    if step.add_dummy_prefix or step.remove_extra_whitespaces:
        edge = fold(pieces.marked.replace(MARK + "▁".encode(), MARK))
        rule = Edge.WHILE_EMPTY if step.remove_extra_whitespaces else Edge.FIRST_VISIBLE
        plan = plan._replace(edge=edge, edge_rule=rule)
    if step.denormalizer:
        rewriters = build_rewriters([step.denormalizer])
        plan = plan._replace(finish=lambda raw: normalize(rewriters, repair(raw, True)))
    return plan


def _tabulate(
    pieces: Pieces, marked: bytes, *, skips_end_runs: bool = False, **reading: bool
) -> Surfaces:
    table = Surfaces(pieces.id_count, skips_end_runs=skips_end_runs)
    table.fill(marked, pieces.kinds, pieces.added_ids, **reading)
    return table


def _flag(table: Surfaces, pieces: Pieces) -> Surfaces:
    for token_id, flags in pieces.flags.items():
        table.put(token_id, table[token_id], flags)
    return table
