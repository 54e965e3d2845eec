"""tiktoken's rank files: lines of a base64 token and its rank, with no pattern or special token."""

import re
from collections.abc import Mapping

from tokenloom import limits
from tokenloom.definition import (
    BPE,
    AddedToken,
    ByteLevelDecoder,
    Definition,
    Regex,
    Split,
    TokenKind,
    Vocabulary,
)
from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.formats.added import refuse_surrogates
from tokenloom.formats.file import File, Options
from tokenloom.formats.tiktoken.encodings import ENCODINGS, PATTERNS, Encoding, fingerprint
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.ranks import read_ranks
from tokenloom.kernels.reading.vocabularies import repeats
from tokenloom.kernels.tokens import Tokens

NAME = "tiktoken"
OPTIONS = ("pattern", "special_tokens", "preset")


def recognises(file: File) -> bool:
    # Some early token is a single byte. That sets the file apart from a list of words and counts.
    first_line = re.match(rb"\s*[A-Za-z0-9+/]+=*[ \t]+[0-9]+[ \t]*(?:[\r\n]|$)", file.head)
    return first_line is not None and b"=" in file.head


def read(file: File, options: Options) -> Definition:
    vocabulary = _read_vocabulary(file)
    known = _choose_encoding(file, vocabulary, options.preset)
    if options.pattern is not None:
        pattern = choose_pattern(options.pattern)
    elif known:
        pattern = PATTERNS[known.pattern]
    else:
        raise file.malformed(
            "",
            "a rank file holds no split pattern, and this is none of the published ones, or is "
            f"truncated. Pass `pattern=`: a regex, or one of {', '.join(PATTERNS)}",
        )
    special_tokens = options.special_tokens
    if special_tokens is None:
        special_tokens = known.special_tokens() if known else {}
    else:
        _check_special_tokens(special_tokens)
    roles = {role: special_tokens.get(token) for role, token in (known.roles if known else ())}
    found = tuple((role, token_id) for role, token_id in roles.items() if token_id is not None)
    return assemble(vocabulary, pattern, special_tokens, found)


def assemble(
    vocabulary: Vocabulary,
    pattern: str,
    special_tokens: Mapping[str, int],
    roles: tuple[tuple[str, int], ...] = (),
) -> Definition:
    """What tiktoken makes of raw-byte tokens whose ids are their ranks."""
    for token, rank in special_tokens.items():
        # Text would either reach the special token, or be denied the ranked one.
        is_ranked = 0 <= rank < len(vocabulary) and vocabulary.kinds[rank] == TokenKind.NORMAL
        if is_ranked and vocabulary[rank] != token.encode():
            raise ArgumentError(
                f"the special token {token!r} has the id {rank}, which is the rank of "
                f"{vocabulary[rank]!r}. Give it one of {len(vocabulary)} or more"
            )
    return Definition(
        BPE(vocabulary, byte_level=True, whole_words=True),
        splitters=(Split(Regex(pattern, "fancy"), "removed", invert=True),),
        added_tokens=tuple(AddedToken(token, i, True) for token, i in special_tokens.items()),
        decoders=(ByteLevelDecoder(),),
        roles=roles,
    )


def _read_vocabulary(file: File) -> Vocabulary:
    try:
        entries = read_ranks(file.data)
    except EntryError as error:
        line, why = error.args
        cut = line == file.line_at(len(file.data))
        raise file.malformed(line, f"{why}. Is the file truncated?" if cut else why) from None
    try:
        vocabulary: Vocabulary = entries.vocabulary()
    except EntryError as error:
        raise file.malformed("", error.args[1]) from None
    # Of equal tokens the file means the last, and a Vocabulary the one with the highest id.
    if not entries.ascending and (repeated := repeats(Tokens(vocabulary))):
        raise file.malformed("", f"the token of rank {repeated[0]} is listed twice")
    return vocabulary


def _choose_encoding(file: File, vocabulary: Vocabulary, preset: str | None) -> Encoding | None:
    found = fingerprint(vocabulary)
    fitting = {name: known for name, known in ENCODINGS.items() if known.fingerprint == found}
    if preset is None:
        return next(iter(fitting.values()), None)
    if preset not in fitting:
        choices = ", ".join(fitting) or "none"
        raise ArgumentError(f"{file.name}: {preset!r} is not a preset of these ranks: {choices}")
    return fitting[preset]


def choose_pattern(pattern: str) -> str:
    if not isinstance(pattern, str):
        raise ArgumentTypeError(f"`pattern` must be a str, not {type(pattern).__name__}")
    refuse_surrogates("the pattern", pattern)
    if pattern in ENCODINGS:
        return PATTERNS[ENCODINGS[pattern].pattern]
    # As a regex, a misspelt name would match next to nothing, and the rest would be dropped.
    if pattern not in PATTERNS and re.fullmatch(r"[\w .-]*", pattern) and pattern != ".":
        raise ArgumentError(f"{pattern!r} names no pattern. The names are {', '.join(PATTERNS)}")
    return PATTERNS.get(pattern, pattern)


def _check_special_tokens(special_tokens: Mapping[str, int]) -> None:
    if not isinstance(special_tokens, Mapping):
        raise ArgumentTypeError("`special_tokens` must map each token to its id")
    for token, token_id in special_tokens.items():
        if not isinstance(token, str) or not isinstance(token_id, int):
            raise ArgumentTypeError(
                f"`special_tokens` must map str to int, not {token!r} to {token_id!r}"
            )
        refuse_surrogates("the special token", token)
        if not token or not 0 <= token_id < limits.MAX_IDS:
            raise ArgumentError(
                f"special token {token!r} with id {token_id}: it must not be empty, and the id "
                f"must be from 0 to {limits.MAX_IDS - 1:,}"
            )
