"""Read a pattern into a tree, as its own dialect would."""

from tokenloom import limits
from tokenloom.definition import Pattern, Regex
from tokenloom.engine.patterns import dialects
from tokenloom.engine.patterns.characters import CharacterReader
from tokenloom.engine.patterns.tree import (
    Atomic,
    Backreference,
    Capture,
    Look,
    Node,
    Repeat,
    SearchStart,
    choice,
    may_be_empty,
    may_prefer_empty,
    sequence,
    walk,
)
from tokenloom.errors import DefinitionError, LimitError, UnsupportedError
from tokenloom.kernels.charsets import EVERYTHING, CharSet

_FLAGS = {"oniguruma": "imx", "fancy": "imsxuU", "python": "imsxu"}
_COUNTS: dict[str, tuple[int, int | None]] = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_IGNORED = {"oniguruma": r"[ \t\r\n\f]+|#.*", "fancy": r"[ \t\r\n]+|#.*", "python": r"\s+|#.*"}
_BEHIND = "<"
"""A flag that is set inside a lookbehind."""


def parse(pattern: Pattern, doubts: list[UnsupportedError] | None = None) -> Node:
    """`doubts` gets the forms that can be run, but may match other text than in their origin."""
    size = len(pattern if isinstance(pattern, str) else pattern.source)
    if size > limits.MAX_PATTERN_CHARS:
        raise LimitError(
            f"a pattern has {size:,} characters; the limit is {limits.MAX_PATTERN_CHARS:,}"
        )
    if isinstance(pattern, str):
        return sequence(*map(CharSet.of, pattern))
    if pattern.dialect not in _FLAGS:
        raise DefinitionError(f"the dialect {pattern.dialect!r} is none of {', '.join(_FLAGS)}")
    parser = _Parser(pattern, [] if doubts is None else doubts)
    tree = parser.alternatives()
    if parser.take(")"):
        raise parser.malformed("this parenthesis closes nothing")
    if may_be_empty(tree) and any(isinstance(node, SearchStart) for node in walk(tree)):
        raise parser.unsupported(r"\G in a pattern that can match the empty string")
    return tree


