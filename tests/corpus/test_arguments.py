"""What a job refuses before it writes anything."""

import subprocess
import sys
import tarfile

import pytest
from support.commands import run

from tokenloom import ArgumentError, ArgumentTypeError, WriteError, open_corpus, write_corpus
from tokenloom.kernels.texts.index import lengths_between


@pytest.mark.parametrize(
    ("wrong", "error"),
    [
        ({"inputs": None}, ArgumentTypeError),
        ({"inputs": [3]}, ArgumentTypeError),
        ({"inputs": b"in.jsonl"}, ArgumentTypeError),
        ({"inputs": ""}, ArgumentError),
        ({"out": None}, ArgumentTypeError),
        ({"out": "a\0"}, ArgumentError),
        ({"field": 0}, ArgumentTypeError),
        ({"threads": "2"}, ArgumentTypeError),
        ({"threads": 1.5}, ArgumentTypeError),
    ],
)
def test_a_wrong_argument_is_our_error(tok, source, out, wrong, error):
    with pytest.raises(error):
        write_corpus(tok, **{"inputs": source, "out": out} | wrong)
    assert not out.exists()


def test_a_folder_that_cannot_be_made_is_named(tok, source):
    with pytest.raises(WriteError, match=r"out: cannot be written: [\w ]+$") as caught:
        write_corpus(tok, source, source / "out")
    assert caught.value.errno


def test_opening_needs_a_path():
    with pytest.raises(ArgumentTypeError):
        open_corpus(None)


@pytest.mark.parametrize("command", ["corpus builtin -o {}", "train --vocab-size 300 -o {}.json"])
def test_a_tar_file_does_not_pass_for_text(source, out, tmp_path, command):
    with tarfile.open(path := tmp_path / "all.TAR.gz", "w:gz") as archive:
        archive.add(source)
    done = run(*(word.format(out) for word in command.split()), path)
    assert done.status == 1 and "unpack it" in done.err
    assert sorted(tmp_path.iterdir()) == [path, source]


def test_a_document_too_long_for_an_index_is_noticed():
    starts = memoryview(bytearray(16)).cast("q")
    starts[1] = (1 << 31) - 2
    assert memoryview(lengths_between(starts)).cast("i").tolist() == [starts[1]]
    starts[1] += 1
    with pytest.raises(OverflowError):
        lengths_between(starts)


def test_writing_does_without_numpy(source, out):
    job = "import sys, tokenloom as t; t.write_corpus(t.load('builtin'), *sys.argv[1:])"
    program = f"{job}; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program, source, out]).strip() == b"False"
