"""Split steps give the pieces and the offsets that tokenizers gives."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import splitting
from support.splitting import (
    PUBLISHED,
    RARER,
    isolating,
    matches_of,
    origin_of,
    pieces,
    pipeline_of,
)
from support.texts import TRICKY
from tokenizers import Tokenizer, models, normalizers

from tokenloom import definition as d
from tokenloom.errors import DefinitionError, LimitError


def check(steps, text):
    data = text.encode()
    expected = [
        (piece, (len(text[:start].encode()), len(text[:end].encode())))
        for piece, (start, end) in origin_of(steps).pre_tokenize_str(text)
    ]
    pipeline = pipeline_of(steps)
    assert pipeline.split(text, origins=True) == expected, (steps, data)
    assert pieces(pipeline, text) == [piece for piece, _ in expected], (steps, data)


@given(st.integers(0, 1 << 32))
def test_random_steps(seed):
    chooser = random.Random(seed)
    steps = [splitting.random_step(chooser) for _ in range(chooser.randint(1, 3))]
    steps += [d.PrefixSpace(), d.ByteAlphabet()] * (seed % 5 == 0)
    for _ in range(10):
        check(steps, splitting.random_text(chooser))


@pytest.mark.parametrize("name", ["deepseek", "smollm2", "clip", "bert", "t5", "xlm-roberta"])
def test_published_sequences(name):
    for text in filter(None, TRICKY):
        check(PUBLISHED[name], text)


@pytest.mark.parametrize("name", RARER)
def test_rarer_sequences(name):
    numbers = " ".join("7" * size for size in (*range(1, 8), 509, 510, 511, 1022))
    check(isolating(*RARER[name]), "".join(TRICKY) + numbers + " " * 700 + "x")


@pytest.mark.parametrize(
    "step",
    [
        d.Whitespace(),
        d.Punctuation("contiguous"),
        d.Digits(),
        d.UnicodeScripts(),
        matches_of(r"\p{L}+|\p{N}+|\p{M}+|\s+|\w+", "oniguruma"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_every_character_of_the_planes_in_use(step):
    codes = [*range(0xD800), *range(0xF900, 0x32400), *range(0xE0000, 0xE0200), 0x10FFFF]
    text = "".join(map(chr, codes))
    expected = [piece for piece, _ in origin_of([step]).pre_tokenize_str(text)]
    assert pieces(pipeline_of([step]), text) == expected


@pytest.mark.parametrize("text", ["a b", " a", "<m>a", "a<m>b", "½1 ", "A<M> <m>"])
@pytest.mark.parametrize("prepend", ["first", "always"])
def test_prefixes_follow_normalizers_and_added_tokens(text, prepend):
    steps = [d.Digits(individual=True), d.Metaspace(prepend=prepend)]
    origin = Tokenizer(models.WordLevel({"?": 0}, "?"))
    origin.normalizer = normalizers.Sequence([normalizers.Strip(), normalizers.NFKC()])
    origin.pre_tokenizer = origin_of(steps)
    origin.add_tokens(["<m>"])
    pipeline = pipeline_of(
        steps,
        normalizers=(d.Strip(), d.UnicodeForm("NFKC")),
        added_tokens=(d.AddedToken("<m>", 1, normalized=True),),
    )
    found = ["<m>" if piece == 1 else piece for piece in pieces(pipeline, text)]
    # A piece that the origin does not know comes back as "?".
    origin.model = models.WordLevel(
        {piece: n for n, piece in enumerate(["?", "<m>", *found], 5)}, "?"
    )
    assert origin.encode(text).tokens == found


@pytest.mark.parametrize(
    "step", [d.FixedLength(0), d.Metaspace("ab"), d.Metaspace(prepend="x"), d.Punctuation("x"), 1]
)
def test_impossible_steps_are_refused(step):
    with pytest.raises(DefinitionError):
        pipeline_of([step])


def test_too_many_steps_are_refused():
    with pytest.raises(LimitError, match="split steps"):
        pipeline_of([d.Digits()] * 1000)
