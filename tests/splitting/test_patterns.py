"""Patterns match what their dialect's own library matches."""

import random
from itertools import product

import pytest
import regex
import tiktoken
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from support import splitting
from support.splitting import BEYOND_AUTOMATA, PUBLISHED, matches_of, origin_of, pieces, pipeline_of
from support.texts import ATOMS, TRICKY, long_text

import tokenloom
from tokenloom import limits
from tokenloom.compat.tiktoken import Encoding
from tokenloom.definition import Definition, Regex, Split, Vocabulary, WordLevel
from tokenloom.engine.patterns import compile_pattern, pattern_reach, search_for
from tokenloom.errors import DefinitionError, LimitError, UnsupportedError
from tokenloom.kernels.charsets import CharSet

TEXT = "".join(ATOMS) + " aa\na\n12345 Straße STRASSE ſt ﬁ fi İi ıI K k _a-b]c&d\\ a{,2} {x} aa\n\n"
COMMON = r"""
    \p{N}{1,3}+ a$ ^. (?i:'s) (?i:k) (?i:ss) (?i:ß) (?i:fi) (?i:i) (?i)[a-k]+ (?i)[^a-k]+ \w+ \W+
    [\w]+ \h \d+ \s+ \S+? a\Z a\z \A. \b\w (?m)a$ (?m)^. (?m).+ [[:alpha:]]+ [[:punct:]]
    [[:^space:]]+ [[:alnum:]]+ [[:digit:]]+ [[:upper:]]+ []a]+ [^]a]+ [a-]+ [-a]+ [\]\\] [\x41-\x5a]
    \u4e2d \p{Han}+ \P{Lu}+ \p{Hiragana}|\p{Katakana} \p{Letter}+ (a)\1 a{,2} a{2}? \{x} \w{2,}
    (?i)\p{Lu}+ (?i)[\p{Lu}1]+ (?i)[^\s\p{L}\p{N}]+ (?x)a|[0-9]+#c a(?#c)a s(?i)T|k [a&&b]|c
    \d{1,3}(?=(?:\d{3})*\b) (?<x>a)\k<x> [\p{L}&&[^a]]+ \x{1F9F5} [a[0-9]]+ \p{Emoji} \t|\r\n|\v
""".split()  # noqa: SIM905


def oniguruma_matches(source, text):
    return [piece for piece, _ in origin_of([matches_of(source)]).pre_tokenize_str(text)]


def fancy_matches(source, text):
    """With every stretch of the text for a token, tiktoken's ids spell its matches."""
    cuts = range(len(text) + 1)
    stretches = {text[start:end].encode() for start in cuts for end in cuts[start:]}
    ranks = {stretch: rank for rank, stretch in enumerate(stretches)}
    encoding = tiktoken.Encoding("", pat_str=source, mergeable_ranks=ranks, special_tokens={})
    found = encoding.decode_tokens_bytes(encoding.encode_ordinary(text))
    return [each.decode() for each in found if each]


def python_matches(source, text):
    return [found[0] for found in regex.finditer(source, text) if found[0]]


ORIGINS = {"oniguruma": oniguruma_matches, "fancy": fancy_matches, "python": python_matches}


def check(source, dialect, text):
    found = pieces(pipeline_of([matches_of(source, dialect)]), text)
    assert found == ORIGINS[dialect](source, text), (source, text)


@pytest.mark.parametrize("dialect", ORIGINS)
def test_syntax_means_what_the_dialect_says(dialect):
    lacks = (r"(?<x>a)\k<x>", r"\x{1F9F5}") if dialect == "python" else ()
    for source in COMMON:
        if source not in lacks:
            for start in range(0, len(TEXT), 70):
                check(source, dialect, TEXT[start : start + 70])


CORNERS = [
    (r"(a(?i)b)c (?>a(?i)b)c (?:a(?i)b)c (?=a(?i)b)abc", "aBc aBC abC"),
    (r"a?{2} a{1}{2}b a+(?#c)? (?x)a{1,\n2} (?x)a+\n? (?x)a\fb", "aab a{2} a{1,2} a\fb"),
    (r"[&&] [~~] [--a] [---,] []-a] [!-&&] [+--]", "&~-,.]^a+"),
    (r"\p{Word}+ [\p{Word}]+ \p{Graph}+ \p{Print}+", "a²½\u00ad \u2028\u200db"),
    (r"(?i)[[:^lower:]] (?i)sß (?i)fİ (?i)s(?:s) (?i)(?<=ss).", "aA ß. sss sß ﬁ fİ"),
    (r"\G\d \Aa|\G\d{2} \d(?=a)|\Ga", "12a345 67aa"),
]


@pytest.mark.parametrize(("sources", "text"), CORNERS)
def test_corners_of_the_syntax(sources, text):
    for dialect, source in product(("oniguruma", "fancy"), sources.split()):
        source = source.replace(r"\n", "\n").replace(r"\f", "\f")
        check(source, dialect, text)
        check(source, dialect, text[2:])


