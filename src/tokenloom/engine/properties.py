"""Unicode properties, pinned so that ids do not change with the Python version.

tools/build_properties.py writes the data.
"""

from functools import cache, lru_cache
from itertools import count, takewhile

from tokenloom.engine.packed import read_entry
from tokenloom.errors import UnsupportedError
from tokenloom.kernels.charsets import CharSet


def property_key(name: str) -> str:
    """What all spellings of a name have in common."""
    return "".join(name.lower().replace("_", "").replace("-", "").split())


def _entry(name: str) -> bytes | None:
    return read_entry("properties.bin", property_key(name))


@lru_cache(256)
def property_set(name: str) -> CharSet:
    r"""A general category, script or binary property of Unicode 16, such as "Lu" or "Han".

    "space" is `\s`, and "word" is `\w` as Rust's `regex` has it. "step:punctuation" and
    "step:digits" are what the `Punctuation` and `Digits` steps split at.
    """
    bounds = None if property_key(name).startswith("case:") else _entry(name)
    if bounds is None:
        raise UnsupportedError(f"the Unicode property {name!r} is not known")
    return CharSet(bounds)


def step_scripts() -> list[CharSet]:
    """The scripts that the `UnicodeScripts` step tells apart."""
    entries = (_entry(f"step:script{number}") for number in count())
    return [CharSet(bounds or b"") for bounds in takewhile(bool, entries)]


@cache
def case_groups() -> str:
    """Groups of characters that differ only in case, with a space around each group."""
    return f" {(_entry('case:groups') or b'').decode()} "


@cache
def case_expansions() -> dict[str, str]:
    """The characters that fold to several, such as "ß" to "ss"."""
    return {c: c.casefold() for c in (_entry("case:expanding") or b"").decode()}
