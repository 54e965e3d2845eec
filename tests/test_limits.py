"""Input past a limit is refused, and a file is only ever data."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import costly_templates
import past_limits
import pytest

import tokenloom
from tokenloom import FormatError, limits
from tokenloom.definition import Regex, Replace, Vocabulary, WordLevel


def test_the_manual_states_every_limit():
    page = (Path(__file__).parent.parent / "docs/limits.md").read_text("utf-8")
    rows = re.findall(r"\| ([\d,.]+)[a-z ]*\| `(\w+)` \|", page)
    stated = {name: float(number.replace(",", "")) for number, name in rows}
    assert stated == {name: value for name, value in vars(limits).items() if name.isupper()}


capped = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere memory has no cap")


def printed_by(module, *arguments, folder):
    done = subprocess.run(
        [sys.executable, module.__file__, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(Path(tokenloom.__file__).parent.parent)},
        capture_output=True,
        text=True,
    )
    for huge in folder.iterdir():
        huge.unlink()
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@capped
@pytest.mark.parametrize("case", past_limits.CASES)
def test_a_refusal_comes_within_caps_on_memory_and_time(case, tmp_path):
    assert re.match(past_limits.CASES[case][1], printed_by(past_limits, case, folder=tmp_path))


@capped
def test_no_chat_template_gets_past_the_limits(tmp_path):
    assert printed_by(costly_templates, folder=tmp_path) == ""


def test_the_longest_tokens_work():
    first, second = "a" * limits.MAX_TOKEN_BYTES, "b" * limits.MAX_TOKEN_BYTES
    tok = past_limits.build(WordLevel(Vocabulary.from_tokens(["<unk>", first]), 0))
    assert tok.with_tokens([second]).encode(first + second) == [1, 2]


def test_decoder_steps_that_cannot_lengthen_a_text_do_not_count():
    assert past_limits.build(decoders=(Replace(Regex("a+"), "a"),) * 20).decode([2]) == "a"


def test_loading_runs_no_code_from_a_folder(tmp_path):
    ran = tmp_path / "ran"
    (tmp_path / "custom.py").write_text(f"open({str(ran)!r}, 'w')")
    (tmp_path / "vocab.txt").write_text("[UNK]\na\n")
    settings = {"auto_map": {"AutoTokenizer": ["custom.Custom", None]}, "trust_remote_code": True}
    settings["chat_template"] = f"{{{{ dict.fromkeys.__builtins__.open({str(ran)!r}, 'w') }}}}"
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    tok = tokenloom.load(tmp_path)
    assert tok.encode("a") == [1]
    with pytest.raises(FormatError, match="unsafe"):
        tok.encode_chat([{"role": "user", "content": "a"}])
    assert not ran.exists()


def test_a_pickle_is_not_opened(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (path := tmp_path / "tokenizer.model").write_bytes(pickle.dumps(Maker()))
    with pytest.raises(FormatError, match="not a vocabulary"):
        tokenloom.load(path)
    assert not (tmp_path / "ran").exists()
