"""What only a Python without a GIL can get wrong: races in short calls and on first use."""

import subprocess
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tokenloom

pytestmark = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python"
)

TEXT = "The loom wove 1,843 flowers: цветы, 花."
IMPORT_ALL = """
import importlib, pkgutil, sys, tokenloom.kernels
for module in pkgutil.walk_packages(tokenloom.kernels.__path__, "tokenloom.kernels."):
    importlib.import_module(module.name)
import tokenloom.chat, tokenloom.cli, tokenloom.corpus, tokenloom.trainer
import tokenloom.compat.bpe_tokenizer, tokenloom.compat.clip, tokenloom.compat.tiktoken
assert not sys._is_gil_enabled()
"""
CALLS = [
    lambda tok: tok.encode(TEXT),
    lambda tok: tok.encode(TEXT, parse_special_tokens=True),
    lambda tok: tok.decode(list(range(300, 320))),
    lambda tok: tok.pieces(TEXT),
    lambda tok: (tok.id_to_token(300), tok.token_to_id("a")),
    lambda tok: tok.analyze(TEXT).as_dict(),
    lambda tok: tok.encode_batch([TEXT, "a"]).tolist(),
    lambda tok: tok.truncate(TEXT, 5),
    lambda tok: tok.stream_decoder().step(300),
    lambda tok: tok.model_inputs([TEXT], max_length=5, pad_id=0)["input_ids"].tolist(),
    lambda tok: tok.model_inputs([TEXT], max_length=7, pad_id=0)["input_ids"].tolist(),
]


@pytest.fixture(scope="module")
def tok():
    return tokenloom.train([TEXT * 3, IMPORT_ALL], vocab_size=330, progress=False)


def together(work):
    """What `work(number)` gives on each of eight threads."""
    start = threading.Barrier(8)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(run, range(8)))


def test_no_import_turns_the_gil_on():
    child = subprocess.run([sys.executable, "-c", IMPORT_ALL], capture_output=True, text=True)
    assert child.returncode == 0, child.stderr


def test_first_use(tok):
    expected = [call(tok) for call in CALLS]
    for _ in range(30):
        new = tokenloom.Tokenizer(tok.definition)
        assert together(lambda _, new=new: [call(new) for call in CALLS]) == [expected] * 8


@pytest.mark.parametrize(
    "call",
    [
        lambda tok, number: tok.encode(TEXT[number : number + 3]),
        lambda tok, number: tok.decode((300 + number,) * 3),
        lambda tok, number: tok.model_inputs(["a b"], max_length=1 + number)["input_ids"].size,
    ],
    ids=["encode", "decode", "model_inputs"],
)
def test_short_calls(tok, call):
    expected = [call(tok, number) for number in range(8)]

    def work(number):
        return all(call(tok, number) == expected[number] for _ in range(250_000))

    assert all(together(work))


def test_a_list_that_changes_while_it_is_decoded(tok):
    ids, piece, done = [], tok.decode([300]), threading.Event()

    def work(number):
        if number:
            while not done.is_set():
                assert not tok.decode(ids).replace(piece, "")
            return
        for _ in range(300):
            ids.extend(map(int, ["300"] * 5_000))
            ids.clear()
            list(map(int, ["301"] * 5_000))  # takes the memory of the ints that left
        done.set()

    together(work)


def test_one_encoding_read_by_all(tok):
    expected = tok.analyze(TEXT).as_dict()
    encodings = [tok.analyze(TEXT) for _ in range(2_000)]
    assert all(together(lambda _: all(each.as_dict() == expected for each in encodings)))


def test_one_stream_loses_nothing(tok):
    stream, letter = tok.stream_decoder(), tok.token_to_id("a")

    def work(number):
        return "".join(stream.step([letter] * number * 10) for _ in range(1_000))

    assert together(work) == ["a" * number * 10_000 for number in range(8)]
