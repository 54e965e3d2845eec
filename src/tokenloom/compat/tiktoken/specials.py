"""tiktoken's `allowed_special` and `disallowed_special`."""

import re
from collections.abc import Callable, Collection, Iterable, Set
from functools import lru_cache, partial
from typing import Literal

from tokenloom.errors import ArgumentError, ArgumentTypeError

Allowed = Literal["all"] | Set[str]
Disallowed = Literal["all"] | Collection[str]
_Chosen = Literal["all"] | frozenset[str]
_Search = Callable[[str], re.Match[str] | None]


class Specials:
    def __init__(self, tokens: Iterable[str]) -> None:
        specials = frozenset(tokens)
        self.telltale = _telltale(specials)
        self._rule = lru_cache(32)(partial(_rule, specials))

    def parsed(self, texts: list[str], allowed: Allowed, disallowed: Disallowed) -> bool | Set[str]:
        """Check the texts, and give tokenloom's `parse_special_tokens` for them."""
        if isinstance(allowed, str) and allowed != "all":
            raise ArgumentTypeError('allowed_special takes "all" or a set of tokens')
        parsed, telltale, search = self._rule(
            allowed if isinstance(allowed, str) else frozenset(allowed),
            "all" if disallowed == "all" else frozenset(disallowed or ()),
        )
        for text in texts:
            if not isinstance(text, str):
                raise ArgumentTypeError(f"a text must be a str, not {type(text).__name__}")
            if search and telltale in text and (found := search(text)):
                raise ArgumentError(
                    f"the text holds the disallowed special token {found[0]!r}. To encode it "
                    f"as that token, pass allowed_special={{{found[0]!r}}}; to encode it as "
                    "ordinary text, pass disallowed_special=()"
                )
        return parsed


def _rule(
    specials: frozenset[str], allowed: _Chosen, disallowed: _Chosen
) -> tuple[bool | Set[str], str, _Search | None]:
    """What to parse, and how to find what is refused."""
    chosen = specials if allowed == "all" else specials & allowed
    refused = specials - chosen if disallowed == "all" else disallowed
    search = re.compile("|".join(map(re.escape, refused))).search if refused else None
    return bool(chosen) if len(chosen) in (0, len(specials)) else chosen, _telltale(refused), search


def _telltale(tokens: frozenset[str]) -> str:
    """A character that all the tokens have, or nothing. One character is quick to rule out."""
    shared = set.intersection(*map(set, tokens)) if tokens else {"\0"}
    return max((character for character in shared if not character.isalnum()), default="")
