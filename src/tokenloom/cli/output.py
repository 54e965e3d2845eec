"""Writes to standard output, always as UTF-8, and keeps users' text from driving a terminal."""

import errno
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from tokenloom.errors import WriteError

Output = str | bytes | memoryview

# Controls, line separators, the marks that reorder a line, and the surrogates of a bad file name.
_HARMFUL = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
# Those that JSON may hold as they are, by their first byte: some readers end a line at them.
_HARMFUL_IN_JSON = {
    b"\x7f": b"\x7f",
    b"\xc2": b"\xc2[\x80-\x9f]",
    b"\xe2": b"\xe2(?:\x80[\xa8-\xae]|\x81[\xa6-\xa9])",
}


def harmless(text: str, also: str = "") -> str:
    """Write ESC as `<U+001B>`, and likewise its kind and the regex class `also`.

    Tabs and line feeds stay.
    """
    if not also and text.isprintable():
        return text
    return re.sub(f"[{_HARMFUL}{also}]", lambda match: f"<U+{ord(match[0]):04X}>", text)


def one_word(piece: str) -> str:
    """A piece made harmless, and with no whitespace to split it."""
    return piece if piece.isprintable() and " " not in piece else harmless(piece, r"\s")


def harmless_json(data: bytes) -> bytes:
    """The same values, with the characters that `harmless` names as escapes."""
    for first, pattern in _HARMFUL_IN_JSON.items():
        if first in data:  # many times faster than a search that finds nothing
            data = re.sub(pattern, lambda match: b"\\u%04x" % ord(match[0].decode()), data)
    return data


def write(data: Output) -> None:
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
        error.filename = "standard output"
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
