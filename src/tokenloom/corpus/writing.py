"""A whole job: check the options, plan the units, run them, and write the manifest."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec

from tokenloom.batch import usable_cores
from tokenloom.corpus.folder import Folder
from tokenloom.corpus.manifest import Format, Input, Manifest, Options
from tokenloom.corpus.plan import Unit, list_inputs, plan_units
from tokenloom.corpus.settings import Name, check_settings, checked_inputs, find_eos, with_template
from tokenloom.corpus.shards import id_type
from tokenloom.corpus.skipped import list_skipped
from tokenloom.corpus.units import Advance, Job, Outcome, run_unit
from tokenloom.errors import WriteError
from tokenloom.formats.loom import fingerprint
from tokenloom.texts.remote import InputFile
from tokenloom.tokenizer import Tokenizer
from tokenloom.training.progress import progress_bar

# One thread reads and writes for a unit, and cannot feed many more than this.
THREADS_PER_UNIT = 4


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
    check_settings(tok, out, format, shard_tokens, field, threads)
    dtype, eos_id = id_type(format, tok.vocab_size), find_eos(tok, eos)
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
    job = Job(with_template(tok, options), options, folder)
    size = sum(file.size for file in files)
    with _naming(folder), folder.claimed(started, restart), progress_bar(progress) as bar:
        bar.start("Encoding", size, in_bytes=True)
        if ray:
            from tokenloom.corpus.cluster import run_on_ray

            address = "auto" if ray is True else ray
            outcomes = run_on_ray(job, units, threads or 1, bar.advance, address)
        else:
            outcomes = _run_here(job, units, threads or usable_cores(), bar.advance)
        return _finish(folder, started, units, outcomes)


def _input_files(
    inputs: Name | Iterable[Name], folder: Folder, options: Options
) -> list[InputFile]:
    left_out: list[str] = []
    files = list_inputs(checked_inputs(inputs), folder.path, options, left_out.append)
    if left_out:
        more = f" and {len(left_out) - 3:,} more" * (len(left_out) > 3)
        message = f"not read: {', '.join(left_out[:3])}{more}. Name such files to include them"
        warnings.warn(message, LeftOutWarning, stacklevel=3)
    return files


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
        skipped=list_skipped(folder, units, outcomes) if skipped_rows else None,
        shards=shards,
    )
    folder.finish(manifest)
    return manifest


@contextmanager
def _naming(folder: Folder) -> Iterator[None]:
    """A failed write names no file, or only a draft."""
    try:
        yield
    except OSError as error:
        if not error.errno:
            raise
        named = WriteError(f"{folder.path}: cannot be written: {error.strerror}")
        named.errno = error.errno
        raise named from None
