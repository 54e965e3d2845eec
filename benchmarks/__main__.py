"""Time tokenloom beside its peers, each trial in a fresh process, and print the ratios."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from benchmarks import report, suites
from benchmarks.contest import Cell, Contest, Options
from benchmarks.corpora import SOURCES
from benchmarks.suite import OURS, Suite
from benchmarks.work import WORK


def discover() -> dict[str, Suite]:
    modules = [
        importlib.import_module(f"{suites.__name__}.{module.name}")
        for module in pkgutil.iter_modules(suites.__path__)
    ]
    return {
        value.name: value()
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Suite) and hasattr(value, "name")
    }


def parse_arguments(known: dict[str, Suite]) -> argparse.Namespace:
    listing = "\n".join(f"{'*' if s.core else ' '} {s.name:19}{s.title}" for s in known.values())
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog=f"suites (* runs by default):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    option("-s", "--suite", nargs="+", choices=known, metavar="NAME", help="only these suites")
    option("-v", "--vocabulary", nargs="+", metavar="NAME", help="only these rows")
    option("-c", "--corpus", nargs="+", metavar="NAME", help="only these columns")
    option("-e", "--engine", nargs="+", metavar="NAME", help="these engines, with no screening")
    option("-t", "--trials", type=int, default=3, help="take the median of so many (default: 3)")
    option("-m", "--megabytes", type=float, help="use at most so much text")
    option("--corpora", choices=SOURCES, default="first", help="the set of corpora")
    option("-o", "--output", type=Path, default=WORK / "results.json", help="where the JSON goes")
    option("--chart", type=Path, help="where the SVG goes (default: by the JSON, in a full run)")
    option("--report", nargs="+", type=Path, metavar="JSON", help="show saved runs; time nothing")
    return parser.parse_args()


def measure(suites: list[Suite], arguments: argparse.Namespace) -> list[Cell]:
    options = Options(
        vocabularies=arguments.vocabulary,
        columns=arguments.corpus,
        engines=arguments.engine,
        corpora=arguments.corpora,
        megabytes=arguments.megabytes,
        trials=arguments.trials,
    )
    cells = []
    for suite in suites:
        for cell in Contest(suite, options).cells():
            print(report.progress(suite, cell), file=sys.stderr)
            cells.append(cell)
            report.save(cells, arguments.output)
    return cells


def main() -> None:
    known = discover()
    arguments = parse_arguments(known)
    if arguments.report:
        saved = (cell for path in arguments.report for cell in report.read(path))
        cells = list({(cell.suite, cell.row, cell.column): cell for cell in saved}.values())
    else:
        names = arguments.suite or [name for name, suite in known.items() if suite.core]
        cells = measure([known[name] for name in names], arguments)
    cells = [cell for cell in cells if cell.entries and cell.suite in (arguments.suite or known)]
    if not cells:
        sys.exit("No cell matches these filters.")

    tables: dict[Suite, list[Cell]] = {}
    for cell in cells:
        tables.setdefault(known[cell.suite], []).append(cell)
    print(*(report.table(suite, cells) for suite, cells in tables.items()), sep="\n")
    if arguments.chart or not (arguments.suite or arguments.vocabulary or arguments.engine):
        report.draw(tables, arguments.chart or arguments.output.with_suffix(".svg"))
    ours = [cell.entries[OURS] for cell in cells if OURS in cell.entries]
    if wrong := sum(bool(entry.failure or entry.differs) for entry in ours):
        sys.exit(f"tokenloom failed or differed from the origin in {wrong} cells.")


if __name__ == "__main__":
    main()
