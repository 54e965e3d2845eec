"""Writes to standard output, always as UTF-8, and keeps users' text from driving a terminal."""

import re
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import RenderableType

# Controls, line separators, the marks that reorder a line, and the surrogates of a bad file name.
_HARMFUL = "\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def harmless(text: str, also: str = "") -> str:
    """Write ESC as `<U+001B>`, and likewise its kind and the regex class `also`.

    Tabs and line feeds stay.
    """
    return re.sub(f"[{_HARMFUL}{also}]", lambda match: f"<U+{ord(match[0]):04X}>", text)


def one_word(piece: str) -> str:
    """A piece made harmless, and with no whitespace to split it."""
    return harmless(piece, r"\s")


def write_bytes(data: Any) -> None:
    """Send it at once: the reader may be waiting to write the next line."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def write_text(text: str) -> None:
    """Exact for a file or a pipe, and harmless for a terminal."""
    write_bytes((harmless(text) if sys.stdout.isatty() else text).encode(errors="surrogateescape"))


def write_rich(*renderables: "RenderableType") -> None:
    """Print tables and the like. Strings are not read as markup, but must be `harmless`."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    with console.capture() as captured:
        for renderable in renderables:
            console.print(renderable)
    write_bytes(captured.get().encode())
