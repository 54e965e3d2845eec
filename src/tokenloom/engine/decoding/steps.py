"""What each decoder step does to marked pieces (`kernels.decoding.table`).

The same code rewrites a whole vocabulary, to make a table, and the pieces of one text.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Literal

from tokenloom import limits
from tokenloom.definition import (
    ByteFallback,
    ByteLevelDecoder,
    CtcDecoder,
    Decoder,
    Fuse,
    MetaspaceDecoder,
    Replace,
    StripDecoder,
    SuffixDecoder,
    WordPieceDecoder,
)
from tokenloom.definition.alphabet import read_bytes
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.engine.patterns import search_for
from tokenloom.errors import DefinitionError, LimitError
from tokenloom.kernels.decoding.table import MARK
from tokenloom.kernels.decoding.text import repair
from tokenloom.kernels.normalizers.step import Rewriter, normalize


@dataclass(frozen=True)
class Spaces:
    """What happens with no decoder: a space goes before each piece but the first."""


Step = Decoder | Spaces
Place = Literal["first", "last"]

PIECEWISE = (Replace, StripDecoder, MetaspaceDecoder, WordPieceDecoder, SuffixDecoder, Spaces)
"""The steps that rewrite each piece by itself."""

# In the order that tokenizers applies them.
_CLEANUPS = (
    *((" " + mark, mark) for mark in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((" " + ending, ending) for ending in ("'s", "'ve", "'re")),
)

# tokenizers parses the two digits as a number, which lets a plus sign through.
_BYTE_PIECE = rb"\xff<0x([+0-9A-Fa-f][0-9A-Fa-f])>(?![^\xff])"


def check_growth(steps: Iterable[Step]) -> None:
    """Refuse steps that could multiply the size of a text, each time that one of them runs."""
    growth = 1.0
    for step in steps:
        match step:
            case Replace(str(old), new) if old:
                growth *= max(len(new.encode()) / len(old.encode()), 1)
            case Replace(pattern, new):
                growth *= max(len(new.encode()) + search_for(pattern).may_be_empty, 1)
            case MetaspaceDecoder("") | SuffixDecoder("") | CtcDecoder(word_delimiter=""):
                growth *= 2
        if growth > (most := limits.MAX_DECODER_GROWTH):
            raise LimitError(f"the decoder steps could make a text over {most} times as long")


def special_place(step: Step) -> Place | None:
    """The one place where a piecewise step does something else, if there is one."""
    match step:
        case MetaspaceDecoder(prepend="always" | "first") | WordPieceDecoder() | Spaces():
            return "first"
        case SuffixDecoder():
            return "last"
    return None


def rewrite(step: Step, marked: bytes, place: Place | None) -> bytes:
    """Apply a piecewise step as if every piece stood at `place`, or with None in the middle."""
    usual = place is None or place != special_place(step)
    match step:
        case Replace(str(old), new) if old:
            return replace(marked, old, new)
        case Replace():
            rewriters = _rewriters_of(step)
            return _map(lambda piece: normalize(rewriters, piece), marked)
        case StripDecoder():
            return _map(lambda piece: strip(step, piece), marked)
        case MetaspaceDecoder(old) | SuffixDecoder(old):
            return replace(marked, old, " " if usual else "")
        case Spaces():
            return marked.replace(MARK, MARK + b" ") if usual else marked
        case WordPieceDecoder(prefix, cleanup):
            if usual:
                spaced = marked.replace(MARK, MARK + b" ")
                marked = spaced.replace(MARK + b" " + prefix.encode(), MARK)
            return _clean_up(marked) if cleanup else marked
    raise DefinitionError(f"{type(step).__name__} cannot stand among other decoder steps")


def run(steps: Iterable[Step], marked: bytes) -> str:
    """Apply any steps, in any order, to the pieces of one text, and join the result."""
    for step in steps:
        match step:
            case Fuse():
                marked = MARK + marked.replace(MARK, b"")
            case ByteLevelDecoder():
                spelled = b"".join(read_bytes(p) or p.encode() for p in _split(marked))
                marked = MARK + repair(spelled, False).encode()
            case ByteFallback():
                marked = re.sub(b"(?:%s)+" % _BYTE_PIECE, _join_byte_run, marked)
            case CtcDecoder():
                marked = _collapse(step, marked)
            case _:
                marked = _rewrite_in_place(step, marked)
    return repair(marked.replace(MARK, b""), False)


def byte_pieces(marked: bytes) -> Iterator[tuple[int, bytes]]:
    """The index and the byte of each piece like `<0x41>`."""
    index = counted = 0
    for match in re.finditer(_BYTE_PIECE, marked):
        index += marked.count(MARK, counted, match.start())
        counted = match.start()
        yield index, bytes([int(match[1], 16)])


def replace(marked: bytes, old: str, new: str) -> bytes:
    if old:
        return marked.replace(old.encode(), new.encode())
    return _map(lambda piece: piece.replace(old, new), marked)


def strip(step: StripDecoder, piece: str) -> str:
    piece = piece[: step.start].lstrip(step.character) + piece[step.start :]
    kept = max(len(piece) - step.stop, 0)
    return piece[:kept] + piece[kept:].rstrip(step.character)


def _rewrite_in_place(step: Step, marked: bytes) -> bytes:
    place = special_place(step)
    if place == "first":
        cut = marked.find(MARK, 1) % (len(marked) + 1)
        return rewrite(step, marked[:cut], place) + rewrite(step, marked[cut:], None)
    cut = max(marked.rfind(MARK), 0)
    return rewrite(step, marked[:cut], None) + rewrite(step, marked[cut:], place)


@lru_cache(maxsize=32)
def _rewriters_of(step: Replace) -> list[Rewriter]:
    return build_rewriters([step])


def _split(marked: bytes) -> list[str]:
    return [piece.decode(errors="replace") for piece in marked.split(MARK)[1:]]


def _join(pieces: Iterable[str]) -> bytes:
    return b"".join(MARK + piece.encode() for piece in pieces)


def _map(change: Callable[[str], str], marked: bytes) -> bytes:
    return _join(map(change, _split(marked)))


def _clean_up(marked: bytes) -> bytes:
    for old, new in _CLEANUPS:
        marked = replace(marked, old, new)
    return marked


def _join_byte_run(match: re.Match[bytes]) -> bytes:
    """A piece for each stretch of valid characters, and one U+FFFD piece for each bad byte."""
    spelled = b"".join(byte for _, byte in byte_pieces(match[0]))
    stretches = re.findall("[^\udc80-\udcff]+|.", spelled.decode(errors="surrogateescape"))
    return _join("\ufffd" if "\udc80" <= text[0] <= "\udcff" else text for text in stretches)


def _collapse(step: CtcDecoder, marked: bytes) -> bytes:
    marked = replace(_join(piece for piece, _ in groupby(_split(marked))), step.pad, "")
    if step.cleanup:
        marked = replace(_clean_up(marked), step.word_delimiter, " ")
    return _join(filter(None, _split(marked)))
