"""The text behind the built-in vocabulary: Debian 12 packages, sorted by language."""

import gettext
import html
import os
import re
import subprocess
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from benchmarks.corpora import plain_text
from benchmarks.work import made

_OFFICE = (
    "am ar be bg bn ca cs da de el es et eu fa fi fr gu he hi hr hu id is it ja ka kk km kn ko lt "
    "lv mk ml mr nb ne nl pa-in pl pt pt-br ro ru si sk sl sr sv ta te th tr uk uz vi zh-cn zh-tw"
)
_OFFICE_HELP = "hi ja ko tr vi zh-cn"
_CAMPAIGNS = "data did dm dw ei httt l low nr sof sota sotbe thot trow tsg ttb utbs"
_FORTUNES = "bg cs de es it pl ru"
_COMMON_WORD = 20
_CATALOGS = r"/(?P<language>[^/@]+)/LC_MESSAGES/.*\.mo$"
_SAYINGS = r"games/fortunes/(?!.*off/).*(?<!\.dat)$"

# A package, its language, and the files to take. A group named `language` overrides the language.
Source = tuple[str, str, str]
TRAINING: list[Source] = [
    *((f"libreoffice-l10n-{name}", "", _CATALOGS) for name in _OFFICE.split()),
    *((f"wesnoth-1.16-{part}", "", _CATALOGS) for part in _CAMPAIGNS.split()),
    *((f"fortunes-{name}", name, _SAYINGS) for name in _FORTUNES.split()),
    *((f"libreoffice-help-{name}", name, r"\.html$") for name in _OFFICE_HELP.split()),
    ("gnome-user-docs", "", r"help/(?P<language>[^/@C]+)/.*\.page$"),
    ("debian-handbook", "", r"html/(?P<language>\w+)-\w+/.*\.html$"),
    ("unicode-cldr-core", "", r"common/(annotations|main)/(?P<language>\w\w)\.xml$"),
    ("python3-jieba", "zh", r"jieba/dict\.txt$"),
    ("fortunes-zh", "zh", r"games/fortunes/[^.]+$"),
    ("fortunes", "en", _SAYINGS),
    ("dict-wn", "en", r"\.dict\.dz$"),
    ("python3.11-doc", "en", r"_sources/.*\.txt$"),
    ("libpython3.11-stdlib", "code", r"\.py$"),
    ("libjs-jquery", "code", r"jquery\.js$"),
    ("libstdc++-12-dev", "code", r"/bits/stl_.*\.h$"),
]
HELD_OUT: list[Source] = [
    ("freeciv-data", "", _CATALOGS),
    ("installation-guide-amd64", "", r"amd64/(?P<language>\w+)/.*\.html$"),
]


def paragraphs_by_language(sources: list[Source]) -> dict[str, list[str]]:
    """Distinct paragraphs, in an order that looks random and is always the same."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for source in sources:
        for language, text in _texts(*source):
            paragraphs = (paragraph.strip("\n") for paragraph in text.split("\n\n"))
            found[re.split("[-_]", language)[0]].update(filter(str.strip, paragraphs))
    return {
        language: sorted(_own(language, found), key=lambda text: (zlib.crc32(text.encode()), text))
        for language in sorted(found)
    }


def _own(language: str, found: Mapping[str, set[str]]) -> set[str]:
    """A translation keeps what nobody has translated yet in English."""
    return found[language] if language == "en" else found[language] - found.get("en", set())


def _texts(package: str, language: str, files: str) -> Iterator[tuple[str, str]]:
    archive = made(f"packages/{package}.deb", lambda: _download(package))
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["dpkg", "--extract", archive, folder], check=True)
        for path in Path(folder).rglob("*"):
            match = re.search(files, str(path))
            if match and path.is_file() and not path.is_symlink():
                yield from _read(path, match.groupdict().get("language", language))


def _download(package: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
        return Path(folder, *os.listdir(folder)).read_bytes()


def _read(path: Path, language: str) -> Iterator[tuple[str, str]]:
    if path.suffix == ".mo":
        catalog = {}
        # A few old catalogs have a header that Python cannot read.
        with path.open("rb") as file, suppress(ValueError, IndexError):
            catalog = vars(gettext.GNUTranslations(file))["_catalog"]
        for key, translation in catalog.items():
            if key and isinstance(key, str):
                yield "en", _without_markup(re.split(r"[\x04^]", key)[-1])
                yield language, _without_markup(translation)
    elif path.suffix == ".page":
        for paragraph in re.findall(r"(?s)<p>(.*?)</p>", path.read_text("utf-8")):
            yield language, " ".join(_without_markup(paragraph).split())
    elif path.suffix == ".xml":
        # Everyday words: the names of things, places and times. Patterns have braces or digits.
        for names in re.findall(r">([^<>{\d\[↑\n]{2,})</", path.read_text("utf-8")):
            yield language, html.unescape(names.replace(" | ", ", "))
    elif path.name == "dict.txt":
        for word, count, _ in map(str.split, path.read_text("utf-8").splitlines()):
            if int(count) >= _COMMON_WORD:
                yield language, word
    else:
        text = re.sub(r"\x1b\[[\d;]*m", "", plain_text(path))
        # The dictionary wraps and indents its entries, and lists synonyms in brackets.
        if path.suffix == ".dz":
            text = re.sub(r"\n(?=\S)", "\n\n", re.sub(r"\n +|\[\w+:[^\]]*\]", " ", text))
        yield language, text


def _without_markup(text: str) -> str:
    """Tags, the marks of shortcut keys, and placeholders go."""
    return html.unescape(re.sub(r"<[^>]*>|\([~_]\w\)|[~_]|[$%]\w+\|?", "", text))
