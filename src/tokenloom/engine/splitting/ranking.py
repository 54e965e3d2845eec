"""Order cuts by how often they occur in ordinary text."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from tokenloom.engine.rules import Rule
from tokenloom.kernels.charsets import CharSet

Item = TypeVar("Item")
Members = TypeVar("Members")

MOST_RULES = 8
"""For one stage."""

# Only the choice among safe rules depends on this text, and so only speed.
_SAMPLE = """In 1843, she wrote that the engine (a loom of numbers) "might act on other things".
It's a well-known note, and it is one of the longest of all 7 that we have.

Она жила в Лондоне, и это видно. 她写道，机器能织出花纹。これは「例」です、1843年。
def read_rows(self, path: str, limit=10) -> list[Row]:
    # Skip the header if there is one.
    with open(path) as file:
        for row_id in self.index.get_keys(file, "utf-8")[1:]:
            total[row_id] += parseRow(self.rows[0], maxWidth - 2 * x1, urlEncode, perLine)
    return {"user_name": getName(a.b), 'url': "https://host/docs/page.html"}
}
\tif (!node->isLeaf()) count++;
"""
_POSITIONS: dict[str, int] = {}
for _at, _character in enumerate(_SAMPLE):
    _POSITIONS[_character] = _POSITIONS.get(_character, 0) | 1 << _at
SAMPLE_SIZE = len(_SAMPLE)
# A cut between a space and a word gains nothing: see `keep_spaces_leading`.
_WORTH_CUTTING = (1 << SAMPLE_SIZE) - 1 & ~(_POSITIONS[" "] << 1 & ~_POSITIONS[" "])


def positions(members: CharSet) -> int:
    """A bit for each character of the sample that is a member."""
    return sum([bits for character, bits in _POSITIONS.items() if character in members])


def sample_cuts(
    sets: tuple[Members | None, Members | None, Members | None, Members | None],
    where: Callable[[Members], int],
) -> int:
    """A bit for each position of the sample where a rule with these sets holds, more or less."""
    before, after, earlier, then = [-1 if members is None else where(members) for members in sets]
    return earlier << 2 & before << 1 & after & then >> 1 & _WORTH_CUTTING


def greedy_cover(covers: dict[Item, int], worth: Callable[[int], int], most: int) -> list[Item]:
    """Up to `most` items, each the one whose bits add most to those before it."""
    chosen: list[Item] = []
    while covers and len(chosen) < most:
        best = max(covers, key=lambda item: worth(covers[item]))
        chosen.append(best)
        rest = ~covers[best]
        covers = {item: bits & rest for item, bits in covers.items() if bits & rest}
    return chosen


def best_first(rules: Iterable[Rule]) -> list[Rule]:
    covers = {rule: sample_cuts(rule, positions) for rule in rules}
    return list(dict.fromkeys([*greedy_cover(covers, int.bit_count, len(covers)), *covers]))
