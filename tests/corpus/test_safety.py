"""A job may be stopped at any moment, and touches nothing but its own files."""

import errno
import gzip
import itertools
import os
import random
import shutil
import signal
import sys
import time
from functools import partial

import pytest
from support.corpora import byte_tokenizer, contents, json_lines, texts_in, written

from tokenloom import ArgumentError, FormatError
from tokenloom.corpus import open_corpus, units, write_corpus

FIRST = "shard-00000-00000.bin"

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def job(tok, texts, tmp_path):
    """Two units, the first of several shards, with bad rows in both."""
    data = json_lines(texts[:100]) + b"broken\n" + json_lines(texts[100:200])
    sources = [
        written(tmp_path / "a.jsonl.gz", gzip.compress(data)),
        written(tmp_path / "b.jsonl", b"\n" * 250_000 + data),
    ]
    return partial(write_corpus, tok, sources, shard_tokens=16_000, skip_bad_rows=True, threads=2)


@pytest.fixture
def expected(job, tmp_path):
    job(tmp_path / "undisturbed")
    return contents(tmp_path / "undisturbed")


def start(action, before=int):
    """In a process of its own, which exits with the errno of an OSError."""
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    if process := os.fork():
        return process
    status = 255
    try:
        before()
        action()
        status = 0
    except OSError as error:
        status = error.errno or 255
    finally:
        os._exit(status)


def wait(process):
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])


def from_step(step, out, fault):
    """Call `fault` at each change to the folder, from the given one on."""
    steps = itertools.count()

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        changes = writes or event in ("os.rename", "os.mkdir", "os.remove")
        if changes and str(out) in str(arguments[0]) and next(steps) >= step:
            fault()

    return lambda: sys.addaudithook(hook)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def assert_resumes(job, out, expected):
    if not out.exists() or contents(out) != expected:
        with pytest.raises((FormatError, FileNotFoundError)):
            open_corpus(out)
    job(out)
    assert contents(out) == expected
    assert not list(out.rglob("*.draft"))
    shutil.rmtree(out)


@pytest.mark.parametrize(("fault", "status"), [(die, -9), (no_space, errno.ENOSPC)])
def test_a_fault_at_each_step(job, expected, out, fault, status):
    for step in itertools.count():
        ended = wait(start(partial(job, out), from_step(step, out, fault)))
        assert ended in (0, status)
        assert_resumes(job, out, expected)
        if not ended:
            break
    assert step > 40


def test_kill_9_at_random_moments(job, expected, out):
    chance, killed = random.Random(1), 0
    began = time.monotonic()
    assert wait(start(partial(job, out))) == 0
    duration = time.monotonic() - began
    shutil.rmtree(out)
    while killed < 60:
        for threads in (1, 2, 8):
            process = start(partial(job, out, threads=threads))
            time.sleep(chance.uniform(0, duration))
            os.kill(process, signal.SIGKILL)
            ended = wait(process)
            assert ended in (0, -signal.SIGKILL)
            killed += ended != 0
            duration *= 1.05 if ended else 0.8
        assert_resumes(job, out, expected)


@pytest.mark.parametrize("size", [0, 300, 1000, 9000, 30_000])
def test_writes_that_stop_part_way(job, expected, out, size):
    resource = pytest.importorskip("resource")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    assert wait(start(partial(job, out), limit)) == errno.EFBIG
    assert_resumes(job, out, expected)


def test_finished_shards_are_not_encoded_again(job, expected, out, monkeypatch):
    last = job(out).shards[-1]
    (out / f"{last.name}.idx").unlink()
    encoded, add = [], units.ShardWriter.add
    monkeypatch.setattr(
        units.ShardWriter, "add", lambda *given: (encoded.append(given[3].documents), add(*given))
    )
    job(out)
    assert sum(encoded) == last.documents
    assert contents(out) == expected


def test_two_jobs_cannot_write_one_folder(job, expected, out):
    stopping = from_step(20, out, lambda: signal.raise_signal(signal.SIGSTOP))
    process = start(partial(job, out), stopping)
    os.waitpid(process, os.WUNTRACED)
    try:
        for restart in (False, True):
            with pytest.raises(ArgumentError, match="another job is writing"):
                job(out, restart=restart)
    finally:
        os.kill(process, signal.SIGKILL)
        wait(process)
    assert_resumes(job, out, expected)