class _Parser(CharacterReader):
    def __init__(self, pattern: Regex, doubts: list[UnsupportedError]) -> None:
        super().__init__(pattern)
        self.doubts = doubts
        self.captures = 0
        self.open_groups: list[int] = []
        self.names: dict[str, list[int]] = {}

    def alternatives(self) -> Node:
        items = [self._sequence()]
        while self.take("|"):
            items.append(self._sequence())
        return choice(*items)

    def _sequence(self) -> Node:
        items: list[Node] = []
        text = ""  # Literal text stays together, since ignoring case can join its characters.
        while self._skip_comments() and not self.sees("|", ")"):
            flags = self.flags
            atom = self._repeated(self._atom())
            if isinstance(atom, str):
                text += atom
            else:
                items += [*self._text(text, flags), atom]
                text = ""
        return sequence(*items, *self._text(text, self.flags))

    def _skip_comments(self) -> bool:
        """Return whether anything is left."""
        while True:
            if self.take("(?#"):
                self.until(")")
            elif "x" not in self.flags or not self.take_like(_IGNORED[self.dialect]):
                return self.at < len(self.source)

    def _text(self, text: str, flags: frozenset[str]) -> list[Node]:
        if "i" not in flags:
            return list(map(CharSet.of, text))
        if self.dialect == "oniguruma" and _BEHIND not in flags:
            return dialects.text_in_any_case(text)
        return dialects.letters_in_any_case(text, self.dialect)

    def _node(self, atom: Node | str) -> Node:
        return sequence(*self._text(atom, self.flags)) if isinstance(atom, str) else atom

    def _repeated(self, atom: Node | str) -> Node | str:
        depth = self.depth
        while self._skip_comments() and self.sees(*"?*+{"):
            start = self.at
            if (counts := self._counts()) is None:
                break
            self.descend()
            # To Oniguruma, `x{1,3}+` and `x{2}?` are repeats of a repeat.
            written = self.source[start : self.at]
            braced = self.dialect == "oniguruma" and written[0] == "{"
            self._skip_inside_repeat()
            lazy = not (braced and "," not in written) and bool(self.take("?"))
            atom = Repeat(self._node(atom), *counts, lazy != ("U" in self.flags))
            if atom.most != 1 and self.dialect != "python" and may_prefer_empty(atom.item):
                # Each library leaves such a loop in its own way.
                self.doubts.append(
                    self.unsupported("a repeat of what first tries to match nothing")
                )
            if not braced and not (lazy and self.dialect == "oniguruma") and self.take("+"):
                atom = Atomic(atom)
            if self.dialect == "fancy":
                break  # It reads a second `{2}` as text.
        self.depth = depth
        return atom

    def _counts(self) -> tuple[int, int | None] | None:
        if sign := self.take(*_COUNTS):
            return _COUNTS[sign]
        start = self.at
        self.take("{")
        low = self._digits()
        comma = self.take(",")
        high = comma and self._digits()
        if not ((low or high or (comma and self.dialect != "oniguruma")) and self.take("}")):
            self.at = start
            return None
        if max(len(low), len(high)) > 9:
            raise self.malformed("a repeat's count is too large")
        least = int(low or 0)
        most = int(high) if high else None if comma else least
        if most is not None and most < least:
            raise self.unsupported("a repeat whose counts are in falling order")
        return least, most

    def _digits(self) -> str:
        self._skip_inside_repeat()
        found = self.take_like("[0-9]+")
        self._skip_inside_repeat()
        return found[0] if found else ""

    def _skip_inside_repeat(self) -> None:
        if self.dialect == "fancy" or (self.dialect == "python" and not self.sees("(")):
            self._skip_comments()

    def _atom(self) -> Node | str:
        character = self.next()
        if character == "(":
            # Oniguruma joins such a group to the text around it, which shows in ignoring case.
            word = self.take_like(r"\?:(\w+)\)")
            return word[1] if word else self._group()
        if character == "[":
            folds = "i" in self.flags and self.dialect == "oniguruma" and not self.sees("^")
            return dialects.class_in_any_case(self.bracketed()) if folds else self.bracketed()
        if character == ".":
            dot_all = "m" if self.dialect == "oniguruma" else "s"
            return EVERYTHING if dot_all in self.flags else ~dialects.NEWLINE
        if character in "?*+":
            raise self.malformed(f"{character} has nothing to repeat")
        if name := character if character in "^$" else character == "\\" and self.take(*"AzZbB"):
            return dialects.anchor(name, self.dialect, by_line="m" in self.flags)
        if character == "\\" and self.take("G"):
            return SearchStart()
        if character == "\\":
            return self._backreference() or self.escape(in_class=False)
        return character

    def _backreference(self) -> Backreference | None:
        if self.take("k<"):
            name = self.until(">")
        elif not (name := self.take(*"123456789")):
            return None
        elif self.sees(*"0123456789"):
            raise self.unsupported("a backslash before a number above 9")
        *others, number = self.names.get(name, [int(name) if name in list("123456789") else 0])
        if others:
            self.doubts.append(
                self.unsupported("a backreference to a name that several groups have")
            )
        if not 0 < number <= self.captures:
            raise self.malformed(f"there is no group {name} to refer to")
        if number in self.open_groups:
            self.doubts.append(self.unsupported("a backreference inside its own group"))
        if "i" in self.flags:
            raise self.unsupported("a backreference that ignores case")
        return Backreference(number)

    def _group(self) -> Node:
        """What follows a `(`."""
        outer = self.flags
        kind = self.take("?:", "?=", "?!", "?<=", "?<!", "?>", "?<", "?P<", "?")
        if kind == "?" and self._set_flags() == ")":
            # Oniguruma reads `a(?i)b|c` as `a(?i:b|c)`.
            return self._nested() if self.dialect == "oniguruma" else sequence()
        if captures := kind in ("", "?<", "?P<"):
            self.captures += 1
            self.open_groups.append(self.captures)
            if kind:
                self.names.setdefault(self.until(">"), []).append(self.captures)
        behind = kind in ("?<=", "?<!")
        self.flags |= {_BEHIND} if behind else set()
        item = self._nested()
        if not self.take(")"):
            raise self.malformed("a parenthesis is never closed")
        # In fancy-regex, `(?i)` outlasts any group but `(?:...)` and `(?flags:...)`.
        if self.dialect != "fancy" or kind in ("?:", "?"):
            self.flags = outer
        if kind.endswith(("=", "!")):
            return Look(item, negated="!" in kind, behind=behind)
        if captures:
            self.open_groups.pop()
            return Capture(item)
        return Atomic(item) if kind == "?>" else item

    def _nested(self) -> Node:
        self.descend()
        item = self.alternatives()
        self.depth -= 1
        return item

    def _set_flags(self) -> str:
        """Return what ended them: ":" or ")"."""
        enable = True
        while (letter := self.next()) not in ":)":
            if letter == "-":
                enable = False
            elif letter not in _FLAGS[self.dialect] or (letter == "u" and not enable):
                raise self.unsupported(f"(?{letter}")
            else:
                self.flags = self.flags | {letter} if enable else self.flags - {letter}
        return letter
