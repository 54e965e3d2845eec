"""Added tokens: their matcher, and the cuts that they leave safe."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from tokenloom import limits
from tokenloom.definition import AddedToken
from tokenloom.engine.properties import property_set
from tokenloom.engine.rules import Rule, or_anything
from tokenloom.engine.sets import NOTHING
from tokenloom.errors import DefinitionError
from tokenloom.kernels.charsets import ASCII, EVERYTHING, CharSet
from tokenloom.kernels.encoding.added import AddedTokens

# As in kernels/base.pxd.
SEGMENT_START, SEGMENT_END = 1, 2


def build_added_tokens(
    tokens: Sequence[AddedToken], specials: frozenset[int]
) -> AddedTokens | None:
    """A matcher in which, of the special tokens, only `specials` match. None if nothing can."""
    for token in tokens:
        if not 0 <= token.id < limits.MAX_IDS:
            raise DefinitionError(f"the added token {token.content!r} has the id {token.id}")
    if not any(t.content and (not t.special or t.id in specials) for t in tokens):
        return None
    return AddedTokens(tokens, specials, property_set("space"), _word_characters(tokens))


def pull_back(tokens: Sequence[AddedToken], rules: list[Rule], *, edges_used: int) -> list[Rule]:
    """Narrow rules that are safe after matching `tokens`, or any of them, to be safe before."""
    tokens = [token for token in tokens if token.content]
    if not tokens:
        return rules
    spaces = property_set("space")
    lstrip = [token for token in tokens if token.lstrip]
    rstrip = [token for token in tokens if token.rstrip]
    whole = [token for token in tokens if token.single_word]
    word = _word_characters(tokens)
    # What a match, with the whitespace that it absorbs, can start and end with.
    firsts = _firsts(tokens) | (spaces if lstrip else NOTHING)
    lasts = _lasts(tokens) | (spaces if rstrip else NOTHING)

    # A rule's outer characters must not turn out to belong to a token.
    rules = [
        rule._replace(
            earlier=rule.earlier and rule.earlier - lasts, then=rule.then and rule.then - firsts
        )
        for rule in rules
    ]
    if edges_used & SEGMENT_START:
        rules = _forbid(rules, lasts, EVERYTHING)
    if edges_used & SEGMENT_END:
        rules = _forbid(rules, EVERYTHING, _firsts(tokens))
        if lstrip:
            leads = spaces | _firsts(lstrip)
            rules = [part for rule in rules for part in _unabsorbed(rule, spaces, leads)]
    if lstrip:
        rules = _forbid(rules, spaces, spaces | _firsts(lstrip))
    if rstrip:
        rules = _forbid(rules, spaces | _lasts(rstrip), spaces)
    rules = _forbid(_forbid(rules, word, _firsts(whole)), _lasts(whole), word)

    pairs = {pair for token in tokens for pair in pairwise(token.content)}
    return _widest([part for rule in rules for part in _outside(rule, pairs, spaces)])


def _word_characters(tokens: Sequence[AddedToken]) -> CharSet:
    return property_set("word") if any(token.single_word for token in tokens) else NOTHING


def _firsts(tokens: Sequence[AddedToken]) -> CharSet:
    return CharSet.of("".join(token.content[0] for token in tokens))


def _lasts(tokens: Sequence[AddedToken]) -> CharSet:
    return CharSet.of("".join(token.content[-1] for token in tokens))


def _forbid(rules: list[Rule], left: CharSet, right: CharSet) -> list[Rule]:
    """The rules, but for where a character of `left` meets one of `right`."""
    kept = []
    for rule in rules:
        before, after = or_anything(rule.before), or_anything(rule.after)
        if before & left and after & right:
            kept += [rule._replace(before=before - left), rule._replace(after=after - right)]
        else:
            kept.append(rule)
    return list(filter(Rule.can_hold, kept))


def _unabsorbed(rule: Rule, spaces: CharSet, leads: CharSet) -> Iterator[Rule]:
    """A space after the cut is no token's if the next character is not in `leads`."""
    after = or_anything(rule.after)
    yield rule._replace(after=after - spaces)
    yield rule._replace(after=after & spaces & ASCII, then=or_anything(rule.then) - leads)


def _outside(rule: Rule, pairs: set[tuple[str, str]], spaces: CharSet) -> list[Rule]:
    """The rule, but for between the two characters of any pair."""
    before, after = or_anything(rule.before), or_anything(rule.after)
    # Pairs are forbidden in groups, which forbids more than them. Whitespace is grouped apart,
    # so that a token of spaces and a token of letters leave the cuts between words alone.
    groups: dict[tuple[bool, bool], list[tuple[str, str]]] = {}
    for left, right in pairs:
        if left in before and right in after:
            groups.setdefault((left in spaces, right in spaces), []).append((left, right))
    rules = [rule] if before and after else []
    for _, group in sorted(groups.items()):
        lefts, rights = map("".join, zip(*group, strict=True))
        rules = _forbid(rules, CharSet.of(lefts), CharSet.of(rights))
    return rules


def _widest(rules: list[Rule]) -> list[Rule]:
    """Drop each rule that another one covers."""

    def covers(wide: Rule, narrow: Rule) -> bool:
        sides = zip(wide, narrow, strict=True)
        return all(a is None or (b is not None and b <= a) for a, b in sides)

    rules = list(dict.fromkeys(rules))
    return [r for r in rules if not any(other is not r and covers(other, r) for other in rules)]
