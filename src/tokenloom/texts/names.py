"""What a file's name says that it holds, and how a failure to read it is named."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from tokenloom.errors import FormatError, MissingExtraError, NotFoundError, TokenloomError

JSON_SUFFIXES = (".jsonl", ".ndjson", ".jsonlines", ".json")
NOT_AN_ARCHIVE = "the file is not the archive that its name says"
# A password, and the query that signs a link.
_SECRETS = re.compile(r"(?<=://)[^/@:]*:[^/]*@|\?[^/]*=.*")


def is_compressed(name: str) -> bool:
    return name.lower().endswith((".gz", ".zst", ".zstd", ".bz2", ".xz"))


def is_parquet(name: str) -> bool:
    return name.lower().endswith((".parquet", ".pq"))


def refuse_bundle(name: str) -> None:
    """A tar file's headers are valid UTF-8, so they would pass for some of the text."""
    if unpacked_name(name).endswith((".tar", ".tgz", ".zip", ".7z")):
        raise FormatError(f"{name} is an archive of several files: unpack it, and name those")


def unpacked_name(name: str) -> str:
    """In lower case, and without the suffix of its compression."""
    return (PurePath(name).stem if is_compressed(name) else name).lower()


def holds_texts(name: str) -> bool:
    return is_parquet(name) or unpacked_name(name).endswith((".txt", ".text", *JSON_SUFFIXES))


def public(text: str) -> str:
    """Without the secrets of any URL in it, and fit to be written as UTF-8."""
    text = _SECRETS.sub("", text) if "://" in text else text
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in whatever a disk, a store's client or a decoder raises."""
    try:
        yield
    except (TokenloomError, MemoryError):
        raise
    except ImportError as error:
        # For a store's own package, fsspec raises an error with no name, and its own advice.
        advice = f": pip install {error.name.partition('.')[0]}" if error.name else ""
        raise MissingExtraError(f"{name}: {error}{advice}") from None
    except FileNotFoundError:
        raise NotFoundError(f"{name}: no such file") from None
    except Exception as error:
        reason = getattr(error, "strerror", None) or public(str(error))
        raise FormatError(f"{name}: cannot be read: {reason}") from None
