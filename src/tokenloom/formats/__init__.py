"""Vocabulary files. One module a format, told from the content and imported when first needed."""

from importlib import import_module
from typing import Protocol, cast

from tokenloom.definition import Definition
from tokenloom.errors import ArgumentError, NotFoundError
from tokenloom.formats.file import File, Folder, Options

__all__ = ["LOOM_START", "File", "Folder", "Options", "Reader", "choose_file", "identify", "read"]


class Reader(Protocol):
    """What a format's module provides."""

    NAME: str
    """The format, as a message calls it."""
    OPTIONS: tuple[str, ...]
    """The fields of `Options` that it takes. The others are refused before `read`."""

    def recognises(self, file: File) -> bool:
        """Whether the file is meant to be of this format, even if it is damaged further on."""

    def read(self, file: File, options: Options) -> Definition: ...


LOOM_START = b"\x89LOOM"
_JSON = (b"{",)
_ANYTHING = (b"",)

# In the order they are asked. A module is imported only if the file starts in one of its ways.
_READERS = {
    "loom": (LOOM_START,),
    "gguf": (b"GGUF",),
    "kitoken": (b"kitoken",),
    "sentencepiece": (b"\n",),
    "tokenizer_json": _JSON,
    "tekken": _JSON,
    "tiktoken": _ANYTHING,
    "clip": _ANYTHING,
    "vocab_json": (*_JSON, b"#version"),
    "bpemb": _ANYTHING,
    "vocab_txt": _ANYTHING,
}

# What a folder's vocabulary is called, best first. Failing these, any one file with such a suffix.
_USUAL_NAMES = (
    "tokenizer.json",
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
    "tekken.json",
    "tiktoken.model",
    "vocab.json",
    "vocab.txt",
)
_USUAL_SUFFIXES = (".loom", ".model", ".tiktoken", ".kit", ".gguf", ".vocab", "encoder.json")


def identify(file: File) -> Reader:
    """The module that reads `file`. Raises, saying what the file is, if there is none."""
    if not file.head.strip():
        raise file.malformed("", "the file is empty")
    file.refuse_if_foreign()
    for name, starts in _READERS.items():
        if file.head.startswith(starts) or file.head.lstrip().startswith(starts):
            reader = cast(Reader, import_module(f"{__name__}.{name}"))
            if reader.recognises(file):
                return reader
    raise file.malformed(
        "", f"not a vocabulary in any format that tokenloom reads. It starts {file.head[:24]!r}"
    )


def read(file: File, options: Options) -> Definition:
    reader = identify(file)
    for option, value in vars(options).items():
        if value is not None and option not in reader.OPTIONS:
            raise ArgumentError(f"{file.name}: `{option}` does not apply to {reader.NAME} files")
    return reader.read(file, options)


def choose_file(folder: Folder) -> File:
    """The file that holds a folder's vocabulary."""
    for name in _USUAL_NAMES:
        if file := File.within(folder, name):
            return file
    names = folder.names()
    for suffix in _USUAL_SUFFIXES:
        found = sorted(name for name in names if name.lower().endswith(suffix))
        if len(found) > 1:
            raise ArgumentError(f"{folder} holds {', '.join(found)}. Name the one to load")
        if found and (file := File.within(folder, found[0])):
            return file
    raise NotFoundError(f"{folder} holds no tokenizer.json, .model or other vocabulary file")
