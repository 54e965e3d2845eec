"""Write engine/cleanup/clues.bin from ftfy's own tables. Run it when the pin of ftfy moves."""

import json
import re
import unicodedata
import zlib
from array import array
from collections.abc import Iterator
from functools import cache
from itertools import chain

from ftfy import chardata, fixes
from ftfy.badness import BADNESS_RE

from tokenloom.engine.cleanup.repair import CLUES_FILE
from tokenloom.engine.rules import PLANE, Clues

ANY = "."
MAPPED, COMPOSES, SURROGATE = 2, 4, 8
"""The bits of three clues. kernels/normalizers/cleanup.pxd knows the first two."""


def derive_clues() -> Clues:
    replacements = character_repairs()
    # In the order of their bits. The empty ones are given as sets below.
    clues = [("&", "[#A-Za-z]"), ("",), ("",), ("",), ("<", r"\|"), *mojibake_clues()]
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
    add(composing(replacements), 2, COMPOSES)
    add(iter(range(0xD800, 0xE000)), 2, SURROGATE)

    default = tuple(map(int.__or__, everywhere, beyond_ascii))
    roles = {default: 0}
    role_of = bytearray(PLANE + 1)
    for code, mask in masks.items():
        role = tuple(map(int.__or__, mask, everywhere if code < 0x80 else default))
        role_of[code] = roles.setdefault(role, len(roles))
    return Clues(bytes(role_of), array("Q", chain.from_iterable(roles)).tobytes(), replacements)


def mojibake_clues() -> Iterator[tuple[str, ...]]:
    """Up to three neighbouring character classes from each of ftfy's signs of mojibake."""
    for sign in re.sub(r"(?m)^\s*#.*", "", BADNESS_RE.pattern).split("|"):
        atoms = re.findall(r"\[[^]]*\]|\\x..|\\.|[^ \n]", sign)
        # What follows an anchor or an optional part must be there in any case.
        start = max((i + 1 for i, atom in enumerate(atoms) if atom in "^?"), default=0)
        yield tuple(atoms[start : start + 3])


def character_repairs() -> dict[int, str]:
    """What ftfy makes of a character wherever it stands. CR stays: it is a space either way."""

    def replace(text: str) -> str:
        text = fixes.fix_character_width(fixes.fix_latin_ligatures(text))
        return fixes.remove_control_chars(fixes.fix_line_breaks(fixes.uncurl_quotes(text)))

    quotes_and_breaks = [0x2BC, *range(0x2018, 0x2020), 0x2028, 0x2029]
    codes = chain(chardata.LIGATURES, chardata.WIDTH_MAP, chardata.CONTROL_CHARS, quotes_and_breaks)
    return {code: replace(chr(code)) for code in codes}


def composing(replacements: dict[int, str]) -> Iterator[int]:
    """The characters that NFC may change or join to the one before, as they are or replaced."""
    yield PLANE
    # Ideographs and Hangul syllables lie between these ranges, and are all settled.
    for code in chain(range(0x300, 0x3400), range(0xA000, 0xAC00), range(0xF900, PLANE)):
        last = replacements.get(code, chr(code))[-1:]
        if last and (
            unicodedata.category(last) in ("Mn", "Mc", "Me", "Cn")  # or a later Python's mark
            or "\u1100" <= last < "\u1200"  # Hangul jamo
            or not unicodedata.is_normalized("NFC", last)
        ):
            yield code


def main() -> None:
    role_of, roles, replacements = derive_clues()
    listing = json.dumps([list(memoryview(roles).cast("Q")), list(replacements.items())])
    CLUES_FILE.write_bytes(zlib.compress(role_of + listing.encode(), 9))


if __name__ == "__main__":
    main()
