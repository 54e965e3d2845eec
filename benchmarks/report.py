"""Cells as lines of progress, Markdown tables, JSON and a chart."""

import json
import statistics
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from benchmarks.contest import Cell, Entry
from benchmarks.suite import OURS, Suite
from benchmarks.work import write


def save(cells: list[Cell], path: Path) -> None:
    write(path, json.dumps([asdict(cell) for cell in cells], indent=1).encode())


def read(path: Path) -> Iterator[Cell]:
    for cell in json.loads(path.read_bytes()):
        entries = {name: Entry(**entry) for name, entry in cell.pop("entries").items()}
        yield Cell(**cell, entries=entries)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def describe(suite: Suite, entry: Entry) -> str:
    if entry.failure:
        return f"failed: {entry.failure}"
    figure = number(suite.figure(statistics.median(entry.rates)))
    notes = ["earlier run" if entry.from_earlier_run else f"{entry.peak_megabytes:.0f} MB"]
    if entry.differs:
        notes.append(f"{entry.differs:.1%} wrong")
    return f"{figure} ({', '.join(notes)})"


def falls_short(suite: Suite, cell: Cell) -> bool:
    if cell.ratio is None:
        return False
    return not suite.reaches_target(cell.entries[OURS].rate, cell.entries[cell.fastest_peer].rate)


def progress(suite: Suite, cell: Cell) -> str:
    shown = [
        f"{name} {describe(suite, entry)}"
        for name, entry in cell.entries.items()
        if not entry.from_earlier_run or name == cell.fastest_peer
    ]
    ratio = "" if cell.ratio is None else f" {cell.ratio:.2f}×"
    return f"{suite.name} {cell.row} {cell.column}{ratio} [{suite.unit}] {'; '.join(shown)}"


def table_entry(suite: Suite, cell: Cell) -> str:
    parts = []
    if cell.ratio is not None:
        parts.append(f"**{cell.ratio:.2f}×**" + "†" * falls_short(suite, cell))
    if OURS in cell.entries:
        parts.append(describe(suite, cell.entries[OURS]))
    if peer := cell.fastest_peer:
        parts.append(f"/ {peer.partition(':')[0]} {describe(suite, cell.entries[peer])}")
    return " ".join(parts)


def table(suite: Suite, cells: list[Cell]) -> str:
    columns = list(dict.fromkeys(cell.column for cell in cells))
    entries = {(cell.row, cell.column): table_entry(suite, cell) for cell in cells}
    rows = [["", *columns], ["---"] * (len(columns) + 1)] + [
        [row, *(entries.get((row, column), "") for column in columns)]
        for row in dict.fromkeys(cell.row for cell in cells)
    ]
    lines = [f"### {suite.title}", ""]
    lines += [f"Ratio, tokenloom / fastest peer, in {suite.unit} (peak memory).", ""]
    lines += [f"| {' | '.join(row)} |" for row in rows]
    if ratios := [cell.ratio for cell in cells if cell.ratio]:
        short = sum(falls_short(suite, cell) for cell in cells)
        lines += [
            "",
            f"Geometric mean {statistics.geometric_mean(ratios):.2f}×, lowest {min(ratios):.2f}×. "
            f"Short of the target (†): {short} of {len(cells)}.",
        ]
    return "\n".join(lines) + "\n"


def draw(tables: dict[Suite, list[Cell]], path: Path) -> None:
    """A panel a suite, and a mark a cell, at its ratio to the fastest peer."""
    from matplotlib import rc_context, ticker
    from matplotlib.figure import Figure

    across = min(3, len(tables))
    down = -(-len(tables) // across)
    figure = Figure(figsize=(3.6 * across, 2.9 * down + 0.4), layout="constrained")
    for place, (suite, cells) in enumerate(tables.items(), 1):
        panel = figure.add_subplot(down, across, place)
        for column, marker in zip(suite.columns, "osD^vP*X", strict=False):
            marked = [cell for cell in cells if cell.column == column and cell.ratio]
            ratios, rows = [cell.ratio for cell in marked], [cell.row for cell in marked]
            panel.plot(ratios, rows, marker, label=column, alpha=0.8, markersize=5)
        panel.axvline(1, color="black", linewidth=1)
        panel.set_title(suite.title, fontsize=9)
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}×"))
        panel.invert_yaxis()
        panel.grid(alpha=0.3)
        panel.legend(fontsize=7)
    figure.supxlabel("tokenloom's speed over the fastest peer's", fontsize=10)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})
