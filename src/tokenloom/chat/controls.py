"""A template's control tokens, and an engine in which only the template's own can match."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain, islice

from tokenloom.analysis import Analyzer, build_analyzer
from tokenloom.chat.shadow import beginnings
from tokenloom.chat.template import compiling_clock
from tokenloom.definition import AddedToken, Definition, TokenKind
from tokenloom.engine.assembly import Engine
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.errors import ArgumentError
from tokenloom.kernels.splitting.pipeline import Pipeline

Span = tuple[int, int]

# Symbols that normalizers keep as they are: Yi radicals, and SignWriting.
_MARKS = (range(0xA491, 0xA4C7), range(0x1D800, 0x1DA00))


class Reader:
    """Encodes a rendered conversation."""

    def __init__(self, engine: Engine, parse_special_tokens: bool) -> None:
        self._engine, self._parses = engine, parse_special_tokens
        self._encoder = engine.encoder(parse_special_tokens)

    def ids(self, text: str) -> list[int]:
        return self._encoder.to_list(text, False)

    def offsets(self, text: str) -> list[Span]:
        offsets: list[Span] = self._analyzer.analyze(
            text, None, False, self._parses, "characters"
        ).offsets
        return offsets

    @cached_property
    def _analyzer(self) -> Analyzer:
        return build_analyzer(self._engine)


class Controls:
    """Every special token, and those other added tokens that the template writes."""

    def __init__(self, definition: Definition, reader: Reader, literals: frozenset[str]) -> None:
        self._definition, self._reader = definition, reader
        self.tokens = _control_tokens(definition, literals)
        self._contents = {token.id: token.content for token in self.tokens}
        # The model also gives the unknown id, for text that it cannot spell.
        self._ids = self._contents.keys() - {definition.model.unknown_id}
        self._unknown = self._contents.get(definition.model.unknown_id, "")  # type: ignore[arg-type]
        self._renamed = lru_cache(2)(self._rename)

        # Normalizing can turn other text into a token, if that is only looked for afterwards.
        kinds = definition.model.vocabulary.kinds
        late = [t for t in self.tokens if t.normalized or kinds[t.id : t.id + 1] == b"\1"]
        self._normalizer = Pipeline(
            build_rewriters(definition.normalizers), None, [], sees_end=False
        )
        self._late_starts = {self._normalized(token.content)[:1] for token in late}
        self._aliases: dict[str, bool] = {}
        self._ascii_aliases = self._aliases_among(set(map(chr, range(128))))
        self._has_aliases = bool(late and definition.normalizers)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        longest_first = sorted(self._contents.values(), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)) or "(?!)")

    def aliases(self, text: str) -> str:
        """Characters that normalize to the start of a control token, and may be in `text`."""
        if not self._has_aliases:
            return ""
        return self._ascii_aliases if text.isascii() else self._aliases_among(set(text))

    def agree(self, text: str, ids: list[int], shadow: str) -> bool:
        """Whether `ids`, those of `text`, have just the control tokens that `shadow` has."""
        if self._unknown and text.count(self._unknown) != shadow.count(self._unknown):
            return False
        is_control = self._ids.__contains__
        return [*filter(is_control, ids)] == [*filter(is_control, self._reader.ids(shadow))]

    def protect(self, text: str, shadow: str) -> tuple[Reader, str]:
        """Rename the control tokens of `text` that `shadow` has too, for a reader of those names.

        They keep their flags and lengths, so spaces, prefixes and offsets come out as before.
        """
        starts = sorted({content[0] for content in self._contents.values()})
        unused = (mark for mark in map(chr, chain(*_MARKS)) if mark not in text)
        marks = dict(zip(starts, islice(unused, len(starts)), strict=False))
        if len(marks) < len(starts):
            raise ArgumentError("a message spells a control token, and every symbol to mark it by")
        parts: list[str] = []
        done = 0
        found = zip(self._reader.ids(shadow), self._reader.offsets(shadow), strict=True)
        for token_id, (start, end) in found:
            content = self._contents.get(token_id)
            if content and (at := shadow.find(content, max(start, done), end)) >= 0:
                parts += text[done:at], marks[content[0]]
                done = at + 1
        return self._renamed(tuple(marks.items())), "".join(parts) + text[done:]

    def _rename(self, pairs: tuple[tuple[str, str], ...]) -> Reader:
        marks = dict(pairs)
        tokens = [t for t in self._definition.added_tokens if t.id not in self._contents]
        for token in self.tokens:
            renamed = marks[token.content[0]] + token.content[1:]
            tokens += replace(token, special=True), replace(token, content=renamed, special=False)
        return Reader(Engine(replace(self._definition, added_tokens=tuple(tokens))), False)

    def _aliases_among(self, characters: set[str]) -> str:
        for character in characters - self._aliases.keys():
            self._aliases[character] = not self._late_starts.isdisjoint(self._normalized(character))
        return "".join(filter(self._aliases.__getitem__, characters))

    def _normalized(self, text: str) -> str:
        pieces = self._normalizer.split(text.encode(errors="replace").decode(), 0)
        return "".join(str(piece) for piece, _ in pieces)


def _control_tokens(definition: Definition, literals: frozenset[str]) -> list[AddedToken]:
    vocabulary = definition.model.vocabulary
    added = {token.id for token in definition.added_tokens}
    symbols = [
        AddedToken(vocabulary[i].decode(errors="replace"), i, normalized=True, verbatim=True)
        for i in vocabulary.ids_of_kind(TokenKind.USER_DEFINED)
        if i not in added
    ]
    tokens = [token for token in (*definition.added_tokens, *symbols) if token.content]
    # A run of spaces, a word or one character is ordinary text, whoever writes it.
    markers = [t.content for t in tokens if not re.fullmatch(r"[\w\s▁]+|.", t.content)]
    begun = tuple(start for start in beginnings(literals, markers) if len(start) > 1)
    source, written, clock = "\0".join(literals), set(), compiling_clock()
    for marker in markers:
        clock.check()
        if marker in source or marker.startswith(begun):
            written.add(marker)
    roles = {token_id for _, token_id in definition.roles}
    return [t for t in tokens if t.special or t.content in written or t.id in roles]
