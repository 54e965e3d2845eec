"""Where a pulled-back rule holds, the sides normalize apart and meet where the first rule holds."""

import random
from itertools import accumulate, pairwise

import pytest
from support.normalizers import (
    ALPHABET,
    built_in_charsmap,
    random_texts,
    sentencepiece_steps,
    tokenizers_steps,
)

from tokenloom import definition as d
from tokenloom.engine.normalizers import build_rewriters, normalize, pull_back_steps
from tokenloom.engine.properties import property_set
from tokenloom.engine.rules import Rule
from tokenloom.kernels.charsets import CharSet

SEGMENT_START, SEGMENT_END = 1, 2
SPACE = property_set("space") | CharSet.of("▁")
LETTER, PUNCTUATION = property_set("L"), property_set("P")
STEPS = [*tokenizers_steps(), d.Lowercase(final_sigma=True), *sentencepiece_steps()]


def holds(rule, text, at):
    def has(characters, i):
        return characters is None or (0 <= i < len(text) and text[i] in characters)

    return (
        has(rule.before, at - 1)
        and has(rule.after, at)
        and (not text[max(at - 1, 0) : at].isascii() or has(rule.earlier, at - 2))
        and (not text[at : at + 1].isascii() or has(rule.then, at + 1))
    )


def cuts_of(rules, text):
    return [at for at in range(1, len(text)) if any(holds(rule, text, at) for rule in rules)]


def random_rule(rng):
    def side(share_of_none):
        if rng.random() < share_of_none:
            return None
        some = CharSet.of("".join(rng.sample(ALPHABET, 12)))
        return rng.choice([SPACE, ~SPACE, LETTER, ~LETTER, ~some, ~some, SPACE | some])

    return Rule(side(0.3), side(0.3), side(0.7), side(0.7))


def check(steps, rng):
    rewriters, rule, end_matters = build_rewriters(steps), random_rule(rng), rng.random() < 0.5
    pulled = pull_back_steps(steps, [rule], end_matters=end_matters)
    for text in random_texts(50 if pulled else 0, rng.random()):
        bounds = [0, *[at for at in cuts_of(pulled, text) if rng.random() < 0.8], len(text)]
        parts = [
            normalize(
                rewriters, text[a:b], SEGMENT_START * (a == 0) | SEGMENT_END * (b == len(text))
            )
            for a, b in pairwise(bounds)
        ]
        whole = normalize(rewriters, text)
        assert "".join(parts) == whole, (steps, rule, ascii(text), bounds)
        for at in accumulate(map(len, parts[:-1])):
            excused = at == len(whole) and not end_matters
            assert excused or holds(rule, whole, at), (steps, rule, ascii(text), bounds)


@pytest.mark.parametrize("step", STEPS, ids=repr)
def test_cuts_are_safe_for_one_step(step):
    rng = random.Random(STEPS.index(step))
    for _ in range(12 if isinstance(step, d.SentencePieceNormalizer) else 40):
        check([step], rng)


def test_cuts_are_safe_for_sequences():
    rng = random.Random(0)
    for _ in range(300):
        check(rng.choices(STEPS[:34], k=rng.randint(2, 3)), rng)


@pytest.mark.parametrize("end_matters", [False, True])
@pytest.mark.parametrize(
    "step",
    [
        *tokenizers_steps()[:7],
        d.Precompiled(built_in_charsmap()),
        d.SentencePieceNormalizer(built_in_charsmap(), ("<mask>", ".")),
        d.SentencePieceNormalizer(remove_extra_whitespaces=False),
        d.Replace(d.Regex(" {2,}"), "▁"),
        d.Replace(d.Regex(r"\s+"), " "),
        d.Replace("``", '"'),
        d.Strip(),
        d.Prepend("▁"),
    ],
    ids=repr,
)
def test_words_can_be_cut_apart(step, end_matters):
    text = "An end. Café was ДА 한국 ok"
    rules = pull_back_steps([step], [Rule(~SPACE, SPACE)], end_matters=end_matters)
    assert cuts_of(rules, text) == [at for at, c in enumerate(text) if c == " "]


def test_bert_is_cut_at_spaces_punctuation_and_chinese_characters():
    rules = [Rule(None, SPACE | PUNCTUATION), Rule(SPACE | PUNCTUATION, None)]
    assert cuts_of(pull_back_steps([d.BertNormalizer()], rules), "Hé,a中文bc d") == [
        2,
        3,
        4,
        5,
        6,
        8,
        9,
    ]


def test_a_last_chunk_that_would_vanish_keeps_its_suffix():
    suffix = d.SentencePieceNormalizer(remove_extra_whitespaces=False, whitespace_as_suffix=True)
    rules = pull_back_steps([d.Nmt(), suffix], [Rule(LETTER, None)])
    assert cuts_of(rules, "ab\x01") == [1]
