"""Sets of characters that several stages use."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from tokenloom.kernels.charsets import CharSet

NOTHING = CharSet()
SPACE = CharSet.of(" ")


def union(sets: Iterable[CharSet]) -> CharSet:
    return reduce(or_, sets, NOTHING)
