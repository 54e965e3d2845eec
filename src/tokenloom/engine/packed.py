"""The package's data files: lines of `name offset size`, a NUL, then the entries."""

import os
from collections.abc import Mapping
from functools import cache


def pack(entries: Mapping[str, bytes]) -> bytes:
    """Equal entries are stored once."""
    index, body = "", b""
    for name, data in sorted(entries.items()):
        body += b"" if data in body else data
        index += f"\n{name} {body.index(data)} {len(data)}"
    return index.encode() + b"\n\0" + body


def read_entry(file_name: str, name: str) -> bytes | None:
    index, body = _read(file_name)
    start = index.find(b"\n%s " % name.encode(errors="replace"))
    if start < 0:
        return None
    offset, size = map(int, index[start : index.index(b"\n", start + 1)].split()[1:])
    return body[offset : offset + size]


@cache
def _read(file_name: str) -> tuple[bytes, bytes]:
    with open(os.path.join(os.path.dirname(__file__), file_name), "rb") as file:
        index, _, body = file.read().partition(b"\0")
    return index, body
