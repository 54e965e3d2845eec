"""Write engine/properties.bin by asking tokenizers about every character.

Run it with the release that the tests pin: `python tools/build_properties.py`. The `regex`
library supplies only the spellings of property names.
"""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import regex
from tokenizers import Regex, normalizers, pre_tokenizers

from tokenloom.engine.packed import pack
from tokenloom.kernels.charsets import CharSet

TARGET = Path(__file__).parents[1] / "src/tokenloom/engine/properties.bin"
ALL = "".join(chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000)
FLAGS = """Alphabetic Alpha Uppercase Upper Lowercase Lower Cased White_Space WSpace Space Any
    Assigned ASCII Ideographic Ideo Unified_Ideograph Emoji Emoji_Presentation Emoji_Modifier
    Emoji_Modifier_Base Emoji_Component Extended_Pictographic Regional_Indicator Dash Math
    Quotation_Mark Terminal_Punctuation Sentence_Terminal Diacritic Hex_Digit Join_Control
    Variation_Selector Default_Ignorable_Code_Point Alnum Blank Graph Print XDigit"""


def matched(pattern: str, text: str) -> str:
    return normalizers.Replace(Regex(f"[^{pattern}]+"), "").normalize_str(text)


def charset(characters: str) -> CharSet:
    codes = set(map(ord, characters))
    return CharSet(array("I", sorted(codes ^ {code + 1 for code in codes})).tobytes())


def pieces(step: pre_tokenizers.PreTokenizer, text: str) -> list[str]:
    return [piece for piece, _ in step.pre_tokenize_str(text)]


def unicode_properties(assigned: str) -> Iterator[tuple[Iterable[str], CharSet]]:
    tables = regex._regex.get_properties()
    for table, text in (("SCRIPT", assigned), ("GENERALCATEGORY", ALL)):
        spellings: dict[int, list[str]] = {}
        for name, value in tables[table][1].items():
            spellings.setdefault(value, []).append(name)
        for names in spellings.values():
            # tokenizers raises a bare Exception for a name that is newer than its Unicode.
            with suppress(Exception):
                found = matched(rf"\p{{{min(names, key=len)}}}", text)
                if "UNKNOWN" not in names:
                    yield names, charset(found)
    yield ["LC", "CasedLetter"], charset(matched(r"\p{LC}", assigned))
    for name in FLAGS.split():
        yield [name], charset(matched(rf"\p{{{name}}}", ALL))
    yield ["word"], charset(matched(r"\w", assigned) + "\u200c\u200d")


def step_properties(assigned: str) -> Iterator[tuple[Iterable[str], CharSet]]:
    """The sets that split steps hold themselves, each from another version of Unicode."""
    for name, step in (
        ("step:punctuation", pre_tokenizers.Punctuation("removed")),
        ("step:digits", pre_tokenizers.Digits(individual_digits=True)),
    ):
        found = [c for c in regex.findall(r"\P{C}", ALL) if len(pieces(step, f"a{c}a")) > 1]
        yield [name], charset("".join(found))
    step = pre_tokenizers.UnicodeScripts()
    scripts: list[str] = []
    for run in pieces(step, "".join([c for c in assigned if pieces(step, c)])):
        same = [i for i, known in enumerate(scripts) if len(pieces(step, known[0] + run[0])) == 1]
        if same:
            scripts[same[0]] += run
        else:
            scripts.append(run)
    for number, script in enumerate(scripts):
        yield [f"step:script{number}"], charset(script)


def case_groups(assigned: str) -> str:
    """Characters that match each other when case is ignored, with spaces between the groups."""
    cased = matched(r"\p{Changes_When_Casemapped}\p{Changes_When_Casefolded}", assigned)
    spaced = " ".join(cased)
    groups = {
        "".join(pieces(pre_tokenizers.Split(Regex(f"(?i:{c})"), "removed", invert=True), spaced))
        for c in cased
    }
    return " ".join(sorted(group for group in groups if len(group) > 1))


def main() -> None:
    assigned = matched(r"\p{Assigned}&&\P{Co}", ALL)
    expanding = "".join([c for c in assigned if len(c.casefold()) > 1])
    found = [*unicode_properties(assigned), *step_properties(assigned)]
    entries = [(names, members.bounds) for names, members in found]
    entries.append((["case:groups"], case_groups(assigned).encode()))
    entries.append((["case:expanding"], expanding.encode()))
    named = {name.lower().replace("_", ""): data for names, data in entries for name in names}
    TARGET.write_bytes(pack(named))


if __name__ == "__main__":
    main()
