import signal
import sys

import pytest
from support.commands import run

import tokenloom
from tokenloom.cli import origins, verify


@pytest.fixture
def vocab(byte_level, tmp_path):
    byte_level.save(str(tmp_path / "tokenizer.json"))
    return tmp_path


def test_no_difference(vocab, prose):
    (path := vocab / "text.txt").write_bytes("".join(prose).encode())
    status, out, _ = run("verify", vocab, path)
    assert status == 0
    assert out.startswith("no difference from tokenizers in ")
    assert out.count("MB/s") == 2


@pytest.mark.parametrize("name", ["llama2.model", "p50k_base.tiktoken"])
def test_other_origins(name, vocab_file):
    status, out, _ = run("verify", vocab_file(name), "--text", "Hello <s> <|endoftext|> wörld")
    assert (status, out.split()[:2]) == (0, ["no", "difference"])


def test_the_first_difference_is_shown(vocab, byte_level, monkeypatch):
    first, *_ = byte_level.encode("the fox").ids
    wrong = origins.Origin("other", lambda text: [first, 10**6], True)
    monkeypatch.setattr(verify, "open_origin", lambda file, definition: wrong)
    status, out, _ = run("verify", vocab, "--text", "the fox")
    assert status == 1
    assert "--text: the ids first differ at index 1" in out
    assert "1000000=?" in out


def test_ctrl_c_does_not_wait_for_the_origin(vocab, monkeypatch):
    before, during = signal.getsignal(signal.SIGINT), []
    origin = origins.Origin(
        "", lambda _: during.append(signal.getsignal(signal.SIGINT)) or [], True
    )
    monkeypatch.setattr(verify, "open_origin", lambda file, definition: origin)
    assert run("verify", vocab, "--text", "").status == 0
    assert (during, signal.getsignal(signal.SIGINT)) == ([signal.SIG_DFL], before)


def test_an_origin_that_is_absent_is_named(vocab, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    status, _, err = run("verify", vocab, "--text", "a")
    assert (status, "pip install tokenizers" in err) == (1, True)


def test_loom_has_no_origin(vocab):
    tokenloom.load(vocab).save(vocab / "a.loom")
    status, _, err = run("verify", vocab / "a.loom", "--text", "a")
    assert (status, "nothing to compare with" in err) == (1, True)
