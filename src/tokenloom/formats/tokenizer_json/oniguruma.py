"""Respell a pattern of another dialect for Oniguruma, the only one that version 1.0 has."""

import re

from tokenloom.definition import Regex

# Only what is known to mean the same in both is accepted.
_ESCAPE = r"\\(?:[pP]\{\w+\}|[sSdDrnt]|x[0-7][0-9a-fA-F]|[^\w\s<>])"
_MEMBER = rf"(?:{_ESCAPE}|(?!--|~~|&&)[^][\\])"
_CLASS = rf"\[{_MEMBER}+(?:&&\[(?!:){_MEMBER}+\])?\]"
_ITEM = (
    rf"(?P<atom>{_ESCAPE}|{_CLASS}|[^][\\(){{}}|^$*+?])"
    r"|(?P<open>\((?:\?(?:i?:|[=!>]|<[=!]))?(?!\?))"
    r"|(?P<counted>\{\d+(?:,\d*)?\}[+?]?)"
    r"|[*+?][+?]?|[)|^$]|\\[Az]"
)
_ANCHORS = {"^": r"\A", "$": r"\z"}
# Ignoring case, Oniguruma alone matches these to one character, as "ss" to "ß".
_FOLDS_TO_ONE = r"(?i)s[st]|f[fil]|[^ -~]|\\|\[\^|[\])}?*+][stfil]|[sf][\[({?*+]"


def to_oniguruma(pattern: Regex) -> str | None:
    """None if the pattern has something that the dialects may read differently."""
    if pattern.dialect != "fancy":
        return pattern.source if pattern.dialect == "oniguruma" else None
    # Compiled here, since most saves have no such pattern.
    next_item = re.compile(_ITEM).match
    items: list[str] = []
    opened: list[int] = []
    at = 0
    while at < len(pattern.source):
        if not (item := next_item(pattern.source, at)):
            return None
        at, text = item.end(), item[0]
        if item["open"]:
            opened.append(len(items))
        elif text == ")":
            if not opened:
                return None
            start = opened.pop()
            text = "".join(items[start:]) + text
            del items[start:]
            if text.startswith("(?i:") and re.search(_FOLDS_TO_ONE, text[4:]):
                return None
        elif item["counted"] and items and text.endswith("+"):
            # Oniguruma would read a repeat of a repeat.
            text = f"(?>{items.pop()}{text[:-1]})"
        elif item["counted"] and text.endswith("?") and "," not in text:
            text = text[:-1]
        items.append(_ANCHORS.get(text, text))
    return "".join(items)