@pytest.mark.parametrize("dialect", ORIGINS)
@given(seed=st.integers(0, 1 << 32))
def test_random_patterns(dialect, seed):
    chooser = random.Random(seed)
    source = splitting.random_pattern(chooser, BEYOND_AUTOMATA if seed % 4 == 0 else ())
    for _ in range(3):
        check(source, dialect, splitting.random_text(chooser, longest=24))


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_patterns_have_an_automaton_and_match_exactly(name):
    for step in PUBLISHED[name]:
        if isinstance(step, Split):
            assert search_for(step.pattern).automaton
            text = long_text(150) if step.pattern.dialect == "fancy" else " ".join(TRICKY)
            check(step.pattern.source, step.pattern.dialect, text)


@pytest.mark.parametrize("source", [r"\s+$", r"(?:  )*x|\s", r"\s*[\r\n]+|\s", r"\s{3}\s*y|x"])
@pytest.mark.parametrize("space", " \u3000")
def test_scans_that_run_in_vain_neither_hang_nor_change_the_matches(source, space):
    check(source, "oniguruma", "".join(space * size + end for size in (99, 70) for end in "axy\n"))
    found = pipeline_of([Split(Regex(source), "removed")]).split(space * 500_000 + "a")
    assert found[-1][0].endswith("a")


def test_endless_backtracking_is_stopped(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    with pytest.raises(LimitError, match="backtracked"):
        pieces(pipeline_of([matches_of(r"\b(a|aa)+\1\b")]), "a" * 90 + "b")


def test_many_slow_pieces_share_one_time_limit(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.3)
    pipeline = pipeline_of([matches_of(r"\S+"), matches_of(r"\b(a|aa)+\1\b")])
    word = "a" * 19 + "b "
    assert pieces(pipeline, word) == []
    with pytest.raises(LimitError, match="backtracked"):
        pieces(pipeline, word * 20_000)
    assert pieces(pipeline, word) == []


def test_a_pattern_with_too_many_states_still_matches():
    source = "[ab]*a[ab]{14}"
    assert search_for(Regex(source)).automaton is None
    check(source, "oniguruma", "abbab" * 9)


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    [
        ("(a", DefinitionError, "never closed"),
        ("a)", DefinitionError, "closes nothing"),
        ("[a", DefinitionError, "ends too early"),
        ("[b-a]", DefinitionError, "range"),
        ("*a", DefinitionError, "nothing to repeat"),
        ("a\\", DefinitionError, "ends too early"),
        (r"\x{110000}", DefinitionError, "code point"),
        (r"a\1", DefinitionError, "no group 1"),
        (r"\p{Klingon}", UnsupportedError, "klingon"),
        (r"\X", UnsupportedError, r"\\X"),
        (r"\Ga*", UnsupportedError, "empty string"),
        ("(?~a)", UnsupportedError, "not supported"),
        ("(" * 999 + ")" * 999, LimitError, "nested"),
        ("[" * 999, LimitError, "nested"),
        ("a" + "{1}" * 999, LimitError, "nested"),
        ("((a{999}){999}){999}", LimitError, "parts"),
        ("(?i)" + "".join(f"[{chr(c)}]" for c in range(256, 600)), LimitError, "ignore case"),
        ("a" * 70_000, LimitError, "characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_patterns_are_refused_with_the_cause(source, error, cause):
    with pytest.raises(error, match=cause):
        compile_pattern(Regex(source))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (r"(?<x>a)(?<x>b)\k<x>", "several groups"),
        ("(?: |b??)*+", "match nothing"),
        (r"(a|b\1)+", "own group"),
    ],
)
def test_a_doubtful_pattern_runs_only_where_no_origin_is_to_be_matched(tmp_path, source, cause):
    origin = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    origin.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex(source), "isolated")
    origin.save(str(tmp_path / "theirs.json"))
    with pytest.raises(UnsupportedError, match=cause):
        tokenloom.load(tmp_path / "theirs.json")
    with pytest.raises(UnsupportedError, match=cause):
        Encoding("", pat_str=source, mergeable_ranks={b"a": 0}, special_tokens={})
    model = WordLevel(Vocabulary.from_tokens(["?"]), 0)
    own = tokenloom.Tokenizer(Definition(model, splitters=(Split(Regex(source)),)))
    with pytest.raises(UnsupportedError, match=cause):
        own.save(tmp_path / "own.json")
    own.save(tmp_path / "own.loom")
    assert tokenloom.load(tmp_path / "own.loom").encode("c abb c") == own.encode("c abb c")


def test_reach():
    assert pattern_reach(Regex("ab+c?")) == tuple(map(CharSet.of, ["a", "abc", "bc"]))
    assert [pattern_reach(Regex(source)) for source in ("a*", "a$", "^a")] == [None] * 3
