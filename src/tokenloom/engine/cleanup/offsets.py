"""Offsets through a cleanup, which keeps none: the text before and after it is compared."""

from array import array
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate, takewhile
from operator import eq

# Comparing is quadratic, so it sees so many characters at a time.
_WINDOW = 96


def map_back(given: str | bytes, cleaned: str, in_bytes: bool) -> tuple[bytes, bytes]:
    """For each place in `cleaned`, the u32 offset in `given` of a span that starts, or ends, there.

    A rewritten stretch maps as a whole to what it replaced.
    """
    original = given if isinstance(given, str) else bytes(given).decode()
    starts, ends = array("I"), array("I", [0])
    done = 0
    for source, target, size in _shared(original, cleaned):
        rewritten = target - len(starts)
        starts.extend([done] * rewritten)
        ends.extend([source] * rewritten)
        done = source + size
        starts.extend(range(source, done))
        ends.extend(range(source + 1, done + 1))
    starts.append(len(original))
    if in_bytes:
        sizes = (len(character.encode(errors="surrogatepass")) for character in original)
        offset = list(accumulate(sizes, initial=0)).__getitem__
        starts, ends = array("I", map(offset, starts)), array("I", map(offset, ends))
    return starts.tobytes(), ends.tobytes()


def _shared(original: str, cleaned: str) -> Iterator[tuple[int, int, int]]:
    """The stretches that both have, in order: two starts and a size. An empty one comes last."""
    source = target = 0
    while source < len(original) and target < len(cleaned):
        left, right = original[source : source + _WINDOW], cleaned[target : target + _WINDOW]
        same = len(left) if left == right else sum(takewhile(bool, map(eq, left, right)))
        blocks = [(0, 0, same)]
        if same < _WINDOW // 8:
            found = SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks()[:-1]
            # Late in a window, the better match may lie just outside it.
            blocks = [block for block in found if max(block[:2]) < _WINDOW // 2] or [*found[:1]]
        for a, b, size in blocks:
            yield source + a, target + b, size
        if blocks:
            source, target = source + a + size, target + b + size
        elif len(original) - source > len(cleaned) - target:
            source += _WINDOW // 2
        else:
            target += _WINDOW // 2
    yield len(original), len(cleaned), 0
