"""Random tokenizer.json files, whose vocabularies fit what their steps hand the model."""

import json
from itertools import pairwise

from tokenizers.pre_tokenizers import ByteLevel

from support.comparing import origin_answer
from support.origins import TokenizersOrigin
from support.samples import parts, steps

BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def tokenizer_json(random, model_type, *, edges=False):
    """With `edges`, added tokens meet spaces and steps that see where a segment starts and ends."""
    if edges:
        atoms = [*"ab  ", *random.sample([*".1\n\tA中▁\u3000"], 2)]
        normalizer, pre_tokenizer = steps.edge_sensitive(random)
    else:
        atoms = parts.alphabet(random)
        normalizer = steps.normalizer(random, atoms)
        pre_tokenizer = steps.pre_tokenizer(random, atoms)
    file = {
        "version": "1.0",
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "model": {"type": "BPE", "vocab": {}, "merges": []},
    }
    library = TokenizersOrigin(json.dumps(file)).library
    words = []
    for _ in range(12):
        words += origin_answer(split_words, library, parts.text(random, atoms, 10)) or []
    if random.random() < 0.5:  # tokens that span a split show where one is missing
        words += [left + right for left, right in pairwise(words)]
    symbols = list(dict.fromkeys("".join(words)))
    if "ByteLevel" in json.dumps(file["pre_tokenizer"]) and random.random() < 0.8:
        symbols = sorted({*symbols, *ByteLevel.alphabet()})
    else:
        symbols = parts.some(random, symbols, random.choice([1, 1, 0.8]))

    model = MODELS[model_type](random, words, symbols)
    added = steps.added_tokens(random, atoms, [1, 1, 2] if edges else [0, 0, 1, 2, 4])
    file |= {
        "model": {"type": model_type, **model},
        "added_tokens": well_defined(added, library),
        "post_processor": steps.post_processor(random),
        "decoder": steps.decoder(random, atoms),
    }
    atoms += [token["content"] for token in file["added_tokens"]]
    return parts.Sample(json.dumps(file).encode(), TokenizersOrigin(json.dumps(file)), atoms)


def split_words(library, text):
    if library.normalizer:
        text = library.normalizer.normalize_str(text)
    if library.pre_tokenizer:
        return [word for word, _ in library.pre_tokenizer.pre_tokenize_str(text) if word]
    return [text] if text else []


def well_defined(tokens, library):
    """Of tokens that normalize alike tokenizers picks any, and on an empty one it can hang."""
    seen = {""}
    for token in tokens:
        if token["normalized"] and library.normalizer:
            content = origin_answer(library.normalizer.normalize_str, token["content"]) or ""
            token["normalized"] = content not in seen
            seen.add(content)
    return tokens


def numbered(tokens):
    return {token: place for place, token in enumerate(dict.fromkeys(["<unk>", *tokens]))}


def fallback_tokens(random):
    return parts.some(random, BYTE_TOKENS, random.choice([1, 1, 0.9]))


def bpe(random, words, symbols):
    prefix, suffix = random.choice([("", "")] * 5 + [("##", ""), ("", "</w>"), ("##", "</w>")])
    options = steps.flags(random, "fuse_unk") | steps.flags(
        random, "byte_fallback ignore_merges", 0.25
    )

    def spell(word):
        spelled = [word[0], *(prefix + character for character in word[1:])]
        return [*spelled[:-1], spelled[-1] + suffix]

    def join(left, right):
        return left + right[len(prefix) :]

    merges = parts.learn_merges(random, map(spell, words), join)
    tokens = [a + symbol + b for symbol in symbols for a in ("", prefix) for b in ("", suffix)]
    tokens += [token for merge in merges for token in (*merge, join(*merge))]
    tokens += parts.some(random, words, 0.1)
    tokens += fallback_tokens(random) * options["byte_fallback"]
    return options | {
        "vocab": numbered(tokens),
        "merges": merges,
        "unk_token": random.choice(["<unk>", "<unk>", None]),
        "continuing_subword_prefix": prefix or None,
        "end_of_word_suffix": suffix or None,
    }


def unigram(random, words, symbols):
    score, byte_fallback = parts.scorer(random), random.random() < 0.3
    tokens = [*symbols, *parts.substrings(random, words), *fallback_tokens(random) * byte_fallback]
    vocab = [[token, score()] for token in numbered(tokens)]
    return {"vocab": vocab, "unk_id": 0, "byte_fallback": byte_fallback}


def wordpiece(random, words, symbols):
    prefix = random.choice(["##", "##", "", "a"])
    tokens = [a + b for b in [*symbols, *parts.substrings(random, words)] for a in ("", prefix)]
    return {
        "vocab": numbered(parts.some(random, tokens, random.choice([1, 0.9]))),
        "unk_token": "<unk>",
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": random.choice([4, 17, 100]),
    }


def wordlevel(random, words, symbols):
    return {"vocab": numbered([*symbols, *words]), "unk_token": "<unk>"}


MODELS = {"BPE": bpe, "Unigram": unigram, "WordPiece": wordpiece, "WordLevel": wordlevel}
