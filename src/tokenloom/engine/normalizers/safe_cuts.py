"""Which cuts stay safe in front of each normalizer step. docs/architecture.md has the terms."""

from collections.abc import Sequence
from functools import cache
from typing import assert_never

from tokenloom.definition import (
    BertNormalizer,
    ByteAlphabet,
    Lowercase,
    Nmt,
    Normalizer,
    Precompiled,
    Prepend,
    Replace,
    SentencePieceNormalizer,
    Strip,
    StripAccents,
    UnicodeForm,
)
from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.engine.normalizers import data
from tokenloom.engine.normalizers.data import SYLLABLES, members
from tokenloom.engine.normalizers.effects import (
    Bond,
    Effect,
    Outcome,
    mapping_effect,
    through_effect,
)
from tokenloom.engine.normalizers.rewriters import as_images
from tokenloom.engine.patterns import pattern_reach
from tokenloom.engine.properties import property_set
from tokenloom.engine.rules import Rule, or_anything
from tokenloom.engine.sets import NOTHING, SPACE, union
from tokenloom.kernels.charsets import ASCII, EVERYTHING, CharSet
from tokenloom.kernels.normalizers.charsmap import Charsmap
from tokenloom.kernels.normalizers.tables import Images

_LEADS = CharSet.from_ranges([(0x1100, 0x1112)])
_VOWELS_AND_TAILS = CharSet.from_ranges([(0x1161, 0x1175), (0x11A8, 0x11C2)])


def pull_back_steps(
    steps: Sequence[Normalizer], rules: list[Rule], *, end_matters: bool = True
) -> list[Rule]:
    """`pull_back` through all the steps, last to first."""
    for step in reversed(steps):
        rules = pull_back(step, rules, end_matters=end_matters)
        end_matters |= isinstance(step, Strip | SentencePieceNormalizer)
    return rules


def pull_back(step: Normalizer, rules: list[Rule], *, end_matters: bool = True) -> list[Rule]:
    """Given rules that are safe on the step's output, those that are safe on its input.

    `end_matters` says that a later stage may treat a segment's last chunk differently. Then that
    chunk must not be trimmed away, as the chunk before it does not know that it is the last.
    """
    match step:
        case Prepend():
            return _trimmed(rules, NOTHING, left=True, right=False, end_matters=end_matters)
        case Strip(left, right):
            return _trimmed(rules, property_set("space"), left, right, end_matters)
        case SentencePieceNormalizer():
            return _through_sentencepiece(step, rules, end_matters)
        case Replace():
            effects = _replace_effects(step)
        case Precompiled(charsmap):
            effects = _precompiled_effects(data.read_charsmap(charsmap))
        case _:
            effects = _unicode_effects(step)
    for effect in reversed(effects or ()):
        rules = through_effect(effect, rules)
    return [] if effects is None else rules


def _trimmed(
    rules: list[Rule], blanks: CharSet, left: bool, right: bool, end_matters: bool
) -> list[Rule]:
    """The rules under which all that is trimmed lies in the first chunk or the last."""
    solid = ~blanks
    narrowed = []
    for before, after, earlier, then in rules:
        earlier = earlier and earlier & solid
        if then is not None:
            after, then = or_anything(after), then & solid
        rule = Rule(or_anything(before) & solid, after, earlier, then)
        if right and end_matters and after is not None and after & blanks:
            narrowed.append(rule._replace(after=after & solid))
            rule = rule._replace(after=after & blanks & ASCII, then=or_anything(then) & solid)
        narrowed.append(rule)
    return list(filter(Rule.can_hold, narrowed)) if left or right else rules


def _through_sentencepiece(
    step: SentencePieceNormalizer, rules: list[Rule], end_matters: bool
) -> list[Rule]:
    if step.add_dummy_prefix and step.whitespace_as_suffix:
        # An empty last chunk would get no suffix.
        rules = [rule._replace(after=or_anything(rule.after)) for rule in rules]
    blanks = SPACE
    if step.escape_whitespaces:
        rules = through_effect(mapping_effect(data.all_becoming(SPACE, "▁")), rules)
        blanks |= CharSet.of("▁")
    if step.remove_extra_whitespaces:
        rules = _trimmed(rules, blanks, True, True, end_matters or step.whitespace_as_suffix)
    elif step.add_dummy_prefix:
        rules = _trimmed(rules, NOTHING, True, False, end_matters)
    charsmap = data.read_charsmap(step.charsmap)
    mapped = _charsmap_effect(charsmap, (), Bond(charsmap.leaders, charsmap.followers))
    # A character of a protected symbol may be mapped or not.
    heads, tails, leaders, followers = (
        CharSet.of("".join([symbol[part] for symbol in step.protected]))
        for part in (slice(1), slice(-1, None), slice(-1), slice(1, None))
    )
    effect = Effect(
        lambda wanted: mapped.starts_in(wanted) - (heads - wanted),
        lambda wanted: mapped.ends_in(wanted) - (tails - wanted),
        mapped.expanding,
        [*mapped.bonds, Bond(leaders, followers)],
    )
    return through_effect(effect, rules)


