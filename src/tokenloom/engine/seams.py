"""Where the scanner may cut inside a run of CJK letters. docs/architecture.md has the argument."""

from typing import NamedTuple

from tokenloom.definition import (
    Definition,
    Normalizer,
    Prepend,
    Replace,
    SentencePieceNormalizer,
    UnicodeForm,
)
from tokenloom.engine.patterns.automaton import DEAD, START, Automaton
from tokenloom.engine.sets import NOTHING
from tokenloom.engine.splitting.stages import Action, Divide, MarkSpaces, stages_of
from tokenloom.kernels.charsets import CharSet

# All have three bytes. No normal form changes the first set, or joins it to a neighbour.
_HAN = CharSet.from_ranges([(0x4E00, 0x9FFF)])
_KANA_HAN_AND_HANGUL = CharSet.from_ranges([(0x3041, 0xD7A3)])
_MOST_STATES = 64


class Seams(NamedTuple):
    """Two `letters` may be cut apart as far as the pipeline goes, unless their run follows one of
    the `spoilers`."""

    letters: CharSet
    spoilers: CharSet


def find_seams(definition: Definition, known: CharSet) -> Seams | None:
    """`known` are the characters that the model can spell alone."""
    letters = _KANA_HAN_AND_HANGUL & known
    for step in definition.normalizers:
        letters &= _left_alone(step)
    if any(
        t.normalized and (t.single_word or not t.content.isascii()) for t in definition.added_tokens
    ):
        return None
    stages = stages_of(tuple(definition.splitters))
    match stages:
        case (MarkSpaces("▁" | " ", _),):
            return Seams(letters, NOTHING)
    spoilers = NOTHING
    for stage in stages:
        if not isinstance(stage, Divide) or not (own := _through_search(stage)):
            return None
        letters, spoilers = letters & own.letters, spoilers | own.spoilers
    # The spoilers are told from the raw text, where the automata see normalized text. And short
    # rows are joined by NUL, which is then taken for the edge of a text.
    if (spoilers - letters and definition.normalizers) or 0 in spoilers:
        return None
    return Seams(letters, spoilers - letters)


def _through_search(stage: Divide) -> Seams | None:
    """Where a cut only divides one of the stage's pieces: a gap, or a match."""
    automaton, reach = stage.search.automaton, stage.search.reach
    if automaton is None or reach is None:
        return None
    if 0x4E00 not in reach.inside:
        return None if stage.action is Action.KEEP_MATCHES else Seams(~reach.inside, NOTHING)
    keeps_matches_apart = stage.action in (Action.KEEP_MATCHES, Action.ISOLATE)
    return _inside_a_match(automaton) if keeps_matches_apart else None


def _left_alone(step: Normalizer) -> CharSet:
    """The letters that a step keeps, and keeps side by side."""
    match step:
        case UnicodeForm():
            return _HAN
        case Replace(" ", "▁") | Prepend("▁") | SentencePieceNormalizer(charsmap=b""):
            return _KANA_HAN_AND_HANGUL
    return NOTHING


def _inside_a_match(automaton: Automaton) -> Seams | None:
    """After a letter, a scan must be as one that began with it, and be certain to match."""
    moves, accepts = automaton.moves, automaton.accepts
    letter = next(i for i, members in enumerate(automaton.classes) if 0x4E00 in members)
    inside = moves[START][letter]
    if len(moves) > _MOST_STATES or accepts[START] or _may_fail(automaton, inside):
        return None
    afresh = {DEAD, *(state for state in range(len(moves)) if _alike(automaton, state, inside))}
    if moves[inside][letter] not in afresh - {DEAD}:
        return None
    spoilers = NOTHING
    for symbol, members in enumerate(automaton.classes):
        if any(moves[row[symbol]][letter] not in afresh for row in moves):
            spoilers |= members
    return Seams(automaton.classes[letter], spoilers)


def _may_fail(automaton: Automaton, state: int) -> bool:
    """Whether some text leads from `state` to no further match."""
    seen = [state]
    for current in seen:
        for symbol, following in enumerate(automaton.moves[current]):
            if not automaton.accepts[current] >> symbol & 1:
                if following == DEAD or symbol >= automaton.end:
                    return True
                seen += [following] * (following not in seen)
    return False


def _alike(automaton: Automaton, one: int, other: int) -> bool:
    """Whether scans in the two states accept at the same places, whatever follows."""
    seen = [(one, other)]
    for left, right in seen:
        if automaton.accepts[left] != automaton.accepts[right]:
            return False
        pairs = set(zip(automaton.moves[left], automaton.moves[right], strict=True))
        seen += [pair for pair in pairs if pair[0] != pair[1] and pair not in seen]
    return True
