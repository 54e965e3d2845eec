"""OpenAI CLIP's clean-up: `ftfy.fix_text`, then `html.unescape` twice.

ftfy takes microseconds a character, and most of it goes on finding that there is no mojibake.
The kernel looks for *clues* instead: runs of up to three characters, without one of which
ftfy does nothing. They are read off ftfy's own tables.
"""

import re
import unicodedata
from array import array
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import NamedTuple

from tokenloom.engine.cleanup.markers import OPENAI_MARKERS, break_swallowed_markers

ASTRAL = 0x10000
"""Stands for every character from here on. ftfy's tables name none of them."""

ANY = "."
MAPPED, COMPOSES, SURROGATE = 2, 4, 8
"""The bits of three clues. kernels/cleanup.pxd knows the first two."""


class Clues(NamedTuple):
    role_of: bytes
    """For each character up to ASTRAL, its index in `roles`."""
    roles: bytes
    """Three uint64 each: the clues that a character can open, continue and close."""
    replacements: dict[int, str]


def repair_text(text: str, mend: Callable[[str], str | None]) -> str:
    """The whole clean-up. ftfy works line by line, so it gets only the lines that need it."""
    import html

    lines = re.findall(r".*\n|.+", text)
    # From the first line with a `<`, ftfy takes the text for HTML and keeps its entities.
    is_html = False
    for number, line in enumerate(lines):
        lines[number] = _fix_line(line, is_html) if (mended := mend(line)) is None else mended
        is_html = is_html or "<" in line
    return break_swallowed_markers(html.unescape(html.unescape("".join(lines))), OPENAI_MARKERS)


def _fix_line(line: str, is_html: bool) -> str:
    import ftfy

    return ftfy.fix_text(line, unescape_html=False if is_html else "auto")


def find_escape(text: str) -> re.Match[str] | None:
    return _escape_pattern().search(text)


@cache
def _escape_pattern() -> re.Pattern[str]:
    from html.entities import html5

    without_semicolon = "|".join(name for name in html5 if not name.endswith(";"))
    return re.compile(f"&(?:#|[0-9A-Za-z]{{1,32}};|{without_semicolon})")


@cache
def load_clues() -> Clues:
    replacements = _replacements()
    # In the order of their bits. The empty ones are given as sets below.
    clues = [("&", "[#A-Za-z]"), ("",), ("",), ("",), ("<", r"\|"), *_mojibake_clues()]
    if len(clues) > 64:
        raise RuntimeError("this version of ftfy has more rules than tokenloom can follow")
    everywhere = [0, 0, 0]
    masks = {code: [0, 0, 0] for code in range(0x80)}

    def add(codes: Iterator[int], place: int, bit: int) -> None:
        for code in codes:
            masks.setdefault(code, [0, 0, 0])[place] |= bit

    # Each character that a clue names lies below U+2600, or stands in it as itself.
    named = "".join({*map(chr, range(0x2600)), *"".join(chain.from_iterable(clues))})
    members = cache(lambda atom: re.findall(atom, named))
    beyond_ascii = [0, 0, 0]
    for number, clue in enumerate(clues):
        for place, atom in enumerate([ANY] * (3 - len(clue)) + list(clue)):
            if atom == ANY:
                everywhere[place] |= 1 << number
            elif atom.startswith((r"\w", r"\s", "[^")):
                beyond_ascii[place] |= 1 << number
                add((c for c in range(0x80) if re.match(atom, chr(c))), place, 1 << number)
            elif atom:
                add(map(ord, members(atom)), place, 1 << number)
    add(iter(replacements), 2, MAPPED)
    add(_composing(replacements), 2, COMPOSES)
    add(iter(range(0xD800, 0xE000)), 2, SURROGATE)

    default = tuple(map(int.__or__, everywhere, beyond_ascii))
    roles = {default: 0}
    role_of = bytearray(ASTRAL + 1)
    for code, mask in masks.items():
        role = tuple(map(int.__or__, mask, everywhere if code < 0x80 else default))
        role_of[code] = roles.setdefault(role, len(roles))
    return Clues(bytes(role_of), array("Q", chain.from_iterable(roles)).tobytes(), replacements)


def _mojibake_clues() -> Iterator[tuple[str, ...]]:
    """Up to three neighbouring character classes from each of ftfy's signs of mojibake."""
    from ftfy.badness import BADNESS_RE

    for sign in re.sub(r"(?m)^\s*#.*", "", BADNESS_RE.pattern).split("|"):
        atoms = re.findall(r"\[[^]]*\]|\\x..|\\.|[^ \n]", sign)
        # What follows an anchor or an optional part must be there in any case.
        start = max((i + 1 for i, atom in enumerate(atoms) if atom in "^?"), default=0)
        yield tuple(atoms[start : start + 3])


def _replacements() -> dict[int, str]:
    """What ftfy makes of a character wherever it stands. CR stays: it is a space either way."""
    from ftfy import chardata, fixes

    def replace(text: str) -> str:
        text = fixes.fix_character_width(fixes.fix_latin_ligatures(text))
        return fixes.remove_control_chars(fixes.fix_line_breaks(fixes.uncurl_quotes(text)))

    quotes_and_breaks = [0x2BC, *range(0x2018, 0x2020), 0x2028, 0x2029]
    codes = chain(chardata.LIGATURES, chardata.WIDTH_MAP, chardata.CONTROL_CHARS, quotes_and_breaks)
    return {code: replace(chr(code)) for code in codes}


def _composing(replacements: dict[int, str]) -> Iterator[int]:
    """The characters that NFC may change or join to the one before, as they are or replaced."""
    yield ASTRAL
    # Ideographs and Hangul syllables lie between these ranges, and are all settled.
    for code in chain(range(0x300, 0x3400), range(0xA000, 0xAC00), range(0xF900, ASTRAL)):
        last = replacements.get(code, chr(code))[-1:]
        if last and (
            unicodedata.category(last)[0] == "M"
            or "\u1100" <= last < "\u1200"  # Hangul jamo
            or not unicodedata.is_normalized("NFC", last)
        ):
            yield code
