"""Where a search that has no automaton is certain to split."""

from typing import TYPE_CHECKING

from tokenloom.engine.rules import Rule
from tokenloom.engine.sets import union
from tokenloom.engine.splitting.ranking import MOST_RULES, best_first
from tokenloom.engine.splitting.stages import Action
from tokenloom.kernels.charsets import EVERYTHING

if TYPE_CHECKING:
    from tokenloom.engine.patterns.links import Links

_MAX_GROUPS = 64  # More would slow loading.


def unlinked_splits(links: "Links", action: Action) -> list[Rule]:
    """Rules for two characters that are not linked, and where no piece can hold both."""
    if action in (Action.ISOLATE_RUNS, Action.CUT_AFTER):
        return []
    # Characters in groups, each by what it may be cut from.
    groups = {EVERYTHING if action == Action.KEEP_MATCHES else links.certain: EVERYTHING}
    for left, right in links.pairs:
        previous, groups = groups, {}
        for after, before in previous.items():
            for narrowed, part in (after - right, before & left), (after, before - left):
                if narrowed and part:
                    groups[narrowed] = groups.get(narrowed, part) | part
        if len(groups) > _MAX_GROUPS:
            return []
    rules = [
        Rule(union(before for wider, before in groups.items() if after <= wider), after)
        for after in filter(None, groups)
    ]
    return best_first(rules)[:MOST_RULES]
