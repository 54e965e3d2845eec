"""Each normalizer gives its origin's text, and says where it came from as its origin does."""

import random
from array import array
from itertools import accumulate, product

import pytest
import tokenizers
from support.normalizers import (
    built_in_charsmap,
    random_texts,
    sentencepiece_processor,
    sentencepiece_steps,
    tokenizers_normalizer,
    tokenizers_steps,
)

import tokenloom
from tokenloom import definition as d
from tokenloom.engine.normalizers import build_rewriters, normalize
from tokenloom.engine.splitting.stages import stages_of
from tokenloom.errors import DefinitionError
from tokenloom.kernels.splitting.pipeline import Pipeline

# Planes 4 to 13 are empty, and 15 and 16 are all alike.
CODES = [
    *range(0xD800),
    *range(0xE000, 0x32400),
    *range(0xE0000, 0xE0200),
    0xF0000,
    0x10FFFD,
    0x10FFFF,
]
EVERY_CHARACTER = "|".join(map(chr, CODES))


def our_spans(rewriters, text):
    """Each output character with its span in the input's characters."""
    (each_character,) = stages_of((d.FixedLength(1),))
    stage = each_character.action, each_character.search.matcher
    found = Pipeline(rewriters, None, [stage], sees_end=False).split(text, origins=True)
    index = {at: i for i, at in enumerate(accumulate((len(c.encode()) for c in text), initial=0))}
    return [(c, (index[start], index[end])) for c, (start, end) in found]


def their_spans(normalizer, text):
    pieces = tokenizers.PreTokenizedString(text)
    pieces.normalize(normalizer.normalize)
    tokenizers.pre_tokenizers.FixedLength(1).pre_tokenize(pieces)
    return [(c, span) for c, span, _ in pieces.get_splits()]


@pytest.mark.parametrize("step", tokenizers_steps()[:11], ids=repr)
def test_every_character(step):
    ours = normalize(build_rewriters([step]), EVERY_CHARACTER)
    assert ours.split("|") == tokenizers_normalizer(step).normalize_str(EVERY_CHARACTER).split("|")


@pytest.mark.parametrize("step", tokenizers_steps(), ids=repr)
def test_text_and_origins_are_those_of_tokenizers(step):
    rewriters, origin = build_rewriters([step]), tokenizers_normalizer(step)
    for text in random_texts(1500):
        assert our_spans(rewriters, text) == their_spans(origin, text), ascii(text)
        assert normalize(rewriters, text * 9) == origin.normalize_str(text * 9), ascii(text)


def test_sequences_of_steps():
    rng = random.Random(1)
    for seed in range(100):
        steps = rng.choices(tokenizers_steps(), k=3)
        rewriters = build_rewriters(steps)
        origin = tokenizers.normalizers.Sequence(list(map(tokenizers_normalizer, steps)))
        for text in random_texts(30, seed):
            assert our_spans(rewriters, text) == their_spans(origin, text), (steps, ascii(text))


@pytest.mark.parametrize("step", sentencepiece_steps(), ids=repr)
def test_text_and_origins_are_those_of_sentencepiece(step):
    rewriters, origin = build_rewriters([step]), sentencepiece_processor(step)
    for text in random_texts(400):
        normalized, starts = origin.normalize(text, with_offsets=True)
        spans = [(c, (starts[i], starts[i + 1])) for i, c in enumerate(normalized)]
        assert our_spans(rewriters, text) == spans, ascii(text)
        assert normalize(rewriters, text) == normalized


def test_every_character_under_sentencepiece():
    step = d.SentencePieceNormalizer(built_in_charsmap("nmt_nfkc_cf"))
    expected = sentencepiece_processor(step).normalize(EVERY_CHARACTER)
    assert normalize(build_rewriters([step]), EVERY_CHARACTER).split("|") == expected.split("|")


def test_final_sigma_is_that_of_str_lower():
    rewriters, rng = build_rewriters([d.Lowercase(final_sigma=True)]), random.Random(0)
    for _ in range(3000):
        text = "".join(rng.choices("ΣΣΟa.' 1\u0301\u0345ʰ", k=rng.randint(0, 6)))
        assert normalize(rewriters, text) == text.lower()


@pytest.mark.parametrize("source", ["^", "(?=.)|(?<!^)$", "x*"])
def test_an_empty_match_after_a_deleted_start_is_at_offset_0(source):
    steps = [d.Strip(), d.Replace(d.Regex(source), "k")]
    origin = tokenizers.normalizers.Sequence(list(map(tokenizers_normalizer, steps)))
    assert our_spans(build_rewriters(steps), "  ab") == their_spans(origin, "  ab")


def test_a_prefix_of_emptied_text_comes_from_nowhere():
    steps = [d.SentencePieceNormalizer(), d.Prepend("x" * 999, even_if_emptied=True)]
    assert our_spans(build_rewriters(steps), "  ") == [("x", (0, 0))] * 999


def test_a_long_run_of_marks_is_sorted():
    text = "a" + "\u0301\u0323" * 100_000
    expected = "ạ" + "\u0323" * 99_999 + "\u0301" * 100_000
    assert normalize(build_rewriters([d.UnicodeForm("NFC")]), text) == expected


def charsmap(units, replacements=b"x\0"):
    trie = array("I", [units.get(at, 0) for at in range(1024)]).tobytes()
    return len(trie).to_bytes(4, "little") + trie + replacements


def one_key(byte, value=0, base=512):
    return {
        0: 256 << 10,
        256 ^ byte: (256 ^ byte ^ base) << 10 | 0x100 | byte,
        512: 1 << 31 | value,
    }


@pytest.mark.parametrize(
    ("blob", "problem"),
    [
        (b"\1", "gives its trie"),
        (charsmap(one_key(97))[:100], "gives its trie"),
        (charsmap(one_key(97), b"\xff\0"), "replacements are not UTF-8"),
        (charsmap(one_key(97, value=9)), "no replacement"),
        (charsmap(one_key(97, value=1), "é\0".encode()), "no replacement"),
        (charsmap(one_key(97), b"x" * 2000), "a replacement has over"),
        (charsmap(one_key(0xC3)), "a key is not UTF-8"),
        (charsmap(one_key(97, base=4096)), "past its own end"),
        (charsmap(one_key(97, base=256)), "a key has over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_charsmap_is_refused(blob, problem):
    assert normalize(build_rewriters([d.Precompiled(charsmap(one_key(97)))]), "ab") == "xb"
    with pytest.raises(DefinitionError, match=problem):
        build_rewriters([d.Precompiled(blob)])


def test_a_deleted_first_character_leaves_the_next_one_first(tmp_path):
    """Metaspace puts ▁ before the piece whose origin is 0, so the lag of origins decides ids."""
    library = tokenizers.Tokenizer(tokenizers.models.BPE({"▁": 0, "a": 1, ".": 2}, []))
    library.normalizer = tokenizers.normalizers.Precompiled(built_in_charsmap())
    steps = tokenizers.pre_tokenizers
    library.pre_tokenizer = steps.Sequence(
        [steps.BertPreTokenizer(), steps.Metaspace(prepend_scheme="first")]
    )
    library.save(str(tmp_path / "tokenizer.json"))
    tok = tokenloom.load(tmp_path / "tokenizer.json")
    for text in map("".join, product("\x01a. ", repeat=4)):
        assert tok.encode(text) == library.encode(text).ids, ascii(text)
