"""What all commands share: help, options, errors, pipes and Ctrl-C."""

import base64
import errno
import os
import signal
import subprocess
import sys
from functools import partial
from subprocess import PIPE
from unittest import mock

import pytest
from support.commands import run, sends_ctrl_c

import tokenloom
from tokenloom.cli import COMMANDS, main


def start(*arguments, **streams):
    command = [sys.executable, "-m", "tokenloom", *arguments]
    return subprocess.Popen(command, **{"stdin": PIPE, "stdout": PIPE, "stderr": PIPE} | streams)


def test_version_and_help():
    assert run("--version") == (0, f"tokenloom {tokenloom.__version__}\n", "")
    assert all(name in run().out for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(name):
    done = run(name, "--help")
    assert done.status == 0 and f"tokenloom {name}" in done.out
    assert done.out.isascii()  # or some locales could not print it


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["encod"], 2, "'encode'"),
        (["encode"], 2, "VOCAB"),
        (["encode", "{vocab}", "--threads", "0"], 2, "--threads"),
        (["encode", "{vocab}", "--\x1b[2J"], 2, "[2J"),
        (["encode", "{folder}/none.json"], 1, "none.json"),
        (
            ["encode", "{vocab}", "{vocab}", "{folder}/\x1b[2J\n.txt"],
            1,
            "<U+001B>[2J .txt: ",
        ),
        (["encode", "{vocab}", "Hello, world."], 1, "use --text"),
        (["chunk", "{vocab}", "-t", "a", "--max-tokens", "0"], 1, "--no-add-special-tokens"),
        (["chunk", "{vocab}", "-t", "a", "--overlap", "512"], 1, "so --overlap must"),
        (["train", "--vocab-size", "0", "-o", "{folder}/a.json"], 1, ": --vocab-size must"),
        (["encode", "{vocab}", "{folder}"], 1, "directory"),
        (["encode", "{vocab}", "{folder}/cut.gz"], 1, "cut.gz: cannot be read"),
        (["encode", "{vocab}", "{folder}/empty.gz"], 1, "empty.gz: the file is not the archive"),
        (["corpus", "{vocab}", "-", "-o", "{folder}"], 1, "standard input cannot"),
        (["encode", "{vocab}", "{vocab}", "--text", "a"], 1, "not both"),
        (["encode", "{vocab}", "--text", "\udcff"], 1, "not UTF-8"),
        (["encode", "{vocab}", "--special-token", "<s>"], 1, "TOKEN=ID"),
    ],
)
def test_an_error_is_one_harmless_line(vocab, tmp_path, arguments, status, cause):
    (tmp_path / "cut.gz").write_bytes(b"\x1f\x8b\x08")
    (tmp_path / "empty.gz").touch()
    done = run(*(argument.format(vocab=vocab, folder=tmp_path) for argument in arguments))
    assert (done.status, done.out) == (status, "")
    assert cause in done.err and done.err[:-1].isprintable()


def test_wildcards_are_expanded_for_windows(vocab, tmp_path, monkeypatch):
    for name, text in {"b.txt": "b", "a.txt": "a", "[a].txt": "c"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr("tokenloom.cli.reading.sys", mock.Mock(platform="win32", stdout=None))
    done = run("encode", vocab, tmp_path / "?.txt", tmp_path / "[a].txt")
    assert done.out == "97 260\n98 260\n99 260\n"
    assert "*.md: " in run("encode", vocab, tmp_path / "*.md").err


def test_loading_options(tmp_path):
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(bytes([i])), i) for i in range(256))
    (path := tmp_path / "own.tiktoken").write_bytes(ranks)
    options = ["--pattern", "[a-z]", "--special-token", "<a=b>=300", "--parse-special-tokens"]
    assert run("encode", path, *options, "--text", "a b<a=b>").out == "97 98 300\n"


