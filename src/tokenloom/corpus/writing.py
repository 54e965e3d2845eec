"""A whole job: check the options, plan the units, run them, and write the manifest."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

import msgspec

from tokenloom.batch import usable_cores
from tokenloom.corpus.folder import Folder
from tokenloom.corpus.manifest import SKIPPED, Format, Input, Manifest, Options, Stored
from tokenloom.corpus.plan import Unit, list_inputs, plan_units
from tokenloom.corpus.shards import MAX_INT32, id_type
from tokenloom.corpus.units import Advance, Job, Outcome, run_unit, skipped_name
from tokenloom.definition import Slot
from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.formats.loom import fingerprint
from tokenloom.texts import BadRow
from tokenloom.texts.remote import InputFile
from tokenloom.tokenizer import Tokenizer

# One thread reads and writes for a unit, and cannot feed many more than this.
THREADS_PER_UNIT = 4
MAX_SHARD_TOKENS = 1 << 60

Name = str | os.PathLike[str]


class LeftOutWarning(UserWarning):
    """An input folder holds files whose names do not say that they are text."""


def write_corpus(
    tok: Tokenizer,
    inputs: Name | Iterable[Name],
    out: Name,
    *,
    format: Format = "megatron",
    shard_tokens: int = 100_000_000,
    field: str | None = None,
    whole_files: bool = False,
    eos: bool | int | str = True,
    add_special_tokens: bool = False,
    skip_bad_rows: bool = False,
    restart: bool = False,
    threads: int | None = None,
    ray: bool | str = False,
    progress: bool | None = None,
) -> Manifest:
    """Encode files, folders, globs or URLs into shards in the folder `out`.

    After any interruption, the same call goes on and ends with the same bytes. `eos` may be a
    token or its id, and `ray` a cluster's address. Progress shows on a terminal by default.
    """
    _check(tok, out, format, shard_tokens, threads)
    dtype, eos_id = id_type(format, tok.vocab_size), _eos_id(tok, eos)
    flags = bool(add_special_tokens), bool(skip_bad_rows)
    options = Options(format, dtype, shard_tokens, field, bool(whole_files), eos_id, *flags)
    folder = Folder(Path(out))
    files = _input_files(inputs, folder, options)
    units = plan_units(files, options)
    started = Manifest(
        tokenizer=fingerprint(tok.definition),
        vocab_size=tok.vocab_size,
        options=options,
        inputs=[Input(file.name, file.size) for file in files],
    )
    job = Job(_with_template(tok, options), options, folder)
    size = sum(file.size for file in files)
    with _naming(folder), folder.claimed(started, restart), _progress(size, progress) as advance:
        if ray:
            from tokenloom.corpus.cluster import run_on_ray

            address = "auto" if ray is True else ray
            outcomes = run_on_ray(job, units, threads or 1, advance, address)
        else:
            outcomes = _run_here(job, units, threads or usable_cores(), advance)
        return _finish(folder, started, units, outcomes)


def _check(tok: Tokenizer, out: Name, format: str, shard_tokens: int, threads: int | None) -> None:
    if not isinstance(tok, Tokenizer):
        raise ArgumentTypeError(f"expected a Tokenizer, not {type(tok).__name__}")
    if not os.fspath(out):
        raise ArgumentError("the output folder's name is empty")
    if "://" in os.fspath(out):
        raise ArgumentError(
            "the output must be a folder, not a URL: mount the store, or copy later"
        )
    if format not in get_args(Format):
        raise ArgumentError(f"the format is one of {', '.join(get_args(Format))}, not {format!r}")
    most = MAX_INT32 if format == "llmc" else MAX_SHARD_TOKENS
    if type(shard_tokens) is not int or not 1 <= shard_tokens <= most:
        raise ArgumentError(f"a shard holds 1 to {most:,} tokens, not {shard_tokens!r}")
    if threads is not None and threads < 1:
        raise ArgumentError(f"threads must be 1 or more, not {threads}")


def _input_files(
    inputs: Name | Iterable[Name], folder: Folder, options: Options
) -> list[InputFile]:
    names = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    left_out: list[str] = []
    files = list_inputs([os.fspath(name) for name in names], folder.path, options, left_out.append)
    if left_out:
        more = f" and {len(left_out) - 3:,} more" * (len(left_out) > 3)
        message = f"not read: {', '.join(left_out[:3])}{more}. Name such files to include them"
        warnings.warn(message, LeftOutWarning, stacklevel=3)
    return files


def _eos_id(tok: Tokenizer, eos: bool | int | str) -> int | None:
    if eos is False:
        return None
    if eos is True:
        usual = map(tok.special_tokens.get, ("<|endoftext|>", "<|end_of_text|>", "</s>", "[SEP]"))
        for known in (tok.roles.get("eos"), tok.roles.get("sep"), *usual):
            if known is not None:
                return known
        raise ArgumentError("the vocabulary has no end-of-text token: give --eos-token or --no-eos")
    found = tok.token_to_id(eos) if isinstance(eos, str) else eos
    if found is None or found not in range(tok.vocab_size):
        raise ArgumentError(f"the end-of-text token {eos!r} is not in the vocabulary")
    return int(found)


def _with_template(tok: Tokenizer, options: Options) -> Tokenizer:
    """The engine adds the end-of-text id as it goes, which saves a pass over all the ids."""
    template = tok.definition.template
    slots = template.single if options.add_special_tokens else (Slot("A"),)
    if options.eos_id is not None and slots[-1].content != options.eos_id:
        slots = (*slots, Slot(options.eos_id))
    return Tokenizer(replace(tok.definition, template=replace(template, single=slots)))


def _run_here(job: Job, units: list[Unit], threads: int, advance: Advance) -> list[Outcome]:
    at_once = min(-(-threads // THREADS_PER_UNIT), len(units))
    if at_once == 1:
        return [run_unit(job, unit, threads, advance) for unit in units]
    stopped = threading.Event()

    def advance_or_stop(size: int) -> None:
        if stopped.is_set():
            raise CancelledError
        advance(size)

    def run(unit: Unit) -> Outcome:
        return run_unit(job, unit, threads // at_once, advance_or_stop)

    with ThreadPoolExecutor(at_once) as pool:
        try:
            return list(pool.map(run, units))
        finally:
            stopped.set()


def _finish(
    folder: Folder, started: Manifest, units: list[Unit], outcomes: list[Outcome]
) -> Manifest:
    shards = [shard for outcome in outcomes for shard in outcome.shards]
    skipped_rows = sum(outcome.skipped_rows for outcome in outcomes)
    manifest = msgspec.structs.replace(
        started,
        finished=True,
        documents=sum(shard.documents for shard in shards),
        tokens=sum(shard.tokens for shard in shards),
        skipped_rows=skipped_rows,
        skipped=_list_skipped(folder, units, outcomes) if skipped_rows else None,
        shards=shards,
    )
    folder.finish(manifest)
    return manifest


def _list_skipped(folder: Folder, units: list[Unit], outcomes: list[Outcome]) -> Stored:
    """Join the units' lists, counting each line from its file's start."""
    draft, lines_before = folder.draft(), 0
    with draft.open("wb") as joined:
        for unit, outcome in zip(units, outcomes, strict=True):
            if outcome.skipped_rows:
                with (folder.work / skipped_name(unit)).open("rb") as listed:
                    for row in map(msgspec.json.Decoder(BadRow).decode, listed):
                        line = row.line + lines_before * (row.file == unit.segments[0].file.name)
                        joined.write(msgspec.json.encode(row._asdict() | {"line": line}) + b"\n")
            lines_before = outcome.lines + (lines_before if unit.segments[-1].start else 0)
            lines_before *= unit.segments[-1].end < unit.segments[-1].file.size
    stored = Stored.of(draft)
    folder.record("skipped", stored)
    folder.publish(draft, SKIPPED, stored)
    return stored


@contextmanager
def _naming(folder: Folder) -> Iterator[None]:
    """A failed write names no file, or only a draft."""
    try:
        yield
    except OSError as error:
        if error.errno:
            error.filename, error.filename2 = str(folder.path), None
        raise


@contextmanager
def _progress(size: int, shown: bool | None) -> Iterator[Callable[[int], object]]:
    if not (sys.stderr and sys.stderr.isatty() if shown is None else shown):
        yield id
        return
    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True)) as bar:
        task = bar.add_task("", total=size)
        yield lambda step: bar.advance(task, step)
