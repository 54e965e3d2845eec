"""Whatever a writer accepts as exact is exact, for random small vocabularies."""

import random
import struct
from collections import Counter

import pytest
from support.origins import origin

from tokenloom import Tokenizer, UnsupportedError
from tokenloom import definition as d
from tokenloom.saving import save

PATTERN = r"\S+|\s+"
BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
SPACING = [
    ((d.Prepend("▁"), d.Replace(" ", "▁")), ()),
    ((d.Replace(" ", "▁"), d.Prepend(" ")), ()),
    ((), (d.Metaspace(prepend="never"),)),
    ((), (d.Metaspace(split=False),)),
    ((d.SentencePieceNormalizer(),), ()),
    ((d.SentencePieceNormalizer(add_dummy_prefix=False, escape_whitespaces=False),), ()),
    ((d.SentencePieceNormalizer(remove_extra_whitespaces=False), d.Prepend("▁")), ()),
]


def grow(chooser, tokens, alphabet):
    """Add tokens by joining others, and return those merges, sometimes out of order."""
    merges, joinable = [], list(alphabet)
    for _ in range(chooser.randint(0, 7)):
        left, right = chooser.choices(joinable, k=2)
        if left + right not in tokens:
            tokens.append(left + right)
            joinable.append(left + right)
        merges.append(struct.pack("<III", *map(tokens.index, (left, right, left + right))))
    if chooser.random() < 0.3:
        chooser.shuffle(merges)
    return b"".join(merges)


def by_byte(chooser):
    tokens = [bytes([byte]) for byte in range(256)]
    merges = grow(chooser, tokens, [b"a", b"b", b" "])
    tokens += [b"bab"] * (chooser.random() < 0.3 and b"bab" not in tokens)
    merges = chooser.choice([merges, None])
    whole_words = chooser.random() < 0.5
    model = d.BPE(d.Vocabulary.from_tokens(tokens), merges, True, whole_words)
    return d.Definition(model, splitters=(d.Split(d.Regex(PATTERN)),))


def by_character(chooser):
    fallback, late, fuse = (chooser.random() < 0.7 for _ in range(3))
    tokens = ["<unk>", *BYTE_PIECES * fallback]
    kinds = [d.TokenKind.UNKNOWN] + [d.TokenKind.BYTE] * 256 * fallback
    tokens += "ab▁<>unkx0123456789ABCDEF"
    merges = grow(chooser, tokens, "ab▁")
    tokens += chooser.choice([[], [], [], ["é▁"], ["▁▁▁"] * ("▁▁▁" not in tokens)])
    kinds += [d.TokenKind.NORMAL] * (len(tokens) - len(kinds))
    step = chooser.choice([1, 1 / 128, 0.1])
    spread = chooser.choice([3, 400])
    scores = [
        struct.unpack("f", struct.pack("f", -step * chooser.randint(1, spread)))[0] for _ in tokens
    ]
    vocabulary = d.Vocabulary.from_tokens(tokens, kinds=kinds, scores=scores)
    options = {"unknown_id": 0, "byte_fallback": fallback}
    models = [
        d.BPE(
            vocabulary,
            chooser.choice([merges, None]),
            **options,
            late_fallback=late,
            fuse_unknown=fuse,
        ),
        d.Unigram(vocabulary, **options, dialect=chooser.choice(["tokenizers", "sentencepiece"])),
    ]
    return d.Definition(chooser.choice(models), *chooser.choice(SPACING))


@pytest.mark.parametrize(("make", "suffix"), [(by_byte, ".tiktoken"), (by_character, ".model")])
def test_an_accepted_conversion_keeps_the_ids(make, suffix, tmp_path):
    accepted = Counter()
    for seed in range(60):
        chooser = random.Random(seed)
        tokenizer = Tokenizer(definition := make(chooser))
        atoms = [*"aaabbb   ▁é", "<unk>", "<0x41>"]
        texts = ["".join(chooser.choices(atoms, k=chooser.randint(0, 12))) for _ in range(80)]
        for path in (tmp_path / f"{seed}.json", tmp_path / f"{seed}{suffix}"):
            try:
                save(definition, path)
            except UnsupportedError:
                continue
            accepted[path.suffix] += 1
            target = origin(path, pattern=PATTERN if path.suffix == ".tiktoken" else None)
            for text in texts:
                assert target.encode(text) == tokenizer.encode(text), (path.name, text)
    assert min(accepted[".json"], accepted[suffix]) >= 5
