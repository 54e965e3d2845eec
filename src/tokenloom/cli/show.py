"""`tokenloom show`."""

from array import array
from collections.abc import Iterator, Sequence
from html import escape
from itertools import chain, compress, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import click

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole
from tokenloom.cli.output import harmless, write
from tokenloom.cli.reading import inputs
from tokenloom.kernels.texts.cells import find_rows, number_cells, tally
from tokenloom.kernels.texts.spellings import Spellings
from tokenloom.tokenizer import Tokenizer

# Pale entries of the 256-colour palette, to be read with black text on any terminal.
BACKGROUNDS = (153, 223, 157, 218, 189)
_PAINT, _UNPAINT = "\x1b[38;5;16m\x1b[48;5;%dm", "\x1b[0m"
# What is written at once stays in the processor's cache.
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 4096, 512


class Column(NamedTuple):
    """One text under one vocabulary. A cell is a token, or the few that spell whole characters."""

    vocab: str
    summary: str
    texts: list[str]
    ids: list[tuple[int, ...]]
    """Of each distinct cell, as are `texts`."""
    cells: memoryview
    """The text, as indexes into those."""


Sections = list[tuple[str, list[Column]]]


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
    sections: Sections = []
    for source in sources:
        data = source.view()
        columns = []
        for name, tokenizer in tokenizers:
            ids, _ = encode_whole(tokenizer, data, source.name, **settings).buffers()
            columns.append(_column(name, tokenizer, ids))
        sections.append((harmless(source.name) if source.path else "", columns))
    for part in _page(sections) if html else _panels(sections):
        write(part)


def _column(vocab: str, tokenizer: Tokenizer, ids: memoryview) -> Column:
    token_bytes, size = tokenizer.stream_decoder().token_bytes, tokenizer.vocab_size
    used = compress(range(size), tally(ids, size))
    tokens = {i: token_bytes(i) or tokenizer.id_to_token(i).encode() for i in used}
    continues = bytearray(size)
    for token_id, token in tokens.items():
        continues[token_id] = b"\x80" <= token < b"\xc0"
    distinct, cells = number_cells(ids, bytes(continues))
    spelled = (b"".join(map(tokens.__getitem__, cell)) for cell in distinct)
    texts = [harmless(data.decode(errors="replace")) for data in spelled]
    return Column(vocab, f"{len(ids):,} token{'s' * (len(ids) != 1)}", texts, distinct, cells)


def _table(spellings: list[str]) -> Spellings:
    return Spellings(lambda cell: spellings[cell].encode(), len(spellings))


def _page(sections: Sections) -> Iterator[bytes]:
    yield Path(__file__).with_name("page.html").read_bytes()
    for title, columns in sections:
        yield (f"<h1>{escape(title)}</h1>\n" * bool(title) + "<main>\n").encode()
        for column in columns:
            heading = f"<h2>{escape(column.vocab)} <small>{column.summary}</small></h2>"
            yield f"<section>\n{heading}\n<p>".encode()
            spans = _table(list(map(_span, column.texts, column.ids)))
            for at in range(0, len(column.cells), _CELLS_AT_ONCE):
                cells = column.cells[at : at + _CELLS_AT_ONCE]
                yield spans.lines(cells, memoryview(array("q", [0, len(cells)])), b"")[:-1]
            yield b"</p>\n</section>\n"
        yield b"</main>\n"
    yield b"</body>\n</html>\n"


def _span(text: str, ids: tuple[int, ...]) -> str:
    kind = ' class="several"' * (len(ids) > 1)
    content = escape(text).replace("\n", "<i></i>\n")
    return f'<span title="{" ".join(map(str, ids))}"{kind}>{content}</span>'


def _panels(sections: Sections) -> Iterator[bytes]:
    from rich.console import Console

    console = Console()
    coloured = console.color_system is not None and not console.no_color
    gap = b""
    for title, columns in sections:
        for column in columns:
            names = [title] * (len(sections) > 1) + [column.vocab] * (len(columns) > 1)
            yield gap
            yield from _rows(column, console.width, coloured)
            yield (": ".join([*names, column.summary]) + "\n").encode()
            gap = b"\n"


def _rows(column: Column, width: int, coloured: bool) -> Iterator[bytes]:
    """Lines of tokens, each with a line of ids beneath. A cell's width includes a gap."""
    from rich.cells import cell_len

    above, below = [], []
    for text, ids in zip(column.texts, column.ids, strict=True):
        text = text.replace(" ", "·").replace("\n", "↵").replace("\t", "→")
        taken = len(text) if text.lstrip("·").isascii() else cell_len(text)
        below.append("+".join(map(str, ids)).ljust(taken) + " ")
        painted = _PAINT + text.replace("%", "%%") + _UNPAINT if coloured else text
        above.append(painted + " " * (len(below[-1]) - taken))
    ends_row = ["\n" in text for text in column.texts]
    starts = find_rows(column.cells, list(map(len, below)), ends_row, width + 1)
    tables, backgrounds = (_table(above), _table(below)), cycle(BACKGROUNDS)
    for at in range(0, len(starts) - 1, _ROWS_AT_ONCE):
        some = starts[at : at + _ROWS_AT_ONCE + 1]
        tokens, numbers = (table.lines(column.cells, some, b"") for table in tables)
        if coloured:
            tokens %= tuple(islice(backgrounds, some[-1] - some[0]))
        pairs = zip(tokens.splitlines(), numbers.splitlines(), strict=True)
        yield b"\n".join([*map(bytes.rstrip, chain.from_iterable(pairs)), b""])
