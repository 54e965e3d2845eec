"""Split steps side by side with their origins, and the published patterns."""

from typing import get_args

from tokenizers import Regex as OriginRegex
from tokenizers import pre_tokenizers

from support.origins import KIMI_PATTERN, openai_settings
from tokenloom import definition as d
from tokenloom.engine.splitting import build_pipeline

ENDING = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LLAMA3 = rf"{ENDING}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}"  # noqa: E501
O200K = openai_settings("o200k_base")[0]
CLIP = (
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)
DEEPSEEK = (
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
    rf"| ?[\p{{P}}\p{{S}}]+[\r\n]*|{SPACES}"
)


def matches_of(source, dialect="fancy"):
    return d.Split(d.Regex(source, dialect), "removed", invert=True)


def isolating(*sources):
    return tuple(d.Split(d.Regex(source)) for source in sources)


PUBLISHED = {
    "gpt2": (d.Split(d.GPT2_PATTERN),),
    "roberta": (d.PrefixSpace(), d.Split(d.GPT2_PATTERN)),
    "r50k": (matches_of(openai_settings("r50k_base")[0]),),
    "cl100k": (matches_of(openai_settings("cl100k_base")[0]),),
    "o200k": (matches_of(O200K),),
    "kimi": (matches_of(KIMI_PATTERN),),
    "tekken": (matches_of(O200K.replace(ENDING + "?", "").replace("{1,3}", "")),),
    "llama3": isolating(LLAMA3),
    "qwen2": isolating(LLAMA3.replace("{1,3}", "")),
    "deepseek": isolating(r"\p{N}{1,3}", "[一-龥\u3040-ゟ゠-ヿ]+", DEEPSEEK),
    "bloom": isolating(r" ?[^(\s|[.,!?…。，、।۔،])]+"),
    "smollm2": (d.Digits(individual=True), d.Split(d.GPT2_PATTERN)),
    "clip": (matches_of(CLIP, "oniguruma"), d.Split(d.GPT2_PATTERN)),
    "bert": (d.WhitespaceSplit(), d.Punctuation()),
    "t5": (d.WhitespaceSplit(), d.Metaspace()),
    "xlm-roberta": (d.Metaspace(),),
}


def pipeline_of(steps, **parts):
    """The model plays no part in splitting."""
    return build_pipeline(d.Definition(None, splitters=tuple(steps), **parts))


def pieces(pipeline, text, edges=7):
    return [piece for piece, _ in pipeline.split(text, edges)]


def origin_step(step):
    match step:
        case d.Split(pattern, behavior, invert):
            pattern = pattern if isinstance(pattern, str) else OriginRegex(pattern.source)
            return pre_tokenizers.Split(pattern, behavior, invert)
        case d.Digits(individual):
            return pre_tokenizers.Digits(individual)
        case d.Metaspace(replacement, prepend, split):
            return pre_tokenizers.Metaspace(replacement, prepend, split)
        case d.ByteAlphabet():
            return pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    return getattr(pre_tokenizers, type(step).__name__)(**vars(step))


def origin_of(steps):
    """tokenizers has a prefix space only as part of `ByteLevel`, so that must come last."""
    steps = list(steps)
    if steps[-2:] == [d.PrefixSpace(), d.ByteAlphabet()]:
        prefix = pre_tokenizers.ByteLevel(add_prefix_space=True, use_regex=False)
        return pre_tokenizers.Sequence([*map(origin_step, steps[:-2]), prefix])
    return pre_tokenizers.Sequence(list(map(origin_step, steps)))


LETTERS = "aab \n1-é中"
ONE_CHARACTER = [*"aab 1-é", r"\n", r"\s", r"\S", r"\w", r"\p{L}", "[ab]", "[^a]", r"[^\s1]", "."]
PEEKS = [r"(?!\S)", "(?=a)", "(?![ab])", "$", r"\z"]
BEYOND_AUTOMATA = ["^", r"\b", r"\B", "(?<=a)", r"(?<!\s)", "(?=ab)", "(?>a|ab)", r"\A", r"\Z"]
BEYOND_AUTOMATA += ["(?!1 )", r"(?=\w+$)", "(?<=ab)", r"(?=(?<!b)a)", r"(?:([ab ])\1)"]
COUNTS = ["", "", "", "+", "+", "*", "?", "{1,2}", "{2}", "+?", "*?", "??", "++", "?+", "*+"]


