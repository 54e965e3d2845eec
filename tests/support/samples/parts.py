"""What the three formats share: alphabets, texts, merges, patterns and character maps."""

import functools
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import NormalizerSpec

import tokenloom
from support.origins import KIMI_PATTERN, Origin, openai_settings
from support.texts import ATOMS

THEMES = [
    "ab",
    "abc.",
    "aAs'1",
    "a1\n.",
    "a\n\r\t/",
    "a\u00a0\u3000\u0085",
    "中文の。",
    "中a1カー",
    "e\u0301\u0323é²",
    "a\x01\u200b▁",
    "ΣAİ.ß",
    "\u1112\u1161\u11ab한",
    "ﬁ¨ｶﾞ…",
    "éя🧵",
]


@dataclass
class Sample:
    content: bytes
    origin: Origin
    atoms: list[str]
    options: dict = field(default_factory=dict)

    def load(self):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "sample")).write_bytes(self.content)
            return tokenloom.load(path, **self.options)


def alphabet(random):
    return [
        *random.choice(THEMES),
        *" " * random.choice([0, 1, 1, 2, 3]),
        *random.sample(ATOMS, random.choice([0, 1, 2, 5])),
    ]


def text(random, atoms, length):
    return "".join(random.choices(atoms, k=length))


def texts(random, atoms):
    """Many short ones, some that pass a vector's width, runs, and words that recur."""
    lengths = [*range(12), *range(2, 9), 16, 33, 65, 130, 500]
    words = [text(random, atoms, random.randint(1, 6)) for _ in range(8)]
    runs = [each * random.choice([1, 2, 7, 17, 70]) for each in [*atoms, *words[:2]]]
    return [
        *(text(random, atoms, length) for length in lengths),
        *(text(random, runs, length) for length in (1, 2, 3, 9)),
        *(text(random, [*words, " "], length) for length in (5, 200)),
    ]


def long_text(random, atoms):
    """Long enough to be shared among threads, with a few stretches that may have no cut."""
    words = [text(random, atoms, random.randint(1, 30)) for _ in range(2_000)]
    stretches = [random.choice(atoms) * 700 for _ in range(2)]
    return text(random, words + stretches, 9_000)


def some(random, items, share):
    return [item for item in items if random.random() < share]


def learn_merges(random, words, join=lambda left, right: left + right):
    """Pairs that do occur in `words`, lists of symbols. Some are out of their natural order."""
    words, merges = [list(word[:24]) for word in words], []
    for _ in range(random.choice([0, 3, 10, 30, 80])):
        if not (words := [word for word in words if len(word) > 1]):
            break
        word = random.choice(words)
        at = random.randrange(len(word) - 1)
        merges.append(pair := (word[at], word[at + 1]))
        for each in some(random, words, 0.8):
            at = 0
            while (at := at + 1) < len(each):
                if (each[at - 1], each[at]) == pair:
                    each[at - 1 : at + 1] = [join(*pair)]
    if random.random() < 0.3:
        random.shuffle(merges)
    return merges


def substrings(random, words):
    words = [word for word in words if word]
    found = []
    for word in random.choices(words, k=random.choice([3, 15, 60])) if words else []:
        start = random.choice([0, random.randrange(len(word))])
        found.append(word[start : start + random.choice([2, 2, 3, 3, 4, 6, 20])])
    return found


def scorer(random):
    """Scores that tie exactly, that tie but for rounding, or whose sums grow large."""
    choices = random.choice(
        [
            [-1.0],
            [-1.0, -2.0, -3.0, 0.0],
            [-0.1, -0.2, -0.3, -0.7],
            [-3000.1, -6000.2, -9000.3, -0.001],
            [random.uniform(-12, 0) for _ in range(40)],
        ]
    )
    return lambda: random.choice(choices)


CLASSES = [r"\s", r"\S", r"\w", r"\d", r"\p{L}", r"\p{N}", r"\p{Lu}", r"\p{M}", r"\p{P}", " ", "."]
CLASSES += ["a", "[ab]", "[^a]", r"[^\s\p{L}]", r"[\r\n]", r"\p{Han}", "(?i:'s|a)", "(?:ab|a| )"]
REPEATS = ["", "", "", "+", "+", "+", "*", "?", "{1,3}", "{2}", "++", "?+", "+?"]
ENDINGS = [""] * 12 + [r"(?!\S)", "(?=a)", r"(?!\p{L})", "$", r"\b"]
OPENINGS = [""] * 25 + ["^", "(?<=a)", r"(?<!\s)"]


@functools.cache
def published_patterns():
    openai = [openai_settings(name)[0] for name in ("r50k_base", "cl100k_base", "o200k_base")]
    llama3 = openai[1].replace(r"|\s++$", "").replace("}+", "}")
    return [*openai, llama3, KIMI_PATTERN]


def pattern(random):
    def branch():
        items = (
            random.choice(CLASSES) + random.choice(REPEATS) for _ in range(random.randint(1, 3))
        )
        return random.choice(OPENINGS) + "".join(items) + random.choice(ENDINGS)

    if random.random() < 0.4:
        return random.choice(published_patterns())
    rest = random.choice([[], [r"\s+"], [r"\S+", r"\s"], [r"\s+(?!\S)", r"[\s\S]"]])
    return "|".join([branch() for _ in range(random.randint(1, 3))] + rest)


# Rules that delete, that make and take spaces, and whose keys are prefixes of each other.
RULES = [
    {"a": "b", "ab": "", "abc": "a a", "\n": " "},
    {"\x01": "", ".": " . ", "e\u0301": "é", "e": "E", "中": "a "},
    {"a ": "1", " b": "▁", "  ": "\n", "1": " a"},
]


@functools.cache
def charsmaps():
    normalizers = [sentencepiece.SentencePieceNormalizer(rule_name="nmt_nfkc")]
    for rules in RULES:
        with tempfile.TemporaryDirectory() as folder:
            codes = (
                [" ".join(f"{ord(c):X}" for c in side) for side in rule] for rule in rules.items()
            )
            (path := Path(folder, "rules.tsv")).write_text(
                "".join("\t".join(r) + "\n" for r in codes)
            )
            normalizers.append(sentencepiece.SentencePieceNormalizer(rule_tsv=str(path)))
    specs = [NormalizerSpec.FromString(each.serialized_normalizer_spec()) for each in normalizers]
    return [spec.precompiled_charsmap for spec in specs]