@pytest.fixture(params=["finished", "unfinished"])
def earlier(request, tok, source, out):
    """Runs the job of which `out` already holds all, or a part."""
    job = partial(write_corpus, out=out, shard_tokens=20_000, threads=1)
    if request.param == "finished":
        job(tok, source)
    else:
        wait(start(partial(job, tok, source), from_step(25, out, die)))
    assert (out / FIRST).exists()
    return job


@pytest.mark.parametrize(
    "option",
    [
        {"eos": False},
        {"shard_tokens": 9},
        {"format": "llmc"},
        {"field": "x"},
        {"whole_files": True},
    ],
)
def test_changed_options_are_noticed(earlier, tok, source, out, option):
    before = contents(out)
    with pytest.raises(ArgumentError, match=f"another job: {next(iter(option))}"):
        earlier(tok, source, **option)
    assert contents(out) == before


def test_a_changed_vocabulary_is_noticed(earlier, source):
    with pytest.raises(ArgumentError, match="the vocabulary"):
        earlier(byte_tokenizer(template=(1, "A")), source)


def test_changed_inputs_are_noticed(earlier, tok, source, tmp_path, out):
    before, data, times = contents(out), source.read_bytes(), source.stat()
    with pytest.raises(ArgumentError, match=r"more\.txt is new"):
        earlier(tok, [source, written(tmp_path / "more.txt", b"a")])
    for changed in (data + b'{"text":"a"}', data.replace(b"loom", b"room", 1)):
        source.write_bytes(changed)
        if sys.platform != "win32":  # where only mtime tells of an edit
            os.utime(source, ns=(times.st_atime_ns, times.st_mtime_ns))
        with pytest.raises(ArgumentError, match=r"in\.jsonl has changed"):
            earlier(tok, source)
    assert contents(out) == before


def test_an_input_that_was_only_touched_resumes(earlier, tok, source, texts, out):
    source.write_bytes(source.read_bytes())
    earlier(tok, source)
    assert texts_in(out) == texts


def test_an_input_that_grows_under_the_job_is_noticed(tok, source, out):
    def grow():
        with source.open("ab") as file:
            file.write(b"\n")

    def run():
        with pytest.raises(ArgumentError, match="changed while the job ran"):
            write_corpus(tok, source, out, shard_tokens=20_000)

    assert wait(start(run, from_step(10, out, grow))) == 0


def test_restart_deletes_only_what_the_job_wrote(earlier, tok, tmp_path, out):
    written(out / "notes.txt", b"mine")
    earlier(tok, written(tmp_path / "other.txt", b"a"), restart=True)
    assert texts_in(out) == ["a"]
    assert len(contents(out)) == 4
    assert contents(out)["notes.txt"] == b"mine"


def test_a_mended_input_needs_no_restart_if_nothing_was_written(tok, tmp_path, out):
    with pytest.raises(FormatError):
        write_corpus(tok, written(tmp_path / "a.jsonl", b"{"), out)
    write_corpus(tok, written(tmp_path / "a.jsonl", b'{"text":"a"}'), out)
    assert texts_in(out) == ["a"]


@pytest.mark.parametrize("name", ["manifest.json", "skipped.jsonl", FIRST, "shard-00001-00000.idx"])
@pytest.mark.parametrize("when", ["before", "between", "after"])
@pytest.mark.parametrize("restart", [False, True])
def test_foreign_files_are_never_overwritten(job, out, name, when, restart):
    if when != "before":
        wait(start(partial(job, out), from_step(10 if when == "between" else 10**9, out, die)))
    written(out / name, b'{"mine": 1}')
    with pytest.raises((ArgumentError, FormatError), match=name):
        job(out, restart=restart)
    assert (out / name).read_bytes() == b'{"mine": 1}'


def test_a_copy_without_the_records_is_repaired(job, expected, out):
    job(out)
    shutil.rmtree(out / ".tokenloom")
    (out / FIRST).unlink()
    job(out)
    assert contents(out) == expected
