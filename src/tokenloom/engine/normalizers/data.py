"""The tables that tokenizers' normalizers go by, and character maps once checked.

tools/build_normalizer_data.py writes unicode.bin. Its tables are from several versions of
Unicode, as those of tokenizers are: 8 for BERT, 9 for the normal forms and 17 for case.
"""

import zlib
from functools import cache, lru_cache

from tokenloom.engine.packed import read_entry
from tokenloom.kernels.charsets import CharSet
from tokenloom.kernels.normalizers.charsmap import Charsmap
from tokenloom.kernels.normalizers.tables import Images

SYLLABLES = CharSet.from_ranges([(0xAC00, 0xD7A3)])
"""Hangul decomposes by arithmetic, so these are in no table."""


def entry(name: str) -> bytes:
    return zlib.decompress(read_entry("normalizers/unicode.bin", name) or b"")


@cache
def members(name: str) -> CharSet:
    return CharSet(entry(name))


@cache
def images(name: str) -> Images:
    return Images(members(name), entry(f"{name}.texts"))


def all_becoming(keys: CharSet, image: str) -> Images:
    count = sum(last + 1 - first for first, last in keys.ranges())
    return Images(keys, f"{image}\0".encode() * count)


read_charsmap = lru_cache(4)(Charsmap)
