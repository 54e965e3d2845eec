"""The errors that bad input causes. Each also derives from the fitting built-in."""


class TokenloomError(Exception):
    """The base of every error that bad input causes."""


class FormatError(TokenloomError, ValueError):
    """A file is empty, damaged, or not what it should be. Names the file and the field."""


class UnsupportedError(FormatError):
    """A file is well formed but uses something that tokenloom does not implement."""


class DefinitionError(TokenloomError, ValueError):
    """A `Definition` contradicts itself, so no tokenizer can be built from it."""


class NotFoundError(TokenloomError, FileNotFoundError):
    """A file, folder, hub repository or vocabulary name does not exist."""


class DownloadError(TokenloomError, OSError):
    """A vocabulary could not be fetched, or arrived damaged."""


class WriteError(TokenloomError, OSError):
    """A file could not be written."""


class ArgumentError(TokenloomError, ValueError):
    """An argument has an impossible value. Says what to change."""


class ArgumentTypeError(TokenloomError, TypeError):
    """An argument has the wrong type."""


class TextError(TokenloomError, ValueError):
    """Text is not UTF-8, or holds something that the vocabulary cannot spell."""


class LimitError(TokenloomError, ValueError):
    """Input is past one of the limits in `tokenloom.limits`."""


class MissingExtraError(TokenloomError, ImportError):
    """An optional dependency is needed. Says what to install."""


class InvalidTokenError(TokenloomError, ValueError, LookupError):
    """An id is not in the vocabulary."""

    def __init__(self, token_id: int, position: int | None = None) -> None:
        super().__init__(token_id, position)
        self.token_id = token_id
        self.position = position

    def __str__(self) -> str:
        where = "" if self.position is None else f" at position {self.position}"
        return f"id {self.token_id}{where} is not in the vocabulary"
