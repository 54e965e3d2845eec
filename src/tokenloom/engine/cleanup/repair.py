"""OpenAI CLIP's clean-up: `ftfy.fix_text`, then `html.unescape` twice.

ftfy takes microseconds a character, and most of it goes on finding that there is no mojibake.
The kernel looks for *clues* instead: runs of up to three characters, without one of which
ftfy does nothing. tools/build_clues.py reads them off ftfy's own tables.
"""

import json
import re
import zlib
from array import array
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tokenloom.engine.cleanup.markers import OPENAI_MARKERS, break_swallowed_markers
from tokenloom.engine.cleanup.marks import sort_long_runs
from tokenloom.engine.rules import PLANE
from tokenloom.errors import TextError

CLUES_FILE = Path(__file__).with_name("clues.bin")


class Clues(NamedTuple):
    role_of: bytes
    """For each character up to PLANE, its index in `roles`. ftfy's tables name no later one."""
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
    try:
        text = html.unescape(html.unescape("".join(lines)))
    except ValueError:  # from `int`, which stops OpenAI's code as well
        raise TextError("an HTML character reference has thousands of digits") from None
    return break_swallowed_markers(text, OPENAI_MARKERS)


def _fix_line(line: str, is_html: bool) -> str:
    import ftfy

    return ftfy.fix_text(sort_long_runs(line), unescape_html=False if is_html else "auto")


def find_escape(text: str) -> re.Match[str] | None:
    return _escape_pattern().search(text)


@cache
def _escape_pattern() -> re.Pattern[str]:
    from html.entities import html5

    without_semicolon = "|".join(name for name in html5 if not name.endswith(";"))
    return re.compile(f"&(?:#|[0-9A-Za-z]{{1,32}};|{without_semicolon})")


@cache
def load_clues() -> Clues:
    data = zlib.decompress(CLUES_FILE.read_bytes())
    roles, replacements = json.loads(data[PLANE + 1 :])
    return Clues(data[: PLANE + 1], array("Q", roles).tobytes(), dict(replacements))
