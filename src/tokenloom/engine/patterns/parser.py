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
    choice,
    sequence,
)
from tokenloom.errors import DefinitionError, LimitError
from tokenloom.kernels.charsets import EVERYTHING, CharSet

_FLAGS = {"oniguruma": "imx", "fancy": "imsxuU", "python": "imsxu"}
_COUNTS: dict[str, tuple[int, int | None]] = {"?": (0, 1), "*": (0, None), "+": (1, None)}


def parse(pattern: Pattern) -> Node:
    size = len(pattern if isinstance(pattern, str) else pattern.source)
    if size > limits.MAX_PATTERN_CHARS:
        raise LimitError(
            f"a pattern has {size:,} characters; the limit is {limits.MAX_PATTERN_CHARS:,}"
        )
    if isinstance(pattern, str):
        return sequence(*map(CharSet.of, pattern))
    if pattern.dialect not in _FLAGS:
        raise DefinitionError(f"the dialect {pattern.dialect!r} is none of {', '.join(_FLAGS)}")
    parser = _Parser(pattern)
    tree = parser.alternatives()
    if parser.take(")"):
        raise parser.malformed("this parenthesis closes nothing")
    return tree


class _Parser(CharacterReader):
    def __init__(self, pattern: Regex) -> None:
        super().__init__(pattern)
        self.captures = 0
        self.names: dict[str, int] = {}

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
            elif "x" not in self.flags or not self.take_like(r"[ \t\r\n]+|#.*"):
                return self.at < len(self.source)

    def _text(self, text: str, flags: frozenset[str]) -> list[Node]:
        if "i" in flags:
            return dialects.text_in_any_case(text, self.dialect)
        return list(map(CharSet.of, text))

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
            lazy = not (braced and "," not in written) and bool(self.take("?"))
            atom = Repeat(self._node(atom), *counts, lazy != ("U" in self.flags))
            if not braced and not (lazy and self.dialect == "oniguruma") and self.take("+"):
                atom = Atomic(atom)
        self.depth = depth
        return atom

    def _counts(self) -> tuple[int, int | None] | None:
        if sign := self.take(*_COUNTS):
            return _COUNTS[sign]
        if self.dialect == "oniguruma" and self.sees("{,}"):
            return None
        if not (found := self.take_like(r"\{(?!\})([0-9]*)(,?)([0-9]*)\}")):
            return None
        if max(len(found[1]), len(found[3])) > 9:
            raise self.malformed("a repeat's count is too large")
        least = int(found[1] or 0)
        most = int(found[3]) if found[3] else None if found[2] else least
        if most is not None and most < least:
            raise self.unsupported("a repeat whose counts are in falling order")
        return least, most

    def _atom(self) -> Node | str:
        character = self.next()
        if character == "(":
            return self._group()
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
        number = self.names.get(name, int(name) if name in list("123456789") else 0)
        if not 0 < number <= self.captures:
            raise self.malformed(f"there is no group {name} to refer to")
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
            if kind:
                self.names[self.until(">")] = self.captures
        item = self._nested()
        if not self.take(")"):
            raise self.malformed("a parenthesis is never closed")
        self.flags = outer
        if kind.endswith(("=", "!")):
            return Look(item, negated="!" in kind, behind="<" in kind)
        return Capture(item) if captures else Atomic(item) if kind == "?>" else item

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
