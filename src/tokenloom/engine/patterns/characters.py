"""Read the parts of a pattern that stand for one character: escapes and `[...]` classes."""

import re

from tokenloom import limits
from tokenloom.definition import Regex
from tokenloom.engine.patterns import dialects
from tokenloom.engine.properties import property_set
from tokenloom.errors import DefinitionError, LimitError, UnsupportedError
from tokenloom.kernels.charsets import CharSet
from tokenloom.limits import MAX_CASELESS_CLASSES

_CONTROLS = {"a": "\a", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_OPERATORS = {"oniguruma": ("&&",), "fancy": ("&&", "--", "~~"), "python": ()}
_NO_RANGE = {"oniguruma": ("-]", "-&&"), "fancy": ("-]", "--"), "python": ("-]",)}


class CharacterReader:
    """A position in a pattern, and the flags in force there."""

    def __init__(self, pattern: Regex) -> None:
        self.source, self.dialect = pattern.source, pattern.dialect
        self.at = 0
        self.depth = 0
        self.flags: frozenset[str] = frozenset()
        self._folded: dict[CharSet, CharSet] = {}

    def sees(self, *texts: str) -> bool:
        return self.source.startswith(texts, self.at)

    def take(self, *texts: str) -> str:
        """Pass the first of `texts` that comes next, and return it. "" if none does."""
        for text in texts:
            if self.source.startswith(text, self.at):
                self.at += len(text)
                return text
        return ""

    def take_like(self, syntax: str) -> re.Match[str] | None:
        if found := re.compile(syntax).match(self.source, self.at):
            self.at = found.end()
        return found

    def next(self) -> str:
        if self.at == len(self.source):
            raise self.malformed("it ends too early")
        self.at += 1
        return self.source[self.at - 1]

    def until(self, closer: str) -> str:
        return "".join(iter(self.next, closer))

    def where(self) -> str:
        shown = self.source if len(self.source) <= 80 else self.source[:77] + "..."
        return f"the pattern {shown!r}, at character {self.at}"

    def malformed(self, problem: str) -> DefinitionError:
        return DefinitionError(f"{self.where()}: {problem}")

    def unsupported(self, feature: str) -> UnsupportedError:
        return UnsupportedError(f"{self.where()}: {feature} is not supported")

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            raise LimitError(f"{self.where()}: nested more than {limits.MAX_NESTING} deep")

    def _in_any_case(self, members: CharSet) -> CharSet:
        if members not in self._folded:
            if len(self._folded) == MAX_CASELESS_CLASSES:
                raise LimitError(f"{self.where()}: over {MAX_CASELESS_CLASSES} classes ignore case")
            self._folded[members] = dialects.in_any_case(members, self.dialect)
        return self._folded[members]

    def escape(self, *, in_class: bool) -> str | CharSet:
        """What follows a backslash."""
        letter = self.next()
        if letter in "dDsSwWhH":
            return dialects.shorthand(letter, self.dialect, in_class=in_class)
        if letter in "pP":
            return self._property(negated=letter == "P", in_class=in_class)
        if letter in "xuU" or (letter in "01234567" and self.dialect != "fancy"):
            return self._code_point(letter)
        if letter in _CONTROLS or letter == "b":
            return _CONTROLS.get(letter, "\b")
        word_edge = self.dialect == "fancy" and letter in "<>" and not in_class
        if word_edge or (letter.isascii() and letter.isalnum()):
            raise self.unsupported(f"\\{letter}")
        return letter

    def _property(self, *, negated: bool, in_class: bool) -> CharSet:
        if self.take("{"):
            name = self.until("}")
        elif self.dialect == "oniguruma":
            raise self.unsupported(r"\p without braces")
        else:
            name = self.next()
        members = dialects.named_property(name.removeprefix("^"), self.dialect, in_class=in_class)
        if "i" in self.flags and self.dialect == "fancy":
            members = self._in_any_case(members)
        elif "i" in self.flags and self.dialect == "python" and not in_class:
            cased = property_set("LC")
            members = cased if members <= cased else members
        return ~members if negated != name.startswith("^") else members

    def _code_point(self, letter: str) -> str:
        oniguruma = self.dialect == "oniguruma"
        if letter == "U" and oniguruma:
            raise self.unsupported(r"\U")
        base, braced = (8, False) if letter.isdigit() else (16, bool(self.take("{")))
        if base == 8:
            self.at -= 1
            found = self.take_like("[0-7]{1,3}")
        else:
            size = {"x": "1,2" if oniguruma else "2", "u": "4", "U": "8"}[letter]
            found = self.take_like(f"[0-9a-fA-F]{{{'1,8' if braced else size}}}")
        if not found or (code := int(found[0], base)) > 0x10FFFF or (braced and not self.take("}")):
            raise self.malformed(f"\\{letter} is not followed by a code point")
        if oniguruma and code > 0x7F and not braced and letter != "u":
            raise self.unsupported("an escape for one byte of a character")
        return chr(code)

    def bracketed(self, *, nested: bool = False) -> CharSet:
        """What follows a `[`."""
        self.descend()
        negated = self.take("^")
        members = self._union(opening=True)
        while operator := self.take(*_OPERATORS[self.dialect]):
            other = self._union(opening=False)
            both = members & other
            members = {"&&": both, "--": members - other, "~~": (members | other) - both}[operator]
        self.next()
        self.depth -= 1
        # Oniguruma ignores case once, in the outermost class. The others do so in each.
        if "i" in self.flags and not (self.dialect == "oniguruma" and nested):
            members = self._in_any_case(members)
        return ~members if negated else members

    def _union(self, *, opening: bool) -> CharSet:
        members, ranges = CharSet(), []
        operators = _OPERATORS[self.dialect]
        # In fancy-regex, a `]` or dashes that open a class start no range and no operator.
        if opening and self.dialect == "fancy" and (plain := self.take_like(r"\]|-+")):
            members, opening = CharSet.of(plain[0]), False
        while not self.sees(*operators) and (opening or not self.sees("]")):
            opening = False
            first = last = self._member()
            if isinstance(first, CharSet):
                members |= first
                continue
            if not self.sees(*_NO_RANGE[self.dialect]) and self.take("-"):
                last = self._member()
            if isinstance(last, CharSet) or last < first:
                raise self.malformed("a range does not run from one character up to another")
            ranges.append((ord(first), ord(last)))
        return members | CharSet.from_ranges(ranges)

    def _member(self) -> str | CharSet:
        if self.sees("[:") and (posix := self.take_like(r"\[:(\^?)([a-z]+):\]")):
            members = dialects.posix_class(posix[2], self.dialect)
            if "i" in self.flags and self.dialect == "fancy":
                members = self._in_any_case(members)
            return ~members if posix[1] else members
        character = self.next()
        if character == "[" and self.dialect != "python":
            return self.bracketed(nested=True)
        return self.escape(in_class=True) if character == "\\" else character
