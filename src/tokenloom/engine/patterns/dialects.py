"""What each dialect means by a named class, by an anchor and by ignoring case."""

from functools import cache, lru_cache

from tokenloom.definition import Dialect
from tokenloom.engine.patterns.tree import Edge, Look, Node, Repeat, choice, sequence
from tokenloom.engine.properties import case_expansions, case_groups, property_key, property_set
from tokenloom.errors import UnsupportedError
from tokenloom.kernels.charsets import ASCII, EVERYTHING, CharSet

NEWLINE = CharSet.of("\n")
START, END = Edge(end=False), Edge(end=True)
_POSIX = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit"


@cache
def shorthand(letter: str, dialect: Dialect, *, in_class: bool) -> CharSet:
    r"""`\d`, `\s`, `\w`, `\h` and their capitals."""
    blank_or_hex = "blank" if dialect == "python" else "xdigit"
    members = property_set({"d": "Nd", "s": "space", "w": "word"}.get(letter.lower(), blank_or_hex))
    if letter in "wW" and dialect == "oniguruma":
        members -= CharSet.of("\u200c\u200d")
        if not in_class:
            members |= CharSet.of("²³¹¼½¾")
    return ~members if letter.isupper() else members


def named_property(name: str, dialect: Dialect, *, in_class: bool) -> CharSet:
    r"""What stands between the braces of `\p{...}`."""
    name = name.lower()
    if dialect == "oniguruma":
        is_word = property_key(name) == "word"
        return shorthand("w", dialect, in_class=in_class) if is_word else property_set(name)
    if dialect == "fancy" and name in ("graph", "print"):
        return ~property_set("C") - (property_set("space") if name == "graph" else CharSet())
    key, _, value = name.rpartition("=")
    plain = key.strip() in ("", "gc", "general_category", "sc", "script")
    return property_set(value.removeprefix("is") if plain else name)


def posix_class(name: str, dialect: Dialect) -> CharSet:
    """What stands between the colons of `[:alpha:]`."""
    if name not in _POSIX.split():
        raise UnsupportedError(f"the class [:{name}:] is not known")
    members = named_property(name, dialect, in_class=True)
    if name == "punct":
        members |= property_set("S")
        if dialect == "python":
            members -= property_set("alpha")
    ascii_only = dialect == "fancy" or (dialect == "python" and name == "digit")
    if dialect == "python" and name == "alnum":
        return members - (property_set("Nd") - ASCII)
    return members & ASCII if ascii_only else members


def anchor(name: str, dialect: Dialect, *, by_line: bool) -> Node:
    r"""`^`, `$`, or the letter of `\A`, `\z`, `\Z`, `\b` or `\B`."""
    if name in "bB":
        word = shorthand("w", dialect, in_class=False)
        inside = name == "B"
        return choice(
            sequence(Look(word, behind=True), Look(word, negated=not inside)),
            sequence(Look(word, negated=True, behind=True), Look(word, negated=inside)),
        )
    if name == "^" and dialect == "oniguruma":
        return choice(START, sequence(Look(NEWLINE, behind=True), Look(EVERYTHING)))
    if name == "^" and by_line:
        return choice(START, Look(NEWLINE, behind=True))
    if name == "$" and (by_line or dialect == "oniguruma"):
        return Look(choice(NEWLINE, END))
    if (name, dialect) in (("$", "python"), ("Z", "oniguruma"), ("Z", "fancy")):
        return Look(sequence(Repeat(NEWLINE, 0, None if dialect == "fancy" else 1), END))
    return START if name in "^A" else END


def _variants(character: str, dialect: Dialect) -> str:
    if dialect == "python" and character in "iIİı":
        return {"i": "iIİ", "I": "Iiı", "İ": "İi", "ı": "ıI"}[character]
    groups = case_groups()
    if character == " " or (at := groups.find(character)) < 0:
        return character
    return groups[groups.rfind(" ", 0, at) + 1 : groups.find(" ", at)]


@lru_cache(256)
def in_any_case(members: CharSet, dialect: Dialect) -> CharSet:
    ranges = members.ranges()
    if sum(last - first + 1 for first, last in ranges) <= 64:
        cased = [chr(code) for first, last in ranges for code in range(first, last + 1)]
    else:
        cased = [character for character in case_groups() + "İı" if character in members]
    return members | CharSet.of("".join([_variants(character, dialect) for character in cased]))


def letters_in_any_case(text: str, dialect: Dialect) -> list[Node]:
    return [in_any_case(CharSet.of(character), dialect) for character in text]


@lru_cache(256)
def class_in_any_case(members: CharSet) -> Node:
    """In Oniguruma, a class that ignores case and holds "ß" also matches "ss"."""
    folded = [text for character, text in case_expansions().items() if character in members]
    return choice(members, *[sequence(*letters_in_any_case(text, "oniguruma")) for text in folded])


def text_in_any_case(text: str) -> list[Node]:
    """In Oniguruma, text that ignores case lets one character stand for several: "ß" for "ss"."""
    expansions = case_expansions()
    items: list[Node] = []
    at = 0
    while at < len(text):
        ahead = "".join([c if c in expansions else c.casefold() for c in text[at : at + 3]])
        folds = [text[at].casefold()] if text[at] in expansions else [ahead, ahead[:2]]
        if folded := next((each for each in folds if each in expansions.values()), ""):
            ligatures = "".join([c for c, each in expansions.items() if each == folded])
            spelled = sequence(*letters_in_any_case(folded, "oniguruma"))
            items.append(choice(spelled, CharSet.of(ligatures)))
        else:
            items += letters_in_any_case(text[at], "oniguruma")
        at += len(folded) if folded and text[at] not in expansions else 1
    return items
