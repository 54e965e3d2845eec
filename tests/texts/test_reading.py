import bz2
import gzip
import io
import json
import random
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from tokenloom import limits, texts
from tokenloom.errors import ArgumentError, FormatError, LimitError, NotFoundError
from tokenloom.texts import Layout, files

JSON = Layout("text")
DOCUMENTS = [f'Row {i}: "naïve"\n\t東京 🙂 \\ {"x" * (i % 90)}' for i in range(3000)]
ROWS = "".join(json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(DOCUMENTS))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(files, "_READ_BYTES", 1000)


def unpack(blocks, on_bad_row=None):
    found = []
    for block in blocks:
        data, starts, ends = block.texts(on_bad_row)
        found += [data[start:end].decode() for start, end in zip(starts, ends, strict=True)]
    return found


def read(data, layout=JSON, on_bad_row=None):
    return unpack(texts.read_stream(io.BytesIO(data), "input", layout), on_bad_row)


def write(path, data):
    with xopen(path, "wb", threads=0) as file:
        file.write(data)
    return path


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.json.zst", "a.ndjson.xz"])
def test_files_are_read_whatever_their_compression_or_case(tmp_path, name):
    path = write(tmp_path / name, ROWS.encode()).rename(tmp_path / name.upper())
    blocks = list(texts.read_file(path, texts.layout_of(str(path))))
    assert unpack(blocks) == DOCUMENTS
    assert sum(block.stored_size for block in blocks) == path.stat().st_size


def test_joined_archives_and_an_open_stream():
    stream = io.BytesIO(gzip.compress(b"one\ntw") + gzip.compress(b"o\n"))
    assert unpack(texts.read_stream(stream, "input", Layout())) == ["one", "two"]
    assert not stream.closed
    assert read(bz2.compress(b"one"), Layout()) == ["one"]


def test_bom_crlf_and_blank_lines_are_ordinary():
    plain = "\ufeffone\r\n\r\n \t\n two\rthree\nlast".encode()
    assert read(plain, Layout()) == ["one", " two\rthree", "last"]
    assert read(plain, Layout(keep_ends=True)) == ["one\n", "\n", " \t\n", " two\rthree\n", "last"]
    assert read('\ufeff{"text":"a"}\r\n\r\n\ufeff {"text" : ""} '.encode()) == ["a", ""]
    assert read(b"") == read(b"\xef\xbb\xbf") == []


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b'{"text": "a",}', "broken JSON at byte 14"),
        (b'{"text": "a"} {"text": "b"}', "broken JSON at byte 15"),
        (b'{"text": "a', "broken JSON"),
        (b'{"text": "a\\', "broken JSON"),
        (b'["text"]', "not a JSON object"),
        (b'{"body": {"text": "a"}}', "no field 'text'"),
        (b'{"text": null}', "is null"),
        (b'{"text": "a", "text": 3}', "not a string"),
        (b'{"text": "\xff"}', "not UTF-8"),
        (b'{"text": "\xed\xa0\x80"}', "not UTF-8"),
        (b'{"text": "a", "b": ' + b"[" * 100_000, "nested more than"),
    ],
    ids=range(11),
)
def test_a_bad_row_is_named_or_skipped(row, reason):
    data = ROWS.encode() + b"\n" + row + b'\n{"text": "after"}'
    with pytest.raises(FormatError, match=f"^input:3002: .*{reason}"):
        read(data)
    skipped = []
    assert read(data, on_bad_row=skipped.append) == [*DOCUMENTS, "after"]
    assert [(bad.file, bad.line) for bad in skipped] == [("input", 3002)]


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["text", "é", ""]), inner),
    max_leaves=5,
)


@given(st.text(), VALUES, st.booleans())
def test_any_row_that_python_writes_is_read(text, other, ensure_ascii):
    row = json.dumps({"a": other, "é": text, "z": other}, ensure_ascii=ensure_ascii)
    assert read(row.encode(), Layout("é")) == [text]


