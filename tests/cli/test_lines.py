"""`encode`, `decode` and `count`."""

import bz2
import gzip
import io
import json
from array import array
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import run

import tokenloom
from tokenloom.cli import reading
from tokenloom.cli.decode import _read_ids
from tokenloom.kernels.texts.id_lines import IdLines, find_lines, parse_id_lines

LINES = ["the cat", "", "  é語 🧶\tthe\x1b[2J", "a\rb\x85\u2028 <|end|>"]
TEXT = "".join(line + "\n" for line in LINES)


@pytest.fixture(scope="module")
def tok(vocab):
    return tokenloom.load(vocab)


def id_lines(rows):
    return "".join(" ".join(map(str, ids)) + "\n" for ids in rows)


@pytest.mark.parametrize("block", [1, 5, 1 << 20])
@pytest.mark.parametrize("saved", [TEXT, TEXT[:-1], "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_encode_gives_a_line_for_each_line(vocab, tok, monkeypatch, block, saved):
    monkeypatch.setattr(reading, "BLOCK_BYTES", block)
    assert run("encode", vocab, stdin=saved) == (0, id_lines(map(tok.encode, LINES)), "")


def test_files_plain_and_compressed(vocab, tok, tmp_path):
    files = {
        "a.txt": b"the",
        "b.GZ": gzip.compress(b"cat\n"),
        "c.bz2": bz2.compress(b"a"),
        "d": b"",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    done = run("encode", vocab, *(tmp_path / name for name in files), "-", stdin="b")
    assert done.out == id_lines(map(tok.encode, ["the", "cat", "a", "b"]))


def test_text_and_whole_files_keep_their_line_breaks(vocab, tok):
    expected = id_lines([tok.encode("a\r\nb\n")])
    assert run("encode", vocab, "--text", "a\r\nb\n").out == expected
    assert run("encode", vocab, "--whole", stdin="\ufeffa\r\nb\n").out == expected


def test_special_token_options(vocab, tok):
    end = tok.special_tokens["<|end|>"]
    command = ("encode", vocab, "--text", "<|end|>")
    assert run(*command).out.split().count(str(end)) == 1
    assert run(*command, "--parse-special-tokens").out == f"{end} {end}\n"
    assert run(*command, "--parse-special-tokens", "--no-add-special-tokens").out == f"{end}\n"


@pytest.mark.parametrize(
    ("writing", "reading"),
    [((), ()), (["--jsonl"], ()), (["--jsonl", "--pieces"], ()), (["--pieces"], ["--pieces"])],
)
def test_decode_reads_what_encode_writes(vocab, writing, reading):
    encoded = run("encode", vocab, *writing, stdin=TEXT).out
    assert run("decode", vocab, "--skip-special-tokens", *reading, stdin=encoded) == (0, TEXT, "")


def test_json_lines(vocab, tok):
    records = run("encode", vocab, "--jsonl", "--pieces", stdin=TEXT).out.split("\n")[:-1]
    expected = [{"ids": tok.encode(line), "pieces": tok.pieces(line)} for line in LINES]
    assert list(map(json.loads, records)) == expected
    ids = str(tok.encode("a\nb"))
    assert json.loads(run("decode", vocab, "--jsonl", "--text", ids).out) == {"text": "a\nb<|end|>"}


def test_decode_takes_lists_as_people_write_them(vocab):
    assert (
        run("decode", vocab, stdin="\ufeff[97, 98]\r\n\r\n 97\t98 \r97,98").out == "ab\n\nab\nab\n"
    )


def test_decode_reads_files_that_were_joined(vocab):
    assert run("decode", vocab, stdin='\ufeff97\n\ufeff98\n\ufeff{"ids":[99]}').out == "a\nb\nc\n"


def test_decoded_escapes_reach_a_pipe_but_not_a_terminal(vocab):
    assert run("decode", vocab, "--text", "27 99 13").out == "\x1bc\r\n"
    assert run("decode", vocab, "--text", "27 99 13", terminal=True).out == "<U+001B>c<U+000D>\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("97 9999", "id 9999 at position 1"),
        ("-100", "id -100 at position 0"),
        ("4294967393", "id 4294967393"),
        ("[[97], [98]]", "one list"),
        ("[97 98\n 99]", "opens and closes on that line"),
        ("97]", "opens and closes on that line"),
        ("1.5", "'1.5' is not an id"),
        ("９７", "is not an id"),
        ("9" * 5000, "is not an id"),
        ('{"text": "a"}', "`ids`"),
    ],
)
def test_decode_names_the_line_at_fault(vocab, monkeypatch, line, cause):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 4)
    done = run("decode", vocab, stdin=f"97\n\n{line}\n")
    assert done.status == 1
    assert done.err.startswith("tokenloom: standard input:3: ") and cause in done.err


