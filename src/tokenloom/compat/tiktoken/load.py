"""Rank files as dicts."""

import hashlib
import os
from pathlib import Path

from tokenloom.compat.tiktoken.core import ranks_of
from tokenloom.errors import FormatError
from tokenloom.formats import File, Options
from tokenloom.formats import tiktoken as rank_files
from tokenloom.sources.download import download
from tokenloom.sources.names import Published


def load_tiktoken_bpe(
    tiktoken_bpe_file: str | os.PathLike[str], expected_hash: str | None = None
) -> dict[bytes, int]:
    """Read a path, or an http(s) address by way of tiktoken's cache."""
    name = os.fspath(tiktoken_bpe_file)
    if name.startswith(("http://", "https://")):
        path = download(Published(name, expected_hash, shared_with_tiktoken=True))
    else:
        path = Path(name)
    if expected_hash and hashlib.sha256(path.read_bytes()).hexdigest() != expected_hash:
        raise FormatError(f"{name} does not have the SHA-256 {expected_hash}")
    definition = rank_files.read(File(path, None, name), Options("r50k", {}, None))
    return ranks_of(definition.model.vocabulary)
