""".loom: a whole Definition, compressed and checksummed. docs/formats.md has the layout."""

import struct
import sys
import zlib

from tokenloom import limits
from tokenloom.definition import Definition
from tokenloom.errors import FormatError, LimitError, UnsupportedError
from tokenloom.formats import LOOM_START
from tokenloom.formats.file import File, Options
from tokenloom.formats.loom.content import pack, unpack

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

NAME = ".loom"
OPTIONS = ()
VERSION = 1

# The high bit and the line end show a file that was sent as text.
_MAGIC = LOOM_START + b"\r\n\x1a"
_HEADER = struct.Struct("<8sIII")
_CHECKSUM = struct.Struct("<I")


def recognises(file: File) -> bool:
    return file.head.startswith(LOOM_START)


def read(file: File, options: Options) -> Definition:
    return loads(file.data, file.name)


def dumps(definition: Definition) -> bytes:
    """Equal definitions give equal bytes, under one release of Zstandard."""
    content = pack(definition)
    if len(content) > limits.MAX_FILE_BYTES:
        raise LimitError(f"the tokenizer is larger than {limits.MAX_FILE_BYTES:,} bytes")
    # Higher levels take several times as long, for a file about a fifth smaller.
    frame = zstd.compress(content, 1)
    body = _HEADER.pack(_MAGIC, VERSION, len(content), len(frame)) + frame
    return body + _CHECKSUM.pack(zlib.crc32(body))


def fingerprint(definition: Definition) -> str:
    """The SHA-256 of the content before compression."""
    import hashlib

    return hashlib.sha256(pack(definition)).hexdigest()


def loads(data: bytes, name: str = "the .loom data") -> Definition:
    try:
        return unpack(_open(data))
    except (FormatError, LimitError) as error:
        raise type(error)(f"{name}: {error}") from None


def _open(data: bytes) -> bytes:
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise FormatError("the file is damaged: it does not start as a .loom file does")
    if len(data) < _HEADER.size:
        raise FormatError("the file is truncated")
    _, version, content_size, frame_size = _HEADER.unpack_from(data)
    if version > VERSION:
        raise UnsupportedError(
            f"version {version} is newer than this release reads ({VERSION}). Upgrade tokenloom"
        )
    end = _HEADER.size + frame_size
    if len(data) < end + _CHECKSUM.size:
        raise FormatError("the file is truncated or damaged: it is shorter than its header says")
    view = memoryview(data)
    if view[end:] != _CHECKSUM.pack(zlib.crc32(view[:end])):
        raise FormatError("the file is damaged: its checksum does not match")
    if content_size > limits.MAX_FILE_BYTES:
        raise LimitError(f"larger than the limit of {limits.MAX_FILE_BYTES:,} bytes")
    try:
        content = zstd.ZstdDecompressor().decompress(view[_HEADER.size : end], content_size + 1)
    except zstd.ZstdError as error:
        raise FormatError(f"the file is damaged: {error}") from None
    if len(content) != content_size:
        raise FormatError("the file is damaged: its content is not the size that its header says")
    return content
