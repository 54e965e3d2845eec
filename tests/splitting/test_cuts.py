"""Cutting where a rule holds never changes the pieces."""

import random
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import splitting
from support.splitting import PUBLISHED, RARER, isolating, pieces, pipeline_of

from tokenloom import definition as d
from tokenloom.engine.rules import Rule
from tokenloom.engine.splitting import end_sensitive, keep_spaces_leading, split_rules
from tokenloom.kernels.charsets import CharSet

SEGMENT_START, SEGMENT_END, TEXT_START = 1, 2, 4
SEQUENCES = PUBLISHED | {name: isolating(*sources) for name, sources in RARER.items()}


def holds(rule, text, at):
    def admits(members, index):
        return members is None or (0 <= index < len(text) and text[index] in members)

    return (
        admits(rule.before, at - 1)
        and admits(rule.after, at)
        and (not text[at - 1].isascii() or admits(rule.earlier, at - 2))
        and (not text[at].isascii() or admits(rule.then, at + 1))
    )


def cuts_of(rules, text):
    return [at for at in range(1, len(text)) if any(holds(rule, text, at) for rule in rules)]


def cut(text, cuts):
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def pieces_of_chunks(pipeline, chunks):
    found = []
    for number, chunk in enumerate(chunks, 1):
        edges = (SEGMENT_START | TEXT_START) * (number == 1) | SEGMENT_END * (number == len(chunks))
        found += pieces(pipeline, chunk, edges & pipeline.edges_used)
    return found


@pytest.mark.parametrize("name", SEQUENCES)
def test_published_rules_are_safe(name):
    pipeline, rules = pipeline_of(SEQUENCES[name]), split_rules(SEQUENCES[name], [])
    chooser = random.Random(name)
    short = map("".join, product("l'L1. \n", repeat=4))
    letters = [*"alLrEs''1٣.。/  \n\r\t\u3000ſ中É\u0301▁<|", "<|endoftext|>"]
    for text in [*short, *(splitting.random_text(chooser, letters, 20) for _ in range(500))]:
        chunks = cut(text, cuts_of(rules, text))
        assert pieces_of_chunks(pipeline, chunks) == pieces(pipeline, text), chunks


@pytest.mark.parametrize("extras", [(), splitting.BEYOND_AUTOMATA], ids=["plain", "backtracking"])
@given(seed=st.integers(0, 1 << 32))
def test_rules_of_random_steps_are_safe(extras, seed):
    chooser = random.Random(seed)
    steps = tuple(splitting.random_step(chooser, extras) for _ in range(chooser.randint(1, 3)))
    sets = [CharSet.of("".join(chooser.sample("ab \n1-é▁Ġ", 5))) for _ in range(4)]
    model_rules = [Rule(*[chooser.choice([None, each]) for each in sets])] * (seed % 2)
    pipeline, rules = pipeline_of(steps), split_rules(steps, model_rules)

    for _ in range(40):
        text = splitting.random_text(chooser)
        whole = pieces(pipeline, text)
        chunks = cut(text, [at for at in cuts_of(rules, text) if chooser.random() < 0.8])
        # The chunks may divide a piece further, but only where the model allows it.
        parts = iter(pieces_of_chunks(pipeline, chunks))
        for piece in whole:
            at = 0
            while at < len(piece):
                part = next(parts)
                assert piece.startswith(part, at), (steps, chunks)
                assert at == 0 or at in cuts_of(model_rules, piece), (steps, chunks)
                at += len(part)
        assert not list(parts), (steps, chunks)
        if text[-1] not in end_sensitive(d.Definition(None, splitters=steps)):
            assert pieces(pipeline, text, SEGMENT_START | TEXT_START) == whole, (steps, text)


@pytest.mark.parametrize(
    ("name", "chunks"),
    [
        ("gpt2", "if| a|.|b|:|\n   | it|'s| 12|,| 中文|。"),
        ("cl100k", "if| a|.b|:\n|   | it|'s| 12|,| 中文|。"),
        ("o200k", "if| a|.b|:\n|   | it's| get|Name| (|x|);\n|y"),
        ("smollm2", "if| a|.|b|:|\n   | x|1|2|,| y"),
        ("bert", "if| a|.|b|:|\n|  | it|'|s| (|x"),
        ("aya", "if| a|.b|:\n|   | it's| 1234,| y"),
        ("thousands", "if| a|.b|:\n    it|'s| 1234|,| y"),
        ("t5", "if| a.b:|\n|  | it's"),
    ],
)
def test_ordinary_text_is_cut_into_words(name, chunks):
    text = chunks.replace("|", "")
    rules = keep_spaces_leading(split_rules(SEQUENCES[name], []))[:8]
    assert "|".join(cut(text, cuts_of(rules, text))) == chunks


def test_model_rules_pass_through_steps_that_do_not_split():
    rule = Rule(~CharSet.of("▁"), CharSet.of("▁"))
    assert split_rules((), [rule]) == [rule]
    steps = (d.Metaspace(prepend="first", split=False),)
    assert split_rules(steps, [rule]) == [Rule(~CharSet.of("▁ "), CharSet.of("▁ "))]


def test_only_a_pattern_that_tests_the_end_is_sensitive_to_it():
    assert not end_sensitive(d.Definition(None, splitters=PUBLISHED["gpt2"]))
    sensitive = end_sensitive(d.Definition(None, splitters=PUBLISHED["cl100k"]))
    assert " " in sensitive and "a" not in sensitive