def test_mutated_rows_are_judged_as_python_judges_them():
    seed = r'{"n":[-1.5e+3,0,{"k":true},[]],"t\u0065xt":"a\n\u00e9\ud83d\ude42\/ é long text"}'
    rng, rows, expected = random.Random(0), [], []
    for _ in range(5000):
        at = rng.randrange(len(seed))
        new = rng.choice(["", *'{}[]",:\\ \t\x00\x1f!#0-.eEudg'])
        rows.append(seed[:at] + new + seed[at + rng.randrange(3) :])
        try:
            text = json.loads(rows[-1])["text"]
        except (ValueError, KeyError):
            continue
        expected.append(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    skipped = []
    assert read("\n".join(rows).encode(), on_bad_row=skipped.append) == expected
    assert 500 < len(skipped) == len(rows) - len(expected) < 4500


@pytest.mark.parametrize("suffix", [".gz", ".zst"])
@pytest.mark.parametrize("kept", [0, 1, 5, 0.5, -1])
def test_a_truncated_archive_is_never_taken_for_whole(tmp_path, suffix, kept):
    path = write(tmp_path / f"a.jsonl{suffix}", ROWS.encode())
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2 if kept == 0.5 else kept])
    with pytest.raises(FormatError, match=rf"a\.jsonl{suffix}:\d+: .*archive"):
        unpack(texts.read_file(path, JSON))
    skipped = []
    found = unpack(texts.read_file(path, JSON), skipped.append)
    assert found == DOCUMENTS[: len(found)]
    assert [bad.line for bad in skipped] == [len(found) + 1]


@pytest.mark.parametrize("step", [1, 2, 7, 100])
def test_ranges_tile_a_file_and_keep_line_numbers(step):
    data = b"\xef\xbb\xbfone\r\n\ntwo two two\n\xff\n\xef\xbb\xbf3\nlast"
    found, skipped = [], []
    for start in range(0, len(data) + 9, step):
        blocks = texts.read_range(partial(io.BytesIO, data), "a", Layout(), start, start + step)
        found += unpack(blocks, skipped.append)
    assert found == ["one", "two two two", "\ufeff3", "last"]
    assert [bad.line for bad in skipped] == [4]


def test_what_cannot_be_read_is_refused(tmp_path, monkeypatch):
    with pytest.raises(NotFoundError, match="missing"):
        list(texts.read_file(tmp_path / "missing", JSON))
    with pytest.raises(FormatError, match="cannot be read"):
        list(texts.read_file(tmp_path, JSON))
    with pytest.raises(ArgumentError, match="compressed"):
        list(texts.read_range(io.BytesIO, "a.gz", JSON, 0, 1))
    monkeypatch.setattr(limits, "MAX_UNCUT_BYTES", 20_000)
    with pytest.raises(LimitError, match="input:2: a line is over"):
        read(b"short\n" + b"x" * 50_000, Layout())


@pytest.mark.parametrize("escaped", ['"', "\\", '\\"', "\n", "é", "🙂", "🙂\\"])
def test_an_escape_may_stand_at_any_offset(escaped):
    documents = ["x" * offset + escaped * 2 + "y" * (offset % 3) for offset in range(140)]
    rows = "\n".join(json.dumps({"text": text}) for text in documents)
    assert read(rows.encode()) == documents


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (b'[{"text": "a"}]', "jq -c"),
        (b'[\n  {"text": "a"}\n]', "jq -c"),
        (b"id,text\n1,a", "CSV"),
        (b'{"content": "a"}', "--field"),
        ('{"text": "a"}'.encode("utf-16"), "as UTF-8"),
    ],
)
def test_a_file_of_another_form_gets_advice(data, advice):
    with pytest.raises(FormatError, match=f"^input:1: .*{advice}"):
        read(data)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_lines_of_utf16_are_not_kept_by_skipping_the_first(encoding):
    with pytest.raises(FormatError, match="UTF-16"):
        read("\ufeffone\r\ntwo".encode(encoding), Layout(), on_bad_row=id)