@sends_ctrl_c
def test_lines_are_answered_as_they_come_until_ctrl_c(vocab):
    with start("encode", vocab) as process:
        process.stdin.write(b"a\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"97 260\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_a_closed_pipe_is_quiet(vocab):
    with start("encode", vocab) as process:
        process.stdout.close()
        process.stdin.write(b"a\n")
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")


def test_a_closed_pipe_is_quiet_as_windows_reports_it(vocab, monkeypatch, capsys):
    out = mock.Mock(**{"buffer.write.side_effect": OSError(errno.EINVAL, "Invalid argument")})
    monkeypatch.setattr("tokenloom.cli.output.sys", mock.Mock(platform="win32", stdout=out))
    with pytest.raises(SystemExit, match="141"):
        main(["encode", str(vocab), "-t", "a"])
    assert capsys.readouterr().err == ""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line(vocab):
    with open("/dev/full", "wb") as full, start("encode", vocab, "-t", "a", stdout=full) as process:
        assert process.wait() == 1
        assert process.stderr.read() == b"tokenloom: standard output: No space left on device\n"


def test_output_that_does_not_fit_is_an_error_even_unbuffered(vocab, tmp_path):
    resource = pytest.importorskip("resource")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (100, 100))
    environment = os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with open(tmp_path / "ids", "wb") as out:
        arguments = "encode", vocab, "-t", "a" * 99
        with start(*arguments, stdout=out, preexec_fn=limit, env=environment) as process:
            assert process.wait() == 1 and b"too large" in process.stderr.read()


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_closed_stream_is_one_line(vocab, tmp_path, monkeypatch, capsys, stream):
    monkeypatch.setattr(sys, stream, None)
    with pytest.raises(SystemExit, match="1"):
        main(["encode", str(vocab), *["-t", "a"] * (stream == "stdout")])
    assert f"standard {stream[3:]}put is closed" in capsys.readouterr().err


@pytest.mark.parametrize("piped", [False, True])
def test_a_file_is_not_read_while_it_takes_the_output(vocab, tmp_path, monkeypatch, capsys, piped):
    (path := tmp_path / "a.txt").write_bytes(b"a\n")
    with path.open() as given, path.open("a") as out, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", given)
        patch.setattr(sys, "stdout", out)
        with pytest.raises(SystemExit, match="1"):
            main(["count", str(vocab), "-" if piped else str(path)])
    assert "is also the output" in capsys.readouterr().err and path.read_bytes() == b"a\n"


@pytest.mark.parametrize(
    "arguments",
    [
        ["convert", "{file}", "{file}"],
        ["convert", "{folder}", "{file}"],
        ["train", "--like", "{file}", "--vocab-size", "300", "-o", "{file}"],
        ["train", "--extend", "{folder}", "--new-tokens", "1", "-o", "{file}"],
    ],
)
def test_the_vocabulary_that_is_read_is_not_replaced(vocab, tmp_path, arguments):
    (file := tmp_path / "a.loom").write_bytes(vocab.read_bytes())
    done = run(*(each.format(file=file, folder=tmp_path) for each in arguments), stdin="ab ab")
    assert done.status == 1 and "choose another output" in done.err
    assert file.read_bytes() == vocab.read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_training_finds_an_unwritable_folder_before_it_reads():
    done = run("train", "--vocab-size", 300, "-o", "/proc/a.json", stdin=b"\xff")
    assert done.status == 1 and "cannot be written" in done.err


def test_arguments_are_text_in_an_ascii_locale(tmp_path):
    undecoded = "<é>".encode().decode("ascii", "surrogateescape")
    options = "--vocab-size", 258, "--special-token", undecoded, "--pattern", undecoded + "|a+"
    out = tmp_path / "a.json"
    assert run("train", *options, "-o", out, stdin="aa").status == 0
    assert run("encode", out, "--parse-special-tokens", "-t", undecoded).out == "0\n"
    assert dict(tokenloom.load(out).special_tokens) == {"<é>": 0}


def test_a_folder_is_read_whatever_the_case_of_its_names(tmp_path):
    (tmp_path / "VOCAB.TXT").write_text("[UNK]\na\nA\n##a\n")
    (tmp_path / "tokenizer_config.JSON").write_text('{"do_lower_case": false}')
    assert run("encode", tmp_path, "-t", "A a").out == "2 1\n"
