"""CLIP's clean-up against ftfy itself."""

import html
import random

import ftfy
import pytest
from ftfy import badness

from tokenloom.engine.cleanup import build_cleanup
from tokenloom.errors import DefinitionError, TextError

clean = build_cleanup("clip")

CLUES = [
    *"aZs0 \n\r\t.;<[#&?!\x00\x1a\x1b\x7f\x85\x9d\xa0\xad\u2028\ufeff\ufffd\u0301\u0323\u3099",
    *"’“ʼŉﬁǄ，＆＜；［Ａ１ｶﾞﾡￂ\u3000\u1112\u1161\u11ab한中😀\U0001d15e\ud83d\ude00\u212b\u0f73",
    *["&amp;", "&AMP;", "&#39;", "&#x1b;", "&copy", "&amp;lt;", "&nope;", "\x1b[1;3m", "\x1b[٣m"],
    *["Ã©", "â€™", "Ã ", "РџСЂ", "√©", "Ø§Ù„", "Â\xa0", "ГўВЂВ™s", "‚Äô"],
]
SUSPECTS = sorted({*badness.BADNESS_RE.pattern, *map(chr, range(0xA0, 0x100))})


def words(text):
    return html.unescape(html.unescape(ftfy.fix_text(text))).split()


@pytest.mark.parametrize("atoms", [CLUES, SUSPECTS, CLUES * 4 + SUSPECTS], ids=["a", "b", "both"])
def test_random_text_is_cleaned_as_ftfy_cleans_it(atoms):
    rng = random.Random(0)
    for _ in range(4000):
        text = "".join(rng.choices(atoms, k=rng.randint(1, 7)))
        assert clean(text).split() == words(text), ascii(text)


def test_every_character_that_ftfy_changes_is_noticed():
    everything = [chr(code) for code in range(0x10000) if not 0x3400 <= code < 0xA000]
    assert [text for text in everything if clean(text).split() != words(text)] == []


def test_entities_stay_from_the_first_line_of_html_on():
    text = "&EACUTE;\n<b>\n&EACUTE;"
    assert clean(text).split() == words(text) == ["É", "<b>", "&EACUTE;"]


@pytest.mark.parametrize(
    "text", ["A cat & a dog", "déjà vu, cœur", "Привет, мир", "中文。", "हिन्दी"]
)
def test_clean_text_is_handed_back(text):
    assert clean(text) is text


@pytest.mark.parametrize("text", ["it’s “ﬁne”", "中文，\x1b[32m好\x1b[m", "e\u0301", "ｶﾞ"])
def test_single_characters_need_no_full_repair(text):
    assert clean.mend(text) == ftfy.fix_text(text) != text


@pytest.mark.parametrize("start", ["a", "&amp;a"])
@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73\u0334", "\u0323\u0302!\u0338"])
def test_long_runs_of_marks_are_composed_and_do_not_hang(start, marks):
    assert clean(start + marks * 200).split() == words(start + marks * 200)
    assert len(clean(start + marks * 60_000)) >= 60_000


def test_an_endless_character_reference_is_refused():
    with pytest.raises(TextError, match="digits"):
        clean("&#" + "1" * 5000 + ";")


def test_an_unknown_name_is_refused():
    with pytest.raises(DefinitionError, match="shampoo"):
        build_cleanup("shampoo")
