"""What all commands share: help, options, errors, pipes and Ctrl-C."""

import base64
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest
from support.commands import run

import tokenloom
from tokenloom.cli import COMMANDS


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
            "<U+001B>[2J .txt: No such",
        ),
        (["encode", "{vocab}", "{folder}"], 1, "directory"),
        (["encode", "{vocab}", "{folder}/cut.gz"], 1, "cut.gz: cannot be read"),
        (["encode", "{vocab}", "{vocab}", "--text", "a"], 1, "not both"),
        (["encode", "{vocab}", "--text", "\udcff"], 1, "not UTF-8"),
        (["encode", "{vocab}", "--special-token", "<s>"], 1, "TOKEN=ID"),
    ],
)
def test_an_error_is_one_harmless_line(vocab, tmp_path, arguments, status, cause):
    (tmp_path / "cut.gz").write_bytes(b"\x1f\x8b\x08")
    done = run(*(argument.format(vocab=vocab, folder=tmp_path) for argument in arguments))
    assert (done.status, done.out) == (status, "")
    assert cause in done.err and done.err[:-1].isprintable()


def test_loading_options(tmp_path):
    ranks = b"".join(b"%s %d\n" % (base64.b64encode(bytes([i])), i) for i in range(256))
    (path := tmp_path / "own.tiktoken").write_bytes(ranks)
    options = ["--pattern", "[a-z]", "--special-token", "<a=b>=300", "--parse-special-tokens"]
    assert run("encode", path, *options, "--text", "a b<a=b>").out == "97 98 300\n"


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


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line(vocab):
    with open("/dev/full", "wb") as full, start("encode", vocab, "-t", "a", stdout=full) as process:
        assert process.wait() == 1
        assert process.stderr.read() == b"tokenloom: [Errno 28] No space left on device\n"