@pytest.mark.parametrize(
    "command", [["encode"], ["count"], ["count", "--lines"], ["show"], ["compare"]]
)
def test_text_that_is_not_utf8_is_located(vocab, monkeypatch, command):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 3)
    done = run(*command, vocab, stdin=b"a\n\nca\xe9\n")
    assert done.status == 1
    assert "standard input:3: byte 3 of the line (0xE9) is not UTF-8" in done.err


@pytest.mark.parametrize("block", [5, 1 << 20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_count(vocab, tok, tmp_path, monkeypatch, block, encoding):
    monkeypatch.setattr(reading, "BLOCK_BYTES", block)
    (path := tmp_path / "a.txt").write_bytes(TEXT.encode(encoding))
    whole, small = tok.count(TEXT), tok.count("a")
    assert run("count", vocab, path).out == f"{whole}\n"
    listed = run("count", vocab, path, "-", stdin="a").out
    assert listed == f"{whole}\t{path}\n{small}\tstandard input\n{whole + small}\ttotal\n"
    assert run("count", vocab, path, "--lines").out == id_lines([tok.count(s)] for s in LINES)


ids = st.integers(0, (1 << 22) - 1) | st.sampled_from([10**n - d for n in range(7) for d in (0, 1)])


@given(
    st.lists(st.lists(ids, max_size=30), min_size=1, max_size=5), st.sampled_from([1, 2, 128, 300])
)
def test_decimal_ids_both_ways(rows, times):
    rows = [row * times for row in rows] * 2
    parsed = parse_id_lines(id_lines(rows).encode())
    assert parsed.ids == array("I", [token for row in rows for token in row])
    assert IdLines(b"", b" ", b"\n").format(*parsed) == id_lines(rows).encode()


@given(st.lists(st.sampled_from([b"\n", b"\r", b"a", b"\n" * 70, b"b" * 511])).map(b"".join))
def test_finding_lines(data):
    *ended, rest = data.split(b"\n")
    expected = [line.removesuffix(b"\r") for line in ended] + [rest] * bool(rest)
    assert [data[start:end] for start, end in zip(*find_lines(data), strict=True)] == expected


@given(st.lists(st.sampled_from([*"0189 ,\t[]\n\r/:é", "\r\n", "123456"])).map("".join))
def test_the_quick_reader_of_ids_takes_no_line_wrongly(text):
    if (rows := parse_id_lines(text.encode())) is not None:
        lines = io.StringIO(text or "\n", newline=None)
        assert [list(rows.ids[a:b]) for a, b in pairwise(rows.starts)] == [*map(_read_ids, lines)]


@pytest.mark.parametrize("command", [["encode"], ["encode", "--pieces"], ["count", "--lines"]])
def test_threads_keep_the_order_of_lines_and_their_numbers(vocab, tmp_path, monkeypatch, command):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 100)
    monkeypatch.setattr("tokenloom.cli.encoding.usable_cores", lambda: 4)
    good = "".join(f"{number} {TEXT}" for number in range(100)).encode()
    (path := tmp_path / "a.txt").write_bytes(good)
    assert run(*command, vocab, path) == run(*command, vocab, stdin=good)
    path.write_bytes(good + b"\xff\n" + good + b"\xfe")
    assert f"{path}:401: byte 1 " in run(*command, vocab, path).err
