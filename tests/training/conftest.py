import random

import pytest


def sentences(seed, count, alphabets):
    """Made-up words of a few syllables, as unevenly common as real ones."""
    chooser = random.Random(0)
    words = []
    for _ in range(1500):
        consonants, vowels = chooser.choice(alphabets)
        syllables = range(chooser.choice([1, 2, 2, 3, 4]))
        words.append(
            "".join(chooser.choice(consonants) + chooser.choice(vowels) for _ in syllables)
        )
    words[3:200:20] = ["aaaa", "aaaaaaa", "abab", "it's", "2024", "x=1;", "(ok)", " ", "...", "###"]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    chooser.seed(seed)
    return [
        " ".join(chooser.choices(words, weights, k=chooser.randint(3, 20))).capitalize() + "."
        for _ in range(count)
    ]


MIXED = [("bcdklmnprst", "aeiouéü")] * 3 + [("бвгдкм", "аеио"), ("山川田中", "のはが")]


@pytest.fixture(scope="session")
def corpus():
    return sentences(1, 1500, MIXED)


@pytest.fixture(scope="session")
def held_out():
    return sentences(2, 400, MIXED)


@pytest.fixture(scope="session")
def new_language():
    return sentences(3, 600, [("βγδκλμ", "αεο"), ("ᚠᚢᚦ", "ᚨᚱ"), ("fgw", "ay")])
