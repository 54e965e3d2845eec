"""Two sets of four corpora, made from Debian 12 packages. The second is only for confirming."""

import gzip
import html
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.work import made, remembered

KINDS = ("english", "code", "multilingual", "cjk")
DOCUMENT_LENGTH = 4_000
LONGEST_PARAGRAPH = 100_000
MOST_MEGABYTES = 64

# Translated manuals keep many paragraphs in English, which these shares leave out.
LEAST_NON_ASCII = {"multilingual": 0.005, "cjk": 0.3}

# Engines differ in whether they parse these by default, which says nothing about their speed.
SPECIAL_TOKEN = re.compile(r"<(/?s|unk|pad|mask)>|<\|\w+\|>|\[(CLS|SEP|PAD|UNK|MASK)\]")


def translations(package: str, languages: str, files: str) -> dict[str, str]:
    return {f"{package}-{language}": files for language in languages.split()}


# For each corpus: the packages, and a pattern for the files to take from each.
SOURCES = {
    "first": {
        "english": {
            "linux-doc-6.1": r"html/_sources/(?!translations).*\.txt$",
            "python3.11-doc": r"_sources/.*\.txt$",
            "dict-gcide": r"\.dict\.dz$",
        },
        "code": {"golang-1.19-src": r"\.go$", "libboost1.74-dev": r"boost/[a-g].*\.hpp$"},
        "multilingual": translations("libreoffice-help", "ru de el fr es vi tr hi", r"\.html$")
        | {"debian-handbook": r"html/(?!ja|zh|ko|en).*\.html$"},
        "cjk": translations("libreoffice-help", "ja zh-cn zh-tw ko", r"\.html$")
        | {"debian-handbook": r"html/(ja|zh|ko).*\.html$", "fortunes-zh": r"fortunes/[^.]+$"},
    },
    "second": {
        "english": {
            "dict-wn": r"\.dict\.dz$",
            "dict-foldoc": r"\.dict\.dz$",
            "dict-jargon": r"\.dict\.dz$",
            "perl-doc": r"\.pod$",
            "postgresql-doc-15": r"\.html$",
            "git-doc": r"\.txt$",
        },
        "code": {
            "rust-src": r"/(compiler|library)/.*\.rs$",
            "libstdc++-12-dev": r"/include/",
            "python3-sympy": r"\.py$",
        },
        "multilingual": translations("manpages", "de es fr pl ru uk vi", r"/man/.*\.gz$")
        | translations("fortunes", "cs de es ru", r"games/fortunes/.*(?<!\.dat)$")
        | {"installation-guide-amd64": r"amd64/(?!ja|zh|ko|en).*\.html$"},
        "cjk": translations("manpages", "ja zh", r"/man/.*\.gz$")
        | translations("debian-reference", "ja zh-cn zh-tw", r"\.html$")
        | {"installation-guide-amd64": r"amd64/(ja|zh|ko).*\.html$"},
    },
}


def corpus_file(kind: str, corpora: str = "first") -> Path:
    """The corpus as JSON Lines, one {"text": ...} a document. Built on first use."""
    return made(f"corpora/{corpora}/{kind}.jsonl", lambda: build(kind, corpora))


def read_documents(kind: str, corpora: str = "first") -> Iterator[str]:
    with corpus_file(kind, corpora).open("rb") as lines:
        yield from (json.loads(line)["text"] for line in lines)


def documents(kind: str, corpora: str = "first", megabytes: float = MOST_MEGABYTES) -> list[str]:
    """The corpus's first documents, but for the few that spell a special token."""

    def select() -> list[str]:
        plain = (text for text in read_documents(kind, corpora) if not SPECIAL_TOKEN.search(text))
        return list(first_megabytes(plain, megabytes))

    return remembered(f"corpora/{corpora}/{kind}-{megabytes:g}", select)


def first_megabytes(texts: Iterable[str], megabytes: float) -> Iterator[str]:
    room = megabytes * 1e6
    for text in texts:
        if room <= 0:
            return
        room -= len(text.encode())
        yield text


def build(kind: str, corpora: str) -> bytes:
    print(f"building the {corpora} {kind} corpus", file=sys.stderr)
    # No paragraph comes twice: repeats would flatter every cache.
    paragraphs = dict.fromkeys(
        paragraph
        for package, files in SOURCES[corpora][kind].items()
        for text in unpack(package, files)
        for paragraph in text.split("\n\n")
    )
    texts = list(gather(each for each in paragraphs if belongs(each, kind)))
    random.Random(0).shuffle(texts)
    chosen = first_megabytes(texts, MOST_MEGABYTES)
    return "".join(
        json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in chosen
    ).encode()


def belongs(paragraph: str, kind: str) -> bool:
    if not paragraph.strip() or len(paragraph) >= LONGEST_PARAGRAPH:
        return False
    in_ascii = len(paragraph.encode("ascii", "ignore"))
    return 1 - in_ascii / len(paragraph) >= LEAST_NON_ASCII.get(kind, 0)


def gather(paragraphs: Iterable[str]) -> Iterator[str]:
    document = ""
    for paragraph in paragraphs:
        document += f"{paragraph}\n\n"
        if len(document) >= DOCUMENT_LENGTH:
            yield document
            document = ""


def unpack(package: str, files: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        (archive,) = Path(folder).iterdir()
        subprocess.run(["dpkg", "--extract", archive, folder], check=True)
        archive.unlink()
        for path in sorted(Path(folder).rglob("*")):
            if re.search(files, str(path)) and path.is_file() and not path.is_symlink():
                yield plain_text(path)


def plain_text(path: Path) -> str:
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix in {".gz", ".dz"} else data).decode(
        errors="ignore"
    )
    if path.suffix == ".html":
        return from_html(text)
    if "man" in path.parts and path.suffix == ".gz":
        return from_roff(text)
    return text


def from_html(page: str) -> str:
    flowing = re.sub(r"\s+", " ", re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL))
    blocks = re.sub(r"</(div|h\d|li|p|tr)>", "\n\n", flowing)
    text = html.unescape(re.sub(r"<[^>]*>", "", blocks))
    return "\n".join(line.strip(" ") for line in text.split("\n"))


def from_roff(page: str) -> str:
    """Requests end a paragraph; changes of font and other escapes go."""
    prose = re.sub(r"(?m)(^[.'].*\n)+", "\n", page)
    return re.sub(r"\\(f\[\w*\]|f\(..|f.|\(..|[&,/|^%:])|\\(?=[- ])", "", prose)
