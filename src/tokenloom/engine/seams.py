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
from tokenloom.engine.splitting.stages import MarkSpaces, sole_automaton, stages_of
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
    match stages_of(tuple(definition.splitters)):
        case () | (MarkSpaces("▁" | " ", _),):
            return Seams(letters, CharSet())
    automaton = sole_automaton(definition.splitters)
    seams = automaton and _inside_a_match(automaton, letters)
    # The spoilers are told from the raw text, where the automaton sees normalized text.
    return None if not seams or (seams.spoilers and definition.normalizers) else seams


def _left_alone(step: Normalizer) -> CharSet:
    """The letters that a step keeps, and keeps side by side."""
    match step:
        case UnicodeForm():
            return _HAN
        case Replace(" ", "▁") | Prepend("▁") | SentencePieceNormalizer(charsmap=b""):
            return _KANA_HAN_AND_HANGUL
    return CharSet()


def _inside_a_match(automaton: Automaton, letters: CharSet) -> Seams | None:
    """After a letter, a scan must be as one that began with it, and be certain to match."""
    moves, accepts = automaton.moves, automaton.accepts
    letter = next(i for i, members in enumerate(automaton.classes) if 0x4E00 in members)
    inside = moves[START][letter]
    if len(moves) > _MOST_STATES or accepts[START] or _may_fail(automaton, inside):
        return None
    afresh = {DEAD, *(state for state in range(len(moves)) if _alike(automaton, state, inside))}
    if moves[inside][letter] not in afresh - {DEAD}:
        return None
    spoilers = CharSet()
    for symbol, members in enumerate(automaton.classes):
        if any(moves[row[symbol]][letter] not in afresh for row in moves):
            spoilers |= members
    letters &= automaton.classes[letter]
    # Short rows are joined by NUL, which is then taken for the edge of a text.
    return None if 0 in spoilers else Seams(letters, spoilers - letters)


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
