"""Learns the merges of BPE, which also make WordPiece's tokens."""

from array import array
from collections.abc import Iterable, Mapping

from tokenloom import limits
from tokenloom.kernels.train.cells import Cells
from tokenloom.kernels.train.merges import MergeLearner
from tokenloom.training.alphabet import Spelling
from tokenloom.training.growing import Learned
from tokenloom.training.options import Options
from tokenloom.training.progress import Progress

# Four bytes a character, and room for a prefix and a suffix.
_LONGEST = limits.MAX_TOKEN_BYTES // 8


def learn_merges(
    cells: Cells,
    symbols: Mapping[int, bytes],
    spelling: Spelling,
    *,
    new_ids: range,
    taken: Iterable[bytes],
    options: Options,
    progress: Progress,
) -> Learned:
    """Merges for as many of `new_ids` as the words allow. None makes a token that exists.

    `symbols` has the id and the token of each symbol of `cells`, in order.
    """
    ids, spellings = [0, *symbols, *new_ids], [b"", *symbols.values()]
    known = {*taken, *spellings}
    longest = min(options.longest_token or _LONGEST, _LONGEST)
    lengths = list(map(spelling.length, spellings))
    learner = MergeLearner(cells, lengths, len(new_ids), options.min_frequency, longest)
    merges: list[int] = []
    progress.start("Merging", len(new_ids))
    for left, right in progress.track(iter(learner.best, None)):
        token = spellings[left] + spellings[right].removeprefix(spelling.prefix)
        if token in known:
            learner.skip()
            continue
        learner.merge()
        merges += left, right, len(spellings)
        known.add(token)
        spellings.append(token)
    return Learned(spellings[len(lengths) :], array("I", map(ids.__getitem__, merges)).tobytes())
