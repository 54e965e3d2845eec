"""Writes to standard output, always as UTF-8, and keeps users' text from driving a terminal."""

import errno
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tokenloom.errors import WriteError

# Controls, line separators, the marks that reorder a line, and the surrogates of a bad file name.
_HARMFUL = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def harmless(text: str, also: str = "") -> str:
    """Write ESC as `<U+001B>`, and likewise its kind and the regex class `also`.

    Tabs and line feeds stay.
    """
    return re.sub(f"[{_HARMFUL}{also}]", lambda match: f"<U+{ord(match[0]):04X}>", text)


def one_word(piece: str) -> str:
    """A piece made harmless, and with no whitespace to split it."""
    return piece if piece.isprintable() and " " not in piece else harmless(piece, r"\s")


def write(data: str | bytes | memoryview) -> None:
    """Send it at once: the reader may be waiting to write the next line.

    A `str` is exact for a file or a pipe, and harmless for a terminal.
    """
    if sys.stdout is None:
        raise WriteError("standard output is closed")
    if isinstance(data, str):
        data = (harmless(data) if sys.stdout.isatty() else data).encode(errors="surrogateescape")
    # With PYTHONUNBUFFERED, a write that fills the disk takes a part and reports no error.
    rest = memoryview(data)
    try:
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # how it reports a closed pipe
            raise BrokenPipeError from None
        raise


def tell(message: object) -> None:
    """One line on standard error."""
    click.echo(f"tokenloom: {harmless(' '.join(str(message).splitlines()))}", err=True)


@contextmanager
def telling(category: type[Warning]) -> Iterator[None]:
    """Warnings come as such lines, and those of `category` whatever the filters say."""
    with warnings.catch_warnings(action="always", category=category):
        warnings.showwarning = lambda message, *_, **__: tell(message)
        yield
