"""`tokenloom show`."""

from collections.abc import Iterator
from itertools import cycle
from typing import Annotated, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from typer import Option, style

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole
from tokenloom.cli.output import harmless, write_bytes
from tokenloom.cli.reading import inputs
from tokenloom.tokenizer import Tokenizer

# Pale entries of the 256-colour palette, to be read with black text on any terminal.
BACKGROUNDS = (153, 223, 157, 218, 189)


class Cell(NamedTuple):
    """A token, or the few that together spell whole characters."""

    text: str
    ids: list[int]


class Column(NamedTuple):
    """One text under one vocabulary."""

    vocab: str
    cells: list[Cell]

    @property
    def summary(self) -> str:
        count = sum(len(cell.ids) for cell in self.cells)
        return f"{count:,} token{'s' * (count != 1)}"


@options.with_loading
def show(
    loading: options.Loading,
    vocab: options.Vocab,
    files: options.Files = None,
    text: options.Text = None,
    beside: Annotated[
        list[str] | None, Option(metavar="VOCAB", help="Another vocabulary. May be repeated.")
    ] = None,
    html: Annotated[bool, Option("--html", help="Print one self-contained web page.")] = False,
    add_special_tokens: options.AddSpecialTokens = True,
    parse_special_tokens: options.ParseSpecialTokens = False,
) -> None:
    """Show the tokens of each text in colour, with their ids.

    Tokens appear as the model gets them: normalized, with · for a space and ↵ for a line feed.
    """
    sources = inputs(files, text)
    vocabs = [vocab, *(beside or ())]
    tokenizers = list(zip(options.labels(vocabs), map(loading.load, vocabs), strict=True))
    settings = {
        "add_special_tokens": add_special_tokens,
        "parse_special_tokens": parse_special_tokens,
    }
    sections = []
    for source in sources:
        data = source.read_bytes()
        columns = []
        for name, tokenizer in tokenizers:
            (ids,) = encode_whole(tokenizer, data, source.name, **settings).tolist()
            columns.append(Column(name, list(_cells(tokenizer, ids))))
        sections.append((harmless(source.name) if source.path else "", columns))
    write_bytes((_page(sections) if html else "\n".join(_panels(sections))).encode())


def _cells(tokenizer: Tokenizer, ids: list[int]) -> Iterator[Cell]:
    token_bytes = tokenizer.stream_decoder().token_bytes
    spelled = b""
    group: list[int] = []
    for token_id in ids:
        token = token_bytes(token_id) or tokenizer.id_to_token(token_id).encode()
        if group and not (token and 0x80 <= token[0] < 0xC0):
            yield Cell(harmless(spelled.decode(errors="replace")), group)
            spelled, group = b"", []
        spelled += token
        group.append(token_id)
    if group:
        yield Cell(harmless(spelled.decode(errors="replace")), group)


def _page(sections: list[tuple[str, list[Column]]]) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader(__package__, ""), autoescape=True)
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
    visible = str.maketrans(" \n\t", "·↵→")
    above, below = "", ""
    for cell, background in zip(cells, cycle(BACKGROUNDS)):
        text, ids = cell.text.translate(visible), "+".join(map(str, cell.ids))
        size = max(cell_len(text), len(ids))
        if below and len(below) + size > width:
            yield f"{above.rstrip()}\n{below.rstrip()}\n"
            above, below = "", ""
        above += style(text, fg=16, bg=background) if coloured else text
        above += " " * (size + 1 - cell_len(text))
        below += ids.ljust(size + 1)
        if "\n" in cell.text:
            below = below.ljust(width)
    if below:
        yield f"{above.rstrip()}\n{below.rstrip()}\n"
