"""What a rewriting step does to the characters on each side of a cut."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from tokenloom.engine.rules import Rule, or_anything
from tokenloom.engine.sets import NOTHING
from tokenloom.kernels.charsets import ASCII, CharSet
from tokenloom.kernels.normalizers.tables import Images

NO_IMAGES = Images(NOTHING, b"")

Side = Callable[[CharSet], CharSet]


class Outcome(NamedTuple):
    """Any of `characters` may put any of `outputs` beside the cut. None may be nothing at all."""

    characters: CharSet
    outputs: CharSet | None
    certain: bool = False
    """They never stay as they are."""


class Bond(NamedTuple):
    """One of `left` may act together with one of `right` that follows it."""

    left: CharSet
    right: CharSet


class Effect(NamedTuple):
    """Where no bond spans a cut, the step treats the two sides independently."""

    starts_in: Side
    """The characters which, after such a cut, make the output go on with one of these."""
    ends_in: Side
    """The characters which, before such a cut, make the output so far end with one of these."""
    expanding: CharSet
    """Holds each ASCII character that on its own may become several characters."""
    bonds: Sequence[Bond] = ()


def mapping_effect(
    images: Images = NO_IMAGES,
    starts: Sequence[Outcome] = (),
    ends: Sequence[Outcome] = (),
    bonds: Sequence[Bond] = (),
    expanding: CharSet = NOTHING,
) -> Effect:
    """Each character stays, or becomes its image, or has one of the outcomes."""
    keys = [
        code for first, last in (images.keys & ASCII).ranges() for code in range(first, last + 1)
    ]
    long = [chr(code) for code, image in zip(keys, images.of(ASCII), strict=True) if len(image) > 1]
    return Effect(
        _side(images.keys, images.starting_in, starts),
        _side(images.keys, images.ending_in, ends),
        expanding | CharSet.of("".join(long)),
        bonds,
    )


def _side(keys: CharSet, select: Side, outcomes: Sequence[Outcome]) -> Side:
    @cache
    def sources(wanted: CharSet) -> CharSet:
        found = (wanted - keys) | select(wanted)
        for outcome in outcomes:
            if outcome.certain:
                found |= outcome.characters
        for characters, outputs, _ in outcomes:
            if outputs is None or not outputs <= wanted:
                found -= characters
        return found

    return sources


def through_effect(effect: Effect, rules: Iterable[Rule]) -> list[Rule]:
    pulled = [_through_images(effect, rule) for rule in rules]
    for bond in effect.bonds:
        pulled = [part for rule in pulled for part in _avoiding(bond, rule) if part.can_hold()]
    return list(filter(Rule.can_hold, pulled))


def _through_images(effect: Effect, rule: Rule) -> Rule:
    before, earlier = _pull_side(effect.ends_in, effect.expanding, rule.before, rule.earlier)
    after, then = _pull_side(effect.starts_in, effect.expanding, rule.after, rule.then)
    return Rule(before, after, earlier, then)


def _pull_side(
    sources: Side, expanding: CharSet, near: CharSet | None, far: CharSet | None
) -> tuple[CharSet | None, CharSet | None]:
    if far is None:
        return None if near is None else sources(near), None
    # `far` binds only beside ASCII, so ASCII must come from ASCII, one character from one.
    near = or_anything(near)
    return sources(near - ASCII) | (sources(near) & ASCII - expanding), sources(far)


def _avoiding(bond: Bond, rule: Rule) -> list[Rule]:
    before, after = or_anything(rule.before), or_anything(rule.after)
    if rule.earlier is not None and before & ASCII & bond.right:
        rule = rule._replace(earlier=rule.earlier - bond.left)
    if rule.then is not None and after & ASCII & bond.left:
        rule = rule._replace(then=rule.then - bond.right)
    if not (before & bond.left and after & bond.right):
        return [rule]
    if after <= bond.right:
        return [rule._replace(before=before - bond.left)]
    return [
        rule._replace(after=after - bond.right),
        rule._replace(before=before - bond.left, after=after & bond.right),
    ]
