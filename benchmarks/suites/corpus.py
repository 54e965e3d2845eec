"""A corpus job, from a JSON Lines file to shards on disk, with start-up included.

No document of the gigabyte comes twice. It is both sets of the four corpora (0.3 GB), filled up
with the C files of Linux 6.1, and shuffled. Ten gigabytes, for memory only, are ten copies of it.
"""

import json
import os
import random
import shutil
import struct
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

from benchmarks import corpora
from benchmarks.suite import OURS, Result, Suite, Trial, checksums, memory_megabytes, touch_memory
from benchmarks.vocabularies import vocabulary_file
from benchmarks.work import WORK, made

END_IDS = {"gpt2": 50256, "o200k": 199999, "llama2": 2}
# The recipe takes many minutes on the whole, so it runs on the first part.
RECIPE_MEGABYTES = 30
CHECKED_DOCUMENTS = 500
LINUX = "linux-source-6.1"


def linux_sources() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["apt-get", "-qq", "download", LINUX], cwd=folder, check=True)
        subprocess.run(["dpkg", "--extract", next(Path(folder).iterdir()), folder], check=True)
        with tarfile.open(Path(folder, "usr/src", f"{LINUX}.tar.xz"), "r:xz") as archive:
            for member in archive:
                # Headers of register addresses, each a great many lines, are left out.
                if member.isfile() and member.name.endswith((".c", ".h")) and member.size < 200_000:
                    yield archive.extractfile(member).read().decode(errors="ignore")


def gigabyte() -> bytes:
    sets = (
        corpora.read_documents(kind, name) for name in corpora.SOURCES for kind in corpora.KINDS
    )
    texts = dict.fromkeys(chain(*sets, linux_sources()))
    plain = (text for text in texts if not corpora.SPECIAL_TOKEN.search(text))
    rows = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in plain)
    chosen = list(corpora.first_megabytes(rows, 1000))
    random.Random(0).shuffle(chosen)
    return b"".join(map(str.encode, chosen))


def input_file(megabytes: float) -> Path:
    whole = made("corpora/gigabyte.jsonl", gigabyte)
    if megabytes >= 1000:
        return whole

    def first_part() -> bytes:
        with whole.open("rb") as file:
            return b"".join(file.readlines(int(megabytes * 1e6)))

    return made(f"corpora/gigabyte-{megabytes:g}.jsonl", first_part)


def write_megatron(batches: Iterable[tuple], end_id: int, out: Path) -> None:
    """A script's last step, given flat ids and their rows' lengths. No checksums, no resuming."""
    import numpy as np

    dtype, code = (np.uint16, 8) if end_id < 65_500 else (np.int32, 4)
    all_lengths = []
    with (out / "shard.bin").open("wb") as file:
        for ids, lengths in batches:
            ids, ends = np.asarray(ids), np.cumsum(lengths)
            # A few documents at a time stay in the processor's cache.
            for first in range(0, len(ends), 64):
                start, own = ends[first - 1] if first else 0, ends[first : first + 64]
                file.write(np.insert(ids[start : own[-1]].astype(dtype), own - start, end_id))
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)  # as tokenloom does
            all_lengths.append(np.asarray(lengths, np.int64) + 1)
    lengths = np.concatenate(all_lengths)
    header = struct.pack("<9sQBQQ", b"MMIDIDX", 1, code, len(lengths), len(lengths) + 1)
    pointers = (np.cumsum(lengths) - lengths) * np.dtype(dtype).itemsize
    parts = header, lengths.astype(np.int32), pointers, np.arange(len(lengths) + 1)
    (out / "shard.idx").write_bytes(b"".join(map(bytes, parts)))


def first_documents(out: Path) -> Iterator:
    import numpy as np

    index = min(out.glob("*.idx"))
    _, _, code, count = struct.unpack_from("<9sQBQ", data := index.read_bytes())
    ends = np.cumsum(np.frombuffer(data, np.int32, min(count, CHECKED_DOCUMENTS), 34))
    ids = np.fromfile(index.with_suffix(".bin"), np.uint16 if code == 8 else np.int32, ends[-1])
    return np.split(ids, ends[:-1])


def read_batches(source: Path) -> Iterator[list[str]]:
    import msgspec

    decode = msgspec.json.Decoder(msgspec.defstruct("Row", [("text", str)])).decode
    with source.open("rb", 1 << 20) as file:
        while lines := file.readlines(16 << 20):
            yield [decode(line).text for line in lines]


