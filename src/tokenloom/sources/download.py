"""A published file, downloaded once and checked against its SHA-256."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from tokenloom import limits
from tokenloom.errors import DownloadError
from tokenloom.sources.cache import own_cache, write_atomically
from tokenloom.sources.names import Published

_TIMEOUT_SECONDS = 30


def download(published: Published) -> Path:
    """The local copy. One that is damaged is fetched again."""
    # tiktoken names a cached file by the SHA-1 of its address.
    key = hashlib.sha1(published.url.encode(), usedforsecurity=False).hexdigest()
    paths = [folder / key for folder in _caches(published)]
    for path in paths:
        with suppress(OSError):
            if _is_intact(path.read_bytes(), published):
                return path
    data = _fetch(published.url)
    if not _is_intact(data, published):
        raise DownloadError(f"{published.url}: the download does not have the expected SHA-256")
    for path in paths:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
            return path
    raise DownloadError(f"cannot write to {own_cache()}. Set TOKENLOOM_CACHE_DIR to another folder")


def _caches(published: Published) -> list[Path]:
    if not published.shared_with_tiktoken:
        return [own_cache()]
    shared = os.environ.get("TIKTOKEN_CACHE_DIR", os.environ.get("DATA_GYM_CACHE_DIR"))
    if shared is None:
        shared = os.path.join(tempfile.gettempdir(), "data-gym-cache")
    return [Path(shared), own_cache()] if shared else [own_cache()]


def _is_intact(data: bytes, published: Published) -> bool:
    return published.sha256 in (None, hashlib.sha256(data).hexdigest())


def _fetch(url: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            data: bytes = response.read(limits.MAX_FILE_BYTES + 1)
            unread = response.length
    except (OSError, HTTPException) as error:
        raise DownloadError(f"{url}: the download failed: {error}") from error
    if len(data) > limits.MAX_FILE_BYTES:
        raise DownloadError(f"{url}: larger than the limit of {limits.MAX_FILE_BYTES:,} bytes")
    if unread:
        raise DownloadError(f"{url}: the download was cut short")
    return data
