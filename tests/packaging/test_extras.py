"""Without an optional package, the error says how to get it, and all else works."""

import subprocess
import sys

import pytest

PROGRAM = """
import pathlib, sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))  # importing these now fails
import tokenloom
tok = tokenloom.train(["a text"], vocab_size=260, progress=False)
assert tok.decode_batch(tok.encode_batch(["a text"])) == ["a text"]
for name in "a.txt", "a.parquet":
    pathlib.Path(name).write_text("PAR1")
try:
    exec(sys.argv[2])
except tokenloom.MissingExtraError as error:
    print(error)
"""
OPTIONAL = "fsspec google.protobuf pyarrow ray transformers"


@pytest.mark.parametrize(
    ("package", "call"),
    [
        ("pyarrow", "tok.encode_batch(['a']).to_arrow()"),
        ("pyarrow", "tokenloom.write_corpus(tok, 'a.parquet', 'out', eos=False)"),
        ("fsspec", "tokenloom.write_corpus(tok, 'memory://a.txt', 'out', eos=False)"),
        ("ray", "tokenloom.write_corpus(tok, 'a.txt', 'out', eos=False, ray=True)"),
        ("transformers", "tokenloom.accelerate(None)"),
        ("protobuf", "import tokenloom.compat.sentencepiece.sentencepiece_pb2"),
    ],
)
def test_the_advice_names_the_package(package, call, tmp_path):
    command = [sys.executable, "-c", PROGRAM, OPTIONAL, call]
    child = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
    # An index may have a stranger's package of our name, so the advice names the dependency.
    advice = child.stdout.partition("pip install")[2]
    assert package in advice and "tokenloom" not in advice, child.stdout
