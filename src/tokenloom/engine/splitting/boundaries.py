"""Prove from a pattern's automaton where a search is certain to split.

A cut `z a | b c` leaves the matches as they are if every scan that can be under way after `z a`
accepts at the cut exactly when it would at the end of a chunk, and never accepts later. It is
then safe unless a piece can reach across it, which depends on the stage's action.
"""

from tokenloom.engine.patterns.automaton import DEAD, START, Automaton
from tokenloom.engine.splitting.stages import Action


class Boundaries:
    """The safe cuts of one stage. `stop` is the symbol that a scan meets at a cut.

    A set of *futures* `b c` is an int with the bit `b * width + c` for each.
    """

    def __init__(self, automaton: Automaton, action: Action, stop: int) -> None:
        self.moves, self.accepts = automaton.moves, automaton.accepts
        self.action = action
        self.classes = range(automaton.end)
        self.width = automaton.barrier + 1
        self.any_symbol = (1 << self.width) - 1
        states = range(len(self.moves))
        # The states from which some text leads to no further match.
        self._may_fail = {DEAD}
        while more := [s for s in states if s not in self._may_fail and self._failing(s)]:
            self._may_fail.update(more)
        fatal = [self._leading_to(state, {DEAD}) & ~self.accepts[state] for state in states]
        self._unmoved = [self._unmoved_futures(state, stop, fatal) for state in states]
        self._opening = sum(
            (self.any_symbol ^ self._failing(self.moves[START][b])) << b * self.width
            for b in self.classes
        )

    def _leading_to(self, state: int, targets: set[int]) -> int:
        return sum([1 << symbol for symbol, to in enumerate(self.moves[state]) if to in targets])

    def _failing(self, state: int) -> int:
        """The next symbols with which a scan in `state` may never accept again."""
        return self._leading_to(state, self._may_fail) & ~self.accepts[state]

    def _unmoved_futures(self, state: int, stop: int, fatal: list[int]) -> int:
        """The futures with which a scan in `state` ends as it would at a cut."""
        row, accepts = self.moves[state], self.accepts[state]
        agree = accepts if accepts >> stop & 1 else ~accepts
        return sum([fatal[row[b]] << b * self.width for b in self.classes if agree >> b & 1])

    def _safe(self, a: int, scans: set[int]) -> int:
        """The safe futures, given the states that scans can be in just before they read `a`."""
        safe = self._unmoved[DEAD]
        for state in scans:
            safe &= self._unmoved[self.moves[state][a]]
        may_be_gap = START in scans and self.moves[START][a] in self._may_fail
        if self.action == Action.CUT_AFTER:
            return 0 if may_be_gap else safe
        if self.action == Action.CUT_BEFORE or (may_be_gap and self.action != Action.KEEP_MATCHES):
            return safe & self._opening
        return safe

    def safe_anywhere(self) -> list[int]:
        """For each `a`, the futures that are safe whatever comes before it."""
        every_state = set(range(len(self.moves)))
        return [self._safe(a, every_state) for a in self.classes]

    def safe_after(self, z: int) -> list[int]:
        """For each `a`, the futures that are safe if `z` comes before it."""
        scans = {row[z] for row in self.moves}
        # A new scan starts one character after a failed one began, or where a match ended.
        starts = self._failing(self.moves[START][z])
        for state in scans:
            if self.accepts[state]:
                starts |= self.accepts[state] & self._leading_to(state, self._may_fail)
        with_new = scans | {START}
        return [self._safe(a, with_new if starts >> a & 1 else scans) for a in self.classes]
