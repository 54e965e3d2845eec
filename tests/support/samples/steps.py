"""Random steps of a tokenizer.json, as the file spells them."""

import base64

from support.samples import parts

BEHAVIORS = [
    "Isolated",
    "Isolated",
    "Removed",
    "MergedWithPrevious",
    "MergedWithNext",
    "Contiguous",
]


def flags(random, names, share=0.5):
    return {name: random.random() < share for name in names.split()}


def sequence(random, key, steps, lengths):
    """Some of `steps`, a dict of each type's fields."""
    chosen = [{"type": name, **steps[name]} for name in random.choices(list(steps), k=max(lengths))]
    match chosen[: random.choice(lengths)]:
        case []:
            return None
        case [step]:
            return step
        case several:
            return {"type": "Sequence", key: several}


def pattern(random, atoms):
    if random.random() < 0.4:
        return {"String": parts.text(random, atoms, random.choice([1, 1, 2]))}
    return {"Regex": random.choice([parts.pattern(random), " {2,}", r"\s+", parts.pattern(random)])}


def metaspace(random):
    scheme = random.choice(["always", "first", "never"])
    return {"replacement": "▁", "prepend_scheme": scheme, **flags(random, "split", 0.7)}


def byte_level(random):
    return flags(random, "add_prefix_space trim_offsets") | flags(random, "use_regex", 0.7)


def normalizer(random, atoms):
    if random.random() < 0.08:
        llama = [
            {"type": "Prepend", "prepend": "▁"},
            {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        ]
        return {"type": "Sequence", "normalizers": llama}
    charsmap = base64.b64encode(random.choice(parts.charsmaps())).decode()
    content = parts.text(random, [*atoms, "▁"], random.randrange(3))
    plain = ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"]
    steps = {name: {} for name in plain}
    steps |= {
        "BertNormalizer": flags(random, "clean_text handle_chinese_chars strip_accents lowercase"),
        "Precompiled": {"precompiled_charsmap": charsmap},
        "Prepend": {"prepend": random.choice(["▁", " ", "ab"])},
        "Replace": {"pattern": pattern(random, atoms), "content": content},
        "Strip": flags(random, "strip_left strip_right", 0.7),
    }
    return sequence(random, "normalizers", steps, [0, 0, 1, 1, 2, 3])


def pre_tokenizer(random, atoms):
    behavior = {"behavior": random.choice(BEHAVIORS)}
    split = {"pattern": pattern(random, atoms), **behavior, **flags(random, "invert", 0.2)}
    steps = {
        name: {} for name in ["BertPreTokenizer", "UnicodeScripts", "Whitespace", "WhitespaceSplit"]
    }
    steps |= {
        "ByteLevel": byte_level(random),
        "CharDelimiterSplit": {"delimiter": random.choice(atoms)[0]},
        "Digits": flags(random, "individual_digits"),
        "FixedLength": {"length": random.randint(1, 5)},
        "Metaspace": metaspace(random),
        "Punctuation": behavior,
        "Split": split,
    }
    if random.random() < 0.5:  # as most real files end
        last = random.choice(["ByteLevel", "Metaspace"])
        before = random.sample([*steps, *["Split"] * 6], random.choice([0, 1, 1, 2]))
        chosen = [{"type": name, **steps[name]} for name in [*before, last]]
        return {"type": "Sequence", "pretokenizers": chosen}
    return sequence(random, "pretokenizers", steps, [0, 1, 1, 1, 2, 3])


def edge_sensitive(random):
    """Steps that treat the ends of a segment apart, and still leave many cuts, as real files do."""
    normalizers = [
        {"type": "Strip", **flags(random, "strip_left strip_right", 0.7)},
        {"type": "Prepend", "prepend": random.choice("▁ a")},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        {"type": "Replace", "pattern": {"Regex": random.choice([" {2,}", r"\s+"])}, "content": " "},
        {"type": "Lowercase"},
    ]
    pattern = {"Regex": random.choice([*parts.published_patterns(), r"\S+$|\S|\s+", r"\s+\z|\s"])}
    splitters = [
        {"type": "Metaspace", **metaspace(random)},
        {"type": "ByteLevel", **byte_level(random)},
        {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False},
        {"type": "Punctuation", "behavior": "Isolated"},
        {"type": "WhitespaceSplit"},
    ]
    return (
        {"type": "Sequence", "normalizers": random.sample(normalizers, random.randrange(3))},
        {
            "type": "Sequence",
            "pretokenizers": random.sample(splitters, random.choice([0, 1, 1, 2])),
        },
    )


def post_processor(random):
    ends = {"cls": ["<unk>", 0], "sep": ["<unk>", 0]}
    marker, text = (
        {"SpecialToken": {"id": "m", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    )
    steps = {
        "BertProcessing": ends,
        "ByteLevel": byte_level(random),
        "RobertaProcessing": ends | flags(random, "trim_offsets add_prefix_space"),
        "TemplateProcessing": {
            "single": random.sample([text, marker], 2),
            "pair": [text, marker, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"m": {"id": "m", "ids": [0, 0], "tokens": ["<unk>", "<unk>"]}},
        },
    }
    return sequence(random, "processors", steps, [0, 0, 1])


def decoder(random, atoms):
    steps = {
        "BPEDecoder": {"suffix": "</w>"},
        "ByteFallback": {},
        "ByteLevel": byte_level(random),
        "CTC": {"pad_token": "<unk>", "word_delimiter_token": "▁", **flags(random, "cleanup")},
        "Fuse": {},
        "Metaspace": metaspace(random),
        "Replace": {"pattern": {"String": random.choice([*atoms, "▁"])}, "content": " "},
        "Strip": {"content": " ", "start": 1, "stop": 0},
        "WordPiece": {"prefix": "##", **flags(random, "cleanup")},
    }
    return sequence(random, "decoders", steps, [0, 1, 1, 2, 3])


def added_tokens(random, atoms, counts):
    contents = [parts.text(random, atoms, length) for length in (1, 2, 2, 3)]
    chosen = random.sample([*contents, "<m>", "<m>a", "  ", "[X]"], random.choice(counts))
    return [
        {"id": 0, "content": content}
        | flags(random, "special normalized")
        | flags(random, "lstrip rstrip single_word", 0.25)
        for content in dict.fromkeys(chosen)
    ]
