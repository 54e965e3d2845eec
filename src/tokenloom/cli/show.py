"""`tokenloom show`."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle, pairwise
from typing import Any, NamedTuple

import click
from rich.cells import cell_len
from rich.console import Console

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole
from tokenloom.cli.output import harmless, write
from tokenloom.cli.reading import inputs
from tokenloom.tokenizer import Tokenizer

# Pale entries of the 256-colour palette, to be read with black text on any terminal.
BACKGROUNDS = (153, 223, 157, 218, 189)
_VISIBLE = str.maketrans(" \n\t", "·↵→")


class Cell(NamedTuple):
    """A token, or the few that together spell whole characters."""

    text: str
    ids: tuple[int, ...]


class Column(NamedTuple):
    """One text under one vocabulary."""

    vocab: str
    cells: list[Cell]

    @property
    def summary(self) -> str:
        count = sum(len(cell.ids) for cell in self.cells)
        return f"{count:,} token{'s' * (count != 1)}"


@options.text_command
@click.option("--beside", metavar="VOCAB", multiple=True, help="Another one. May be repeated.")
@options.flag("--html", help="Print one self-contained web page.")
@options.add_special_tokens
@options.parse_special_tokens
@options.with_loading
def show(
    loading: options.Loading,
    vocab: str,
    files: Sequence[str],
    text: str | None,
    beside: Sequence[str],
    html: bool,
    **settings: Any,
) -> None:
    """Show the tokens of each text in colour, with their ids.

    Tokens appear as the model gets them: normalized, and with marks for spaces and line feeds.
    """
    sources = inputs(files, text)
    tokenizers = loading.load_labelled([vocab, *beside])
    sections = []
    for source in sources:
        data = source.view()
        columns = []
        for name, tokenizer in tokenizers:
            (ids,) = encode_whole(tokenizer, data, source.name, **settings).tolist()
            columns.append(Column(name, _cells(tokenizer, ids)))
        sections.append((harmless(source.name) if source.path else "", columns))
    write((_page(sections) if html else "\n".join(_panels(sections))).encode())


def _cells(tokenizer: Tokenizer, ids: list[int]) -> list[Cell]:
    token_bytes = tokenizer.stream_decoder().token_bytes
    tokens = {i: token_bytes(i) or tokenizer.id_to_token(i).encode() for i in set(ids)}
    continuing = {i for i, token in tokens.items() if b"\x80" <= token < b"\xc0"}
    starts = [at for at, token_id in enumerate(ids) if not at or token_id not in continuing]

    @cache
    def cell(*group: int) -> Cell:
        spelled = b"".join(map(tokens.__getitem__, group))
        return Cell(harmless(spelled.decode(errors="replace")), group)

    return [cell(*ids[start:end]) for start, end in pairwise([*starts, len(ids)])]


def _page(sections: list[tuple[str, list[Column]]]) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
    environment.globals["each_once"] = lambda macro, cells: "".join(map(cache(macro), cells))
    return environment.get_template("show.html").render(sections=sections) + "\n"


def _panels(sections: list[tuple[str, list[Column]]]) -> Iterator[str]:
    console = Console()
    coloured = console.color_system is not None and not console.no_color
    for title, columns in sections:
        for column in columns:
            names = [title] * (len(sections) > 1) + [column.vocab] * (len(columns) > 1)
            rows = _rows(column.cells, console.width, coloured)
            yield "".join(rows) + ": ".join([*names, column.summary]) + "\n"


def _rows(cells: list[Cell], width: int, coloured: bool) -> Iterator[str]:
    """Lines of tokens, each with a line of ids beneath."""
    laid_out = cache(_laid_out)
    above, below = "", ""
    for cell, background in zip(cells, cycle(BACKGROUNDS if coloured else [None])):
        text, ids = laid_out(cell, background)
        if below and len(below) + len(ids) - 1 > width:
            yield f"{above.rstrip()}\n{below.rstrip()}\n"
            above, below = "", ""
        above += text
        below += ids
        if "\n" in cell.text:
            below = below.ljust(width)
    if below:
        yield f"{above.rstrip()}\n{below.rstrip()}\n"


def _laid_out(cell: Cell, background: int | None) -> tuple[str, str]:
    """A cell's text and its ids, padded to one width that includes a gap."""
    text, ids = cell.text.translate(_VISIBLE), "+".join(map(str, cell.ids))
    size = max(cell_len(text), len(ids)) + 1
    painted = click.style(text, fg=16, bg=background) if background else text
    return painted + " " * (size - cell_len(text)), ids.ljust(size)
