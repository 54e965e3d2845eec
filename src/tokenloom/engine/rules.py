"""Where text may be cut. docs/architecture.md says what a rule promises."""

from typing import NamedTuple

from tokenloom.kernels.charsets import EVERYTHING, CharSet

# Tables by character have one entry, at PLANE, for all that are past the first plane.
PLANE = 0x10000
ASTRAL = CharSet.from_ranges([(PLANE, 0x10FFFF)])


class Rule(NamedTuple):
    """Holds at `earlier before | after then`. None is anything, even the edge of the text."""

    before: CharSet | None
    after: CharSet | None
    earlier: CharSet | None = None
    """Binds only where `before` is ASCII."""
    then: CharSet | None = None
    """Binds only where `after` is ASCII."""

    def can_hold(self) -> bool:
        return bool(or_anything(self.before) and or_anything(self.after))


def or_anything(side: CharSet | None) -> CharSet:
    """The characters that a rule's set admits. In a rule, these do not admit the edge."""
    return EVERYTHING if side is None else side
