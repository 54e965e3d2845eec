"""Folders on disk and on the Hugging Face hub, which look alike to a reader."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tokenloom.errors import DownloadError, NotFoundError
from tokenloom.sources.cache import own_cache, user_cache, write_atomically


class LocalFolder:
    def __init__(self, path: Path) -> None:
        self._path = path

    def __str__(self) -> str:
        return str(self._path)

    def find(self, name: str) -> Path | None:
        """Case counts only between two names, so that every system finds the same files."""
        path = self._path / name
        if not os.path.isfile(path):
            path = self._path / self._by_lower_case.get(name.lower(), name)
        return path if os.path.isfile(path) else None

    @cached_property
    def _by_lower_case(self) -> dict[str, str]:
        with suppress(OSError):
            return {name.lower(): name for name in sorted(os.listdir(self._path))}
        return {}

    def names(self, subfolder: str = "") -> list[str]:
        try:
            return [entry.name for entry in os.scandir(self._path / subfolder) if entry.is_file()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise NotFoundError(f"{self}: cannot be listed: {error.strerror}") from None


def is_hub_id(name: str) -> bool:
    return re.fullmatch(r"(?:\w[\w.-]*/)?\w[\w.-]*", name, re.ASCII) is not None


class _Snapshot(NamedTuple):
    commit: str
    files: list[str]
    fresh: bool
    """Just heard from the hub, so the hub cache's `refs` may still name an older commit."""


class HubFolder:
    """A repository at one commit, or a folder in it.

    Importing huggingface_hub takes longer than the rest of start-up, so files that it has cached
    are found by its documented layout. A commit's list of files is kept too: it says what is absent
    without a request. Only a `revision` that names a branch or tag always asks the hub.
    """

    def __init__(self, repository: str, revision: str | None, inner: str = "") -> None:
        self._repository = repository
        self._revision = revision
        self._prefix = f"{inner}/" if inner else ""
        key = "models--" + repository.replace("/", "--")
        self._cache = _hub_cache() / key
        self._listings = own_cache() / "hub" / key

    def __str__(self) -> str:
        return f"{self._repository}/{self._prefix}".rstrip("/")

    def names(self, subfolder: str = "") -> list[str]:
        prefix = f"{self._prefix}{subfolder}/" if subfolder else self._prefix
        inside = (f.removeprefix(prefix) for f in self._snapshot.files if f.startswith(prefix))
        return [name for name in inside if "/" not in name]

    def find(self, name: str) -> Path | None:
        commit, files, fresh = self._snapshot
        if (name := self._prefix + name) not in files:
            return None
        cached = self._cache / "snapshots" / commit / name
        if not fresh and cached.is_file():
            return cached
        from huggingface_hub import hf_hub_download

        with _hub_errors(f"{self._repository}/{name}"):
            revision = self._revision if fresh else commit
            path = hf_hub_download(
                self._repository, name, revision=revision, cache_dir=self._cache.parent
            )
        return Path(path)

    @cached_property
    def _snapshot(self) -> _Snapshot:
        commit = self._cached_commit()
        listed = None
        with suppress(OSError, ValueError):
            listed = (self._listings / commit).read_text("utf-8").split("\n") if commit else None
        if listed and self._revision in (None, commit):
            return _Snapshot(commit, listed, fresh=False)
        try:
            return self._ask_hub()
        except (DownloadError, NotFoundError):
            folder = self._cache / "snapshots" / commit
            if not commit or not folder.is_dir():
                raise
            cached = [p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()]
            return _Snapshot(commit, listed or cached, fresh=False)

    def _cached_commit(self) -> str:
        commit = self._revision or "main"
        with suppress(OSError, ValueError):
            commit = (self._cache / "refs" / commit).read_text("ascii").strip()
        return commit if re.fullmatch("[0-9a-f]{40}", commit) else ""

    def _ask_hub(self) -> _Snapshot:
        from huggingface_hub import model_info

        with _hub_errors(self._repository):
            info = model_info(self._repository, revision=self._revision, timeout=30)
        if not info.sha or not re.fullmatch("[0-9a-f]{40}", info.sha):
            raise DownloadError(f"{self._repository}: the hub's answer names no commit")
        files = [sibling.rfilename for sibling in info.siblings or ()]
        with suppress(OSError):  # A cache that cannot be written costs only time.
            self._listings.mkdir(parents=True, exist_ok=True)
            write_atomically(self._listings / info.sha, "\n".join(files).encode())
        return _Snapshot(info.sha, files, fresh=True)


def _hub_cache() -> Path:
    home = os.environ.get("HF_HOME") or user_cache() / "huggingface"
    chosen = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE")
    return Path(os.path.expandvars(os.path.expanduser(chosen or f"{home}/hub")))


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub import constants, errors

    missing = f"{name}: no such file or folder"
    try:
        yield
    except errors.GatedRepoError as error:
        why = "the repository is gated. Accept its terms on the hub, then run `hf auth login`"
        raise DownloadError(f"{name}: {why}") from error
    except errors.RevisionNotFoundError as error:
        raise NotFoundError(f"{name}: the hub has no such revision") from error
    except errors.HFValidationError as error:
        raise NotFoundError(missing) from error
    # The base class of connection errors depends on which HTTP client huggingface_hub uses.
    except Exception as error:
        if constants.HF_HUB_OFFLINE:
            raise NotFoundError(
                f"{missing}, nor in the hub cache (HF_HUB_OFFLINE is set)"
            ) from error
        if getattr(getattr(error, "response", None), "status_code", 0) in (401, 403, 404):
            why = "no vocabulary of that name, and no hub repository that you can read"
            raise NotFoundError(f"{missing}, {why}") from error
        raise DownloadError(f"{missing}, and asking the hub failed: {error}") from error