def ahead(items: Iterator) -> Iterator:
    """Reading, encoding and writing overlap, which makes the script a quarter faster."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def with_tokenloom(trial: Trial, source: Path, out: Path) -> None:
    from tokenloom import load
    from tokenloom.corpus import write_corpus

    write_corpus(load(trial.file()), source, out, threads=trial.threads)


def with_gigatoken(trial: Trial, source: Path, out: Path) -> None:
    import awkward
    from gigatoken import JsonlFileSource

    tokenizer = replace(trial, engine="gigatoken").load().tokenizer
    if trial.engine == "gigatoken-batch":
        batches = ahead(map(tokenizer.encode_batch, ahead(read_batches(source))))
    else:
        batches = [tokenizer.encode_files(JsonlFileSource([source]))]
    flat = ((awkward.flatten(rows), awkward.to_numpy(awkward.num(rows))) for rows in batches)
    write_megatron(flat, END_IDS[trial.row], out)


def with_recipe(trial: Trial, source: Path, out: Path) -> None:
    import datasets
    import numpy as np
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(vocabulary_file(trial.row, "json")))
    rows = datasets.Dataset.from_json(str(source), cache_dir=str(out / "cache")).map(
        lambda batch: tokenizer(
            batch["text"], add_special_tokens=False, return_attention_mask=False
        ),
        batched=True,
        num_proc=trial.threads,
        remove_columns="text",
    )
    lists = (batch["input_ids"].combine_chunks() for batch in rows.with_format("arrow").iter(1000))
    flat = ((each.flatten(), np.diff(each.offsets)) for each in lists)
    write_megatron(flat, END_IDS[trial.row], out)


class Corpus(Suite):
    name = "corpus"
    title = "A gigabyte of JSON Lines to Megatron shards, on two cores"
    rows = tuple(END_IDS)
    columns = ("file to shards",)
    threads = 2
    megabytes = 1000
    most_trials = 3

    def peers(self, row: str) -> list[str]:
        """The fastest peer on English and code: by its file reader, and fed in batches."""
        return ["gigatoken-files", "gigatoken-batch"]

    def prepare(self, trial: Trial) -> None:
        self.source(trial)

    def source(self, trial: Trial) -> Path:
        return input_file(trial.megabytes)

    def run(self, trial: Trial, out: Path) -> None:
        (with_tokenloom if trial.engine == OURS else with_gigatoken)(trial, self.source(trial), out)

    def measure(self, trial: Trial) -> Result:
        touch_memory()
        with tempfile.TemporaryDirectory(dir=WORK) as out:
            with self.stopwatch(self.source(trial).stat().st_size / 1e6) as result:
                self.run(trial, Path(out))
            result.checksums = checksums(first_documents(Path(out)))
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        texts = next(read_batches(self.source(trial)))[:CHECKED_DOCUMENTS]
        return checksums([*ids, END_IDS[trial.row]] for ids in trial.load().encode_each(texts))


class Recipe(Corpus):
    name = "corpus-recipe"
    title = f"The same against datasets.map, which runs on the first {RECIPE_MEGABYTES} MB"
    target = 20
    most_trials = 1

    def peers(self, row: str) -> list[str]:
        return ["datasets.map"]

    def source(self, trial: Trial) -> Path:
        return input_file(trial.megabytes if trial.engine == OURS else RECIPE_MEGABYTES)

    def run(self, trial: Trial, out: Path) -> None:
        (with_tokenloom if trial.engine == OURS else with_recipe)(trial, self.source(trial), out)

    def measure(self, trial: Trial) -> Result:
        if trial.engine != OURS:
            # On a part, the seconds that these imports take would count many times over.
            import datasets  # noqa: F401
            from transformers import PreTrainedTokenizerFast  # noqa: F401
        return super().measure(trial)


class Memory(Suite):
    name = "corpus-memory"
    title = "Peak memory of a corpus job's process, on two cores"
    unit = "MB"
    target = 1
    rows = tuple(END_IDS)
    columns = ("1 GB", "10 GB")
    threads = 2
    most_trials = 1

    def peers(self, row: str) -> list[str]:
        return ["the limit"]

    def prepare(self, trial: Trial) -> None:
        input_file(1000)

    def measure(self, trial: Trial) -> Result:
        if trial.engine != OURS:
            return Result(1, seconds=500)
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            with (source := Path(folder, "input.jsonl")).open("wb") as copies:
                for _ in range(int(trial.column.split()[0])):
                    with input_file(1000).open("rb") as file:
                        shutil.copyfileobj(file, copies)
            with_tokenloom(trial, source, Path(folder, "out"))
        peak = memory_megabytes("VmHWM")
        return Result(1, seconds=peak, peak_megabytes=peak)

    def figure(self, rate: float) -> float:
        return 1 / rate
