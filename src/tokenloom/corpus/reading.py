"""A finished corpus as a sequence of documents."""

from __future__ import annotations

import mmap
import operator
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, overload

from tokenloom.corpus.manifest import MANIFEST, Manifest, Shard, read_manifest
from tokenloom.corpus.settings import checked_name
from tokenloom.corpus.shards import INDEX_HEADER, MAX_INT32, bin_header, id_width, index_header
from tokenloom.errors import FormatError, NotFoundError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Each map holds a file descriptor.
_MAPPED_SHARDS = 64

Ids: TypeAlias = "NDArray[np.integer[Any]]"


def open_corpus(folder: str | os.PathLike[str], *, verify: bool = True) -> Corpus:
    """Map a corpus that `write_corpus` finished. Without `verify`, checksums are not read."""
    folder = Path(checked_name("the folder", folder)).absolute()
    try:
        manifest = read_manifest(folder)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"{folder} holds no corpus: it has no {MANIFEST}") from None
    if not manifest.finished:
        raise FormatError(f"{folder} is unfinished: run the same job again to finish it")
    if not _adds_up(manifest):
        raise FormatError(f"{folder / MANIFEST} is damaged: its counts do not add up")
    for name, stored in manifest.files.items():
        path = folder / name
        if not path.is_file():
            raise FormatError(f"{path} is missing: run the same job again to write it")
        if not (stored.is_at(path) if verify else path.stat().st_size == stored.size):
            raise FormatError(f"{path} is damaged: delete it, and run the same job again")
    return Corpus(folder, manifest)


class Corpus(Sequence[Ids]):
    """`corpus[i]` is document i's ids, a read-only view of its file. Pickles without the ids."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self.manifest = folder, manifest
        self._firsts = [0, *accumulate(shard.documents for shard in manifest.shards)]
        self._mapped = lru_cache(_MAPPED_SHARDS)(partial(_MappedShard, folder, manifest))

    def __len__(self) -> int:
        return self._firsts[-1]

    @overload
    def __getitem__(self, index: int) -> Ids: ...
    @overload
    def __getitem__(self, index: slice) -> list[Ids]: ...
    def __getitem__(self, index: int | slice) -> Ids | list[Ids]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"document {index} is not among the corpus's {len(self):,}")
        index = operator.index(index) % len(self)
        number = bisect_right(self._firsts, index) - 1
        return self._mapped(number).document(index - self._firsts[number])

    def __iter__(self) -> Iterator[Ids]:
        for number, shard in enumerate(self.manifest.shards):
            yield from map(self._mapped(number).document, range(shard.documents))

    def __reduce__(self) -> tuple[type[Corpus], tuple[Path, Manifest]]:
        return Corpus, (self.folder, self.manifest)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents, {self.manifest.tokens:,} tokens>"


class _MappedShard:
    def __init__(self, folder: Path, manifest: Manifest, number: int) -> None:
        import numpy as np  # which a job that only writes does without

        shard = manifest.shards[number]
        self.data, index = (_map(folder / name) for name in shard.files)
        self.damaged = f"{folder / shard.name}.idx is damaged"
        if index[: INDEX_HEADER.size] != index_header(manifest.options, shard.documents):
            raise FormatError(f"{self.damaged}: its header is wrong")
        count, start = shard.documents, INDEX_HEADER.size
        self.dtype = np.dtype(manifest.options.dtype)
        self.read: Callable[..., Ids] = np.frombuffer
        self.lengths = np.frombuffer(index, np.int32, count, start)
        self.pointers = np.frombuffer(index, np.int64, count, start + 4 * count)

    def document(self, index: int) -> Ids:
        """The index may be unverified, so a document must end where the next one starts."""
        start, length, size = self.pointers.item(index), self.lengths.item(index), len(self.data)
        end = self.pointers.item(index + 1) if index + 1 < len(self.pointers) else size
        if not 0 <= start <= start + length * self.dtype.itemsize == end <= size:
            raise FormatError(f"{self.damaged}: its document {index} is out of place")
        return self.read(self.data, self.dtype, length, start)


def _map(path: Path) -> mmap.mmap | bytes:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(1) else b""


def _adds_up(manifest: Manifest) -> bool:
    def fits_its_files(shard: Shard) -> bool:
        header = bin_header(manifest.options, min(shard.tokens, MAX_INT32))
        ids_size = shard.tokens * id_width(manifest.options)
        index_size = INDEX_HEADER.size + 20 * shard.documents + 8
        return (shard.bin.size, shard.idx.size) == (len(header) + ids_size, index_size)

    places = [tuple(map(int, shard.name.split("-")[1:])) for shard in manifest.shards]
    return (
        places == sorted(set(places))
        and manifest.documents == sum(shard.documents for shard in manifest.shards)
        and manifest.tokens == sum(shard.tokens for shard in manifest.shards)
        and all(map(fits_its_files, manifest.shards))
    )
