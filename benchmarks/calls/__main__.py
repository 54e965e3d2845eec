"""Time every public call, small and large, beside the fastest peer that has it."""

import argparse
import pickle
import sys
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from statistics import median_low
from typing import NamedTuple

from benchmarks import corpora
from benchmarks.calls.table import GROUPS
from benchmarks.calls.timing import MEGABYTES, START_UP, Place, Timing, expression, time_group
from benchmarks.contest import chosen
from benchmarks.engines import PEERS
from benchmarks.processes import Failure, run_fresh
from benchmarks.report import number
from benchmarks.suite import OURS, Suite, Trial
from benchmarks.work import WORK, write

ALLOWANCE = 0.1
"""Seconds by which start-up may be behind."""


class Cell(NamedTuple):
    place: Place
    seconds: float
    peer: str
    peer_seconds: float
    differs: bool

    @property
    def is_slower(self) -> bool:
        allowed = self.peer_seconds + ALLOWANCE * (self.place.given in START_UP)
        return bool(self.peer) and self.seconds > allowed

    def __str__(self) -> str:
        ratio = f"{self.peer_seconds / self.seconds:.2f}×{'†' * self.is_slower} " * bool(self.peer)
        peer = f" / {self.peer.partition(':')[0]}" * bool(self.peer)
        return f"{ratio}{number(self.seconds * 1e6)}{peer}{' WRONG' * self.differs}"


def peers_of(group: str, vocabulary: str) -> list[str]:
    if not group.startswith("tokenizer"):
        known = {name: PEERS[name].vocabularies for name in GROUPS[group].peers if name in PEERS}
        return [p for p in GROUPS[group].peers if vocabulary in (known.get(p) or [vocabulary])]
    calls = [call for listed in GROUPS[group].calls.values() for call in listed]
    return [peer for peer in Suite().peers(vocabulary) if any(expression(c, peer) for c in calls)]


def timings(group: str, row: str, library: str, options: argparse.Namespace) -> dict[Place, Timing]:
    saved = WORK / f"results/{options.corpora}/calls/{group}-{row}-{library}.pickle"
    earlier = pickle.loads(saved.read_bytes()) if saved.exists() else {}
    if options.alone and library != OURS:
        return earlier
    trial = Trial(row, "", library, options.corpora, MEGABYTES, 1)
    work = partial(time_group, group, options.corpus, options.call)
    runs = [run_fresh(work, [trial])[0] for _ in range(options.trials)]
    for run in runs:
        if isinstance(run, Failure):
            message = f"{group}, {row}: {library} failed: {run.reason}\n"
            if library == OURS:
                sys.exit(message)
            print(message)
            return {}
    found = {place: median_low(run[place] for run in runs) for place in runs[0]}
    write(saved, pickle.dumps(earlier | found if options.call else found))
    return found


def cells(group: str, row: str, options: argparse.Namespace) -> Iterator[Cell]:
    ours = timings(group, row, OURS, options)
    peers = {peer: timings(group, row, peer, options) for peer in peers_of(group, row)}
    origin = peers[GROUPS[group].peers[0]] if GROUPS[group].peers else {}
    for place, own in ours.items():
        right = origin[place].checksum if place in origin and "sample" not in place.call else None
        rivals = [
            (found[place].seconds, peer)
            for peer, found in peers.items()
            if place in found and right in (None, found[place].checksum)
        ]
        seconds, peer = min(rivals, default=(0, ""))
        yield Cell(place, own.seconds, peer, seconds, right not in (None, own.checksum))


def table(title: str, found: list[Cell], kinds: list[str]) -> str:
    columns = [(size, kind) for kind in kinds for size in ("small", "large")]
    rows = [["Call", "x", *map(" ".join, columns)], ["---"] * (len(columns) + 2)]
    order = list(dict.fromkeys(cell.place[:2] for cell in found))
    ordered = sorted(found, key=lambda cell: order.index(cell.place[:2]))
    for (given, call), row in groupby(ordered, lambda cell: cell.place[:2]):
        shown = {cell.place[2:]: str(cell) for cell in row}
        rows.append([f"`{call}`", given, *(shown.get(column, "") for column in columns)])
    return f"### {title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calls", description=__doc__)
    option = parser.add_argument
    option("-g", "--group", nargs="+", metavar="NAME", help=f"only some of {', '.join(GROUPS)}")
    option("-v", "--vocabulary", nargs="+", metavar="NAME", help="only these vocabularies")
    option("-k", "--call", default="", metavar="PATTERN", help="only the calls that match")
    option("-c", "--corpus", nargs="+", choices=corpora.KINDS, default=["english", "cjk"])
    option("--corpora", choices=corpora.SOURCES, default="second", help="the set of corpora")
    option("-t", "--trials", type=int, default=1, help="fresh processes, whose median counts")
    option("--alone", action="store_true", help="time tokenloom against the peers' last figures")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    for kind in options.corpus:
        corpora.documents(kind, options.corpora, MEGABYTES)
    print("A cell reads: ratio, tokenloom's µs a call / the fastest peer. † is slower.\n")
    everything: list[Cell] = []
    for group in chosen(list(GROUPS), options.group):
        for row in chosen(list(GROUPS[group].vocabularies), options.vocabulary):
            if found := list(cells(group, row, options)):
                print(table(f"{group}: {row}", found, options.corpus), flush=True)
                everything += found
    print(f"Slower than a peer: {sum(c.is_slower for c in everything)} of {len(everything)} cells.")
    if wrong := sum(cell.differs for cell in everything):
        sys.exit(f"tokenloom differed from the origin in {wrong} cells.")


if __name__ == "__main__":
    main()