def _charsmap_effect(charsmap: Charsmap, ends: Sequence[Outcome], *bonds: Bond) -> Effect:
    def unless_deleted(outputs: CharSet) -> CharSet | None:
        return None if charsmap.deletes else outputs

    starts = [
        Outcome(charsmap.heads & ASCII, unless_deleted(charsmap.ascii_openers)),
        Outcome(charsmap.heads - ASCII, unless_deleted(charsmap.openers)),
    ]
    ends = [Outcome(charsmap.followers, unless_deleted(charsmap.closers)), *ends]
    return mapping_effect(charsmap.singles, starts, ends, bonds)


def _precompiled_effects(charsmap: Charsmap) -> list[Effect] | None:
    def any_of(*names: str) -> CharSet:
        return union(members(f"cluster.{name}") for name in names)

    keys = charsmap.singles.keys
    if (keys | charsmap.heads) & any_of("prepend"):
        return None  # such a key can swallow any character after it
    attached = any_of("extend", "zwj", "spacing_mark")
    # A short cluster that starts with a key becomes that key's replacement, whatever it ends with.
    line_feed = CharSet.of("\n")
    carriage = "".join(charsmap.singles.of(CharSet.of("\r"))) if "\r" in keys else "\n"
    ends = [
        Outcome(attached, None),
        Outcome(line_feed, CharSet.of(carriage[-1]) if carriage else None),
    ]
    # A deletion can change the origins of both its neighbours, so it stays with them.
    deleted = keys - charsmap.singles.starting_in(EVERYTHING)
    joining = attached | deleted | any_of("vowel", "tail", "consonant")
    inviting = deleted | any_of("prepend", "lead", "zwj") | CharSet.of("\r")
    return [_charsmap_effect(charsmap, ends, Bond(EVERYTHING, joining), Bond(inviting, EVERYTHING))]


def _replace_effects(step: Replace) -> list[Effect] | None:
    if images := as_images(step):
        return [mapping_effect(images)]
    reach = pattern_reach(step.pattern)
    if reach is None:
        return None
    content = step.content
    return [
        mapping_effect(
            starts=[Outcome(reach.first, CharSet.of(content[0]) if content else None)],
            ends=[Outcome(reach.last, CharSet.of(content[-1]) if content else None)],
            bonds=[Bond(reach.inside, reach.inside)],
            expanding=reach.first if len(content) > 1 else NOTHING,
        )
    ]


@cache
def _unicode_effects(
    step: UnicodeForm | Lowercase | StripAccents | BertNormalizer | Nmt | ByteAlphabet,
) -> list[Effect]:
    match step:
        case UnicodeForm(form):
            return [_form_effect(form)]
        case Lowercase(final_sigma=True):
            context = property_set("Cased") | members("case_ignorable")
            sigma = [Outcome(CharSet.of("Σ"), CharSet.of("ς"))]
            effect = mapping_effect(starts=sigma, ends=sigma, bonds=[Bond(context, context)])
            return [effect, *_unicode_effects(Lowercase())]
        case Lowercase():
            return [mapping_effect(data.images("lowercase"))]
        case StripAccents():
            return [_alone(Outcome(members("marks"), None))]
        case Nmt():
            return [_cleaning("nmt")]
        case BertNormalizer():
            effects = [_cleaning("clean")] * step.clean_text
            effects += [_alone(Outcome(members("chinese"), SPACE, True))] * step.space_chinese
            if step.strip_accents:
                effects += [_form_effect("NFD"), _alone(Outcome(members("accents"), None))]
            return effects + (_unicode_effects(Lowercase()) if step.lowercase else [])
        case ByteAlphabet():
            images = Images(ASCII, "".join(f"{c}\0" for c in BYTE_ALPHABET[:128]).encode())
            others = [Outcome(~ASCII, CharSet.of(BYTE_ALPHABET[128:]), True)]
            return [mapping_effect(images, others, others)]
        case _:
            assert_never(step)


def _alone(*outcomes: Outcome) -> Effect:
    return mapping_effect(starts=outcomes, ends=outcomes)


def _cleaning(name: str) -> Effect:
    blanked = Outcome(members(f"{name}.blanked"), SPACE, True)
    return _alone(blanked, Outcome(members(f"{name}.deleted"), None))


def _form_effect(form: str) -> Effect:
    joins = members(f"{form}.joins")
    bonds = [Bond(EVERYTHING, joins)]
    if "D" in form:
        starts = [Outcome(SYLLABLES, _LEADS, True)]
        ends = [Outcome(SYLLABLES, _VOWELS_AND_TAILS, True), Outcome(joins, members("ranked"))]
        return mapping_effect(data.images(form), starts, ends, bonds)
    composites = members("composites")
    # Whatever joins may leave a mark or a composite last.
    ends = [Outcome(joins, members("ranked") | members("seconds") | composites | SYLLABLES)]
    composed = mapping_effect(data.images(form), ends=ends)
    decomposed = mapping_effect(data.images(form.replace("C", "D")))

    @cache
    def starts_in(wanted: CharSet) -> CharSet:
        """The output starts with the first part of the character, or a composite built on it."""
        bases = "".join([parts[0] for parts in data.images("NFD").of(composites - wanted)])
        wanted -= CharSet.of(bases)
        return decomposed.starts_in(wanted - SYLLABLES - _LEADS if SYLLABLES - wanted else wanted)

    return Effect(starts_in, composed.ends_in, composed.expanding, bonds)
