"""Derives a definition's cut rules, and packs the best of them for the scanner."""

from collections.abc import Callable, Sequence

from tokenloom.definition import ByteAlphabet, Definition, Metaspace, PrefixSpace
from tokenloom.engine import added, normalizers
from tokenloom.engine.rules import ASTRAL, PLANE, Rule
from tokenloom.engine.seams import Seams
from tokenloom.engine.splitting import (
    end_sensitive,
    normalized_tokens,
    split_rules,
)
from tokenloom.kernels.charsets import EVERYTHING, CharSet
from tokenloom.kernels.encoding.scan import Cuts
from tokenloom.kernels.models.fragments import Fragmenter

_RULES = 8
_KINDS = 31  # and one more for the edge of the text


def splits_text(definition: Definition) -> bool:
    """Whether a segment can become more than one piece."""
    return not all(
        isinstance(step, PrefixSpace | ByteAlphabet)
        or (isinstance(step, Metaspace) and not step.split)
        for step in definition.splitters
    )


def segment_rules(definition: Definition, model_rules: list[Rule], edges_used: int) -> list[Rule]:
    """The rules that are safe on a raw segment, best first."""
    rules = split_rules(definition.splitters, model_rules)
    tokens = normalized_tokens(definition)
    rules = added.pull_back(tokens, rules, edges_used=edges_used)
    end_matters = bool(tokens or end_sensitive(definition))
    return normalizers.pull_back_steps(definition.normalizers, rules, end_matters=end_matters)


def build_cuts(
    rules: Sequence[Rule],
    seams: Seams | None = None,
    fragmenter: Fragmenter | None = None,
    sequel_of: Callable[[Rule], Rule | None] | None = None,
    digit_group: int = 0,
) -> Cuts:
    """Take rules in order, for as long as the scanner has bits and kinds for them."""
    chosen: list[list[CharSet | None]] = []
    seam_sets = (
        [CharSet()] * 2 if seams is None else [seams.letters, _reaching_planes(seams.spoilers)]
    )
    kinds = _refine([EVERYTHING], seam_sets)
    waiting = list(reversed(rules))
    while waiting:
        rule = waiting.pop()
        places = [_whole_planes(s) for s in (rule.earlier, rule.before, rule.after, rule.then)]
        refined = _refine(kinds, places)
        useful = all(members is None or members for members in places) and places not in chosen
        if useful and len(refined) <= _KINDS and len(chosen) < _RULES:
            chosen.append(places)
            kinds = refined
            if sequel_of is not None and (sequel := sequel_of(rule)):
                waiting.append(sequel)
    kind_of = bytearray(PLANE + 1)
    for number, kind in enumerate(kinds, 1):
        kind.paint(kind_of, number)
    # NUL joins short rows, so it stands for the edge. A text's own only loses the cuts beside it.
    kind_of[0] = 0
    samples = [None, *(kind.first() for kind in kinds)]
    tables = [
        bytes(
            sum(_admits(rule[place], code) << bit for bit, rule in enumerate(chosen))
            for code in samples
        )
        for place in range(4)
    ]
    tables += [bytes(_admits(members, code) for code in samples) for members in seam_sets]
    return Cuts(bytes(kind_of), tables, None if seams is None else fragmenter, digit_group)


def _refine(kinds: list[CharSet], sets: Sequence[CharSet | None]) -> list[CharSet]:
    for members in filter(None, sets):
        kinds = [part for kind in kinds for part in (kind & members, kind - members) if part]
    return kinds


def _reaching_planes(members: CharSet) -> CharSet:
    return members | ASTRAL if members & ASTRAL else members


def _whole_planes(members: CharSet | None) -> CharSet | None:
    """The scanner has one kind for all astral characters, so a set keeps all of them or none."""
    return members if members is None or not ASTRAL - members else members - ASTRAL


def _admits(members: CharSet | None, code: int | None) -> bool:
    return members is None or (code is not None and code in members)