def random_pattern(chooser, extras=(), depth=1):
    """`extras` are further parts that take no repeat."""

    def part():
        kind = chooser.random()
        if kind < 0.12:
            return chooser.choice([*PEEKS, *extras])
        if kind < 0.24 and depth:
            # Origins differ, even within themselves, on repeats of what may be empty.
            inner = (
                f"{chooser.choice(ONE_CHARACTER)}(?:{random_pattern(chooser, extras, depth - 1)})"
            )
            return f"(?:{inner}){chooser.choice(COUNTS[:12])}"
        return chooser.choice(ONE_CHARACTER) + chooser.choice(COUNTS)

    lengths = [chooser.randint(1, 3) for _ in range(chooser.randint(1, 3))]
    return "|".join("".join(part() for _ in range(length)) for length in lengths)


def random_step(chooser, extras=()):
    behavior = chooser.choice(get_args(d.Behavior))
    pattern = chooser.choice([d.Regex(random_pattern(chooser, extras))] * 3 + [" ", "ab", ""])
    prepend = chooser.choice(get_args(d.PrependScheme))
    return chooser.choice(
        [
            *[d.Split(pattern, behavior, chooser.random() < 0.5)] * 5,
            *[d.Metaspace(chooser.choice("▁-"), prepend, chooser.random() < 0.5)] * 2,
            d.Split(d.GPT2_PATTERN),
            d.Whitespace(),
            d.WhitespaceSplit(),
            d.Punctuation(behavior),
            d.Digits(chooser.random() < 0.5),
            d.FixedLength(chooser.randint(1, 3)),
            d.ByteAlphabet(),
        ]
    )


def random_text(chooser, letters=LETTERS, longest=12):
    return "".join(chooser.choices(letters, k=chooser.randint(1, longest)))


WORDS = rf"{ENDING}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+"
MARKS = r" ?[^\s\p{L}\p{N}]+[\r\n]*"
THOUSANDS = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
INDENTS = "|".join(rf"\s{{{1 << power}}}(?!\S)" for power in range(9, 1, -1))

# The patterns of models whose files the tests lack. Most need backtracking.
RARER = {
    "aya": [r"\d{1,3}(?=(?:\d{3})*\b)", O200K],
    "superbpe": [r"\p{N}+", r"(?=(\d{3})+(?!\d))"],
    "trinity": [
        r"\p{Nd}{1,510}(?=(?>\p{Nd}{510})*(?:\P{Nd}|$))|\G\p{Nd}{510}",
        r"\A\p{Nd}{1,2}(?=\p{Nd}{3}+\z)",
        r"\A\p{Nd}{3}|\G\p{Nd}{3}",
        DEEPSEEK,
    ],
    "thousands": [rf"{WORDS}|{THOUSANDS}|\p{{N}}{{1,2}}|{MARKS}|{SPACES}"],
    "jais2": [rf"{WORDS}|\p{{N}}{{1,3}}|{MARKS}|\s*[\r\n]+|{INDENTS}|\s{{1,2}}(?!\S)|\s{{1}}"],
    "line-ends": [r"(?:\r?\n)+(?!\r?\n)", LLAMA3],
    "repeated-marks": [r"[()\[\]{}]|([!-/:-@])\1*", LLAMA3],
    "exaone": [LLAMA3.replace(r"\p{L}+", r"(?:\p{L}\p{M}*(?: \p{L}\p{M}*)*)+")],
    "deepseek-llm": [r"[\r\n]", r"\s?\p{L}+", r"\s?[!-/:-~]+", r"\s+$", "[一-龥]+", r"\p{N}+"],
    "falcon": [r"[\p{P}\$\+<=>\^~\|`]+", d.GPT2_PATTERN.source, "[0-9][0-9][0-9]"],
    "chameleon": ["<sentinel:[0-9]+>", r"([\t\n]|    |  )", r"\p{N}", d.GPT2_PATTERN.source],
}
