"""Load a large vocabulary and encode one word, imports aside. Peers get their own formats too."""

import base64
import importlib
import pkgutil
import random
import tempfile
from pathlib import Path

from benchmarks.engines import ENGINES
from benchmarks.suite import OURS, Result, Suite, Trial
from benchmarks.vocabularies import read_ranks, vocabulary_file
from benchmarks.work import made


def million_ranks() -> bytes:
    """o200k, and then random pairs of its tokens."""
    ranks = read_ranks(vocabulary_file("o200k"))
    common, chooser = list(ranks)[:20_000], random.Random(0)
    while len(ranks) < 1_000_000:
        ranks.setdefault(b"".join(chooser.choices(common, k=2)), len(ranks))
    return b"".join(b"%s %d\n" % (base64.b64encode(token), i) for token, i in ranks.items())


def published(row: str, file_format: str = "") -> Path:
    if row == "million":
        return made("vocabularies/million.tiktoken", million_ranks)
    return vocabulary_file(row, file_format)


def as_loom(row: str) -> bytes:
    from tokenloom.formats import loom
    from tokenloom.loading import load_definition

    return loom.dumps(
        load_definition(published(row), pattern="o200k" if row == "million" else None)
    )


def as_kit(row: str) -> bytes:
    from kitoken import Kitoken

    return bytes(Kitoken.from_file(str(published(row))).to_bytes())


def as_tkz(row: str) -> bytes:
    import tokie

    with tempfile.TemporaryDirectory() as folder:
        tokie.Tokenizer.from_json(str(published(row, "json"))).save(f"{folder}/saved.tkz")
        return Path(folder, "saved.tkz").read_bytes()


def file_of(trial: Trial) -> Path:
    file_format = "loom" if trial.engine == OURS else trial.engine.partition(":")[2]
    if convert := {"loom": as_loom, "kit": as_kit, "tkz": as_tkz}.get(file_format):
        return made(f"vocabularies/{trial.row}.{file_format}", lambda: convert(trial.row))
    return published(trial.row, file_format)


def import_whole(library: str) -> None:
    importlib.import_module(library.partition("-")[0])
    for name in ("engine", "kernels", "formats.loom") if library == OURS else ():
        package = importlib.import_module(f"{OURS}.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


class Loom(Suite):
    name = "loom"
    title = "Load from .loom and first encode, imports aside"
    unit = "ms"
    rows = ("o200k", "xlm-r", "million")
    columns = ("load",)
    screening_megabytes = 0

    def peers(self, row: str) -> list[str]:
        if row == "million":
            return ["kitoken:tiktoken", "kitoken:kit"]
        return [*super().peers(row), "kitoken:kit", "tokie:tkz"]

    def prepare(self, trial: Trial) -> None:
        file_of(trial)

    def measure(self, trial: Trial) -> Result:
        library, path = trial.engine.partition(":")[0], str(file_of(trial))
        import_whole(library)
        with self.stopwatch(1) as result:
            if path.endswith(".tkz"):
                importlib.import_module(library).Tokenizer.from_file(path).encode("hello")
            else:
                list(ENGINES[library](path, 1).encode_each(["hello"]))
        return result

    def figure(self, rate: float) -> float:
        return 1e3 / rate
