"""The bytes of a shard: ids in a .bin file, and where each document lies in a .idx file.

Every format gets Megatron's index, since nanoGPT and llm.c have none of their own.
"""

import os
import struct
from array import array
from pathlib import Path
from typing import Literal

from xxhash import xxh3_128

from tokenloom.corpus.manifest import Format, Options, Shard, Span, Stored
from tokenloom.errors import LimitError
from tokenloom.kernels.texts.index import lengths_between, running_sums

INDEX_HEADER = struct.Struct("<9sQBQQ")
MAX_INT32 = (1 << 31) - 1
_INDEX_STEP = 1 << 18
_RELEASE_BYTES = 8 << 20


def id_type(format: Format, vocab_size: int) -> Literal["uint16", "int32", "uint32"]:
    # Megatron draws its line at 65,500, and merges only sets of one type.
    if format == "megatron":
        return "uint16" if vocab_size < 65_500 else "int32"
    return "uint16" if vocab_size <= 1 << 16 else "uint32"


def id_width(options: Options) -> int:
    return 2 if options.dtype == "uint16" else 4


def bin_header(options: Options, tokens: int) -> bytes:
    if options.format != "llmc":
        return b""
    magic, version = (20240520, 1) if options.dtype == "uint16" else (20240801, 7)
    return struct.pack("<3i", magic, version, tokens).ljust(1024, b"\0")


def index_header(options: Options, documents: int) -> bytes:
    # Megatron has no uint32, but ids have the same bytes in int32.
    type_code = 8 if options.dtype == "uint16" else 4
    return INDEX_HEADER.pack(b"MMIDIDX", 1, type_code, documents, documents + 1)


class ShardWriter:
    """Writes one shard to two draft files. Its memory does not grow with the shard."""

    def __init__(self, options: Options, drafts: tuple[Path, Path]) -> None:
        self.options, self.drafts, self._width = options, drafts, id_width(options)
        self.documents = self.tokens = self._released = 0
        self.inputs: list[Span] = []
        self._checksum = xxh3_128()
        self._bin, self._index = (draft.open("w+b") for draft in drafts)
        self._header_size = self._bin.write(bin_header(options, 0))
        self._index.write(index_header(options, 0))

    def add(self, ids: memoryview, starts: memoryview, span: Span) -> None:
        """The documents that lie between `starts`, a stretch of those of a batch with `ids`."""
        try:
            self._index.write(lengths_between(starts))
        except OverflowError:
            message = f"{span.file}: a document has more tokens than an index can count"
            raise LimitError(message) from None
        ids = ids[starts[0] : starts[-1]]
        if ids.itemsize != self._width:
            ids = memoryview(array("H" if self._width == 2 else "I", ids))
        self._bin.write(ids)
        self._checksum.update(ids)
        self.documents += span.documents
        self.tokens += len(ids)
        self._release_pages()
        if self.inputs and self.inputs[-1].file == span.file and span.skip:
            self.inputs[-1].documents += span.documents
        else:
            self.inputs.append(span)

    def finish(self, name: str) -> Shard:
        self._write_pointers()
        for first in range(0, self.documents + 1, _INDEX_STEP):
            ones = b"\1\0\0\0" * min(_INDEX_STEP - 1, self.documents - first)
            self._index.write(running_sums(ones, first, 1))
        headers = bin_header(self.options, self.tokens), index_header(self.options, self.documents)
        for file, header in zip((self._bin, self._index), headers, strict=True):
            file.seek(0)
            file.write(header)
        self.close()
        # A header is written last but comes first, so a file that has one is read again.
        ids = Stored(self.tokens * self._width, self._checksum.hexdigest())
        ids = Stored.of(self.drafts[0]) if self._header_size else ids
        return Shard(name, self.documents, self.tokens, ids, Stored.of(self.drafts[1]), self.inputs)

    def close(self) -> None:
        try:
            self._bin.close()
        finally:
            self._index.close()

    def _release_pages(self) -> None:
        """Send ids on to the disk, so that the system reuses their memory for the next ones.

        Writing to fresh pages takes three times as long on a virtual machine.
        """
        size = self.tokens * self._width
        if size - self._released >= _RELEASE_BYTES and hasattr(os, "posix_fadvise"):
            os.posix_fadvise(self._bin.fileno(), 0, size, os.POSIX_FADV_DONTNEED)
            self._released = size

    def _write_pointers(self) -> None:
        offset = self._header_size
        for first in range(0, self.documents, _INDEX_STEP):
            self._index.seek(INDEX_HEADER.size + 4 * first)
            lengths = self._index.read(4 * min(_INDEX_STEP, self.documents - first))
            places = running_sums(lengths, offset, self._width)
            self._index.seek(0, os.SEEK_END)
            self._index.write(places[:-1])
            offset = places[-1]
