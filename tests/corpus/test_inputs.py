"""Every document of every kind of input arrives once, in order, or the job says why not."""

import gzip
import json
import os
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pyarrow as pa
import pytest
from pyarrow import parquet
from support.corpora import json_lines, texts_in, written
from xopen import xopen

from tokenloom import ArgumentError, FormatError, NotFoundError, TextError, Tokenizer
from tokenloom import definition as d
from tokenloom.corpus import LeftOutWarning, open_corpus, write_corpus


def save(path, texts, field="text"):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() == ".parquet":
        table = pa.table({"id": range(len(texts)), field: texts})
        parquet.write_table(table, path, row_group_size=100, compression="none")
    else:
        kind = {".gz": "gz", ".zst": "zst"}.get(path.suffix.lower())
        with xopen(path, "wb", format=kind, threads=0) as file:
            file.write(json_lines(texts, field))
    return path


def skipped_in(out):
    return [json.loads(line) for line in (out / "skipped.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "A.JSONL.ZST", "a.parquet", "A.PARQUET"])
@pytest.mark.parametrize("shard_tokens", [4000, 10**9])
def test_each_kind_of_file(tok, texts, tmp_path, out, name, shard_tokens):
    source = save(tmp_path / name, texts, "body")
    write_corpus(tok, source, out, field="body", shard_tokens=shard_tokens)
    assert texts_in(out) == texts


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_large_file_is_split_into_units(tok, texts, tmp_path, out, name):
    manifest = write_corpus(tok, save(tmp_path / name, texts), out, shard_tokens=4000)
    assert len({shard.inputs[0].start for shard in manifest.shards}) > 3


@pytest.mark.parametrize(
    "kind",
    [pa.large_string(), pa.binary(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())],
)
def test_parquet_column_types(tok, texts, tmp_path, out, kind):
    parquet.write_table(pa.table({"text": pa.array(texts).cast(kind)}), tmp_path / "a.parquet")
    write_corpus(tok, tmp_path / "a.parquet", out)
    assert texts_in(out) == texts


def test_blank_lines_crlf_and_a_bom_are_ordinary(tok, tmp_path, out):
    plain = written(tmp_path / "a.txt", b"\xef\xbb\xbfone\r\n\r\n two\n\nthree")
    rows = written(tmp_path / "b.jsonl", b'\xef\xbb\xbf{"text":"four"}\r\n\r\n \n{"text":""}')
    write_corpus(tok, [plain, written(tmp_path / "empty.txt", b""), rows], out)
    assert texts_in(out) == ["one", " two", "three", "four", ""]


def test_whole_files(tok, tmp_path, out):
    book = "A line.\n\n" * 20_000
    for name, data in {"a.md": book.encode(), "b.py": b"", "c.txt": b"a\n\xff\n\xff"}.items():
        written(tmp_path / "in" / name, data)
    save(tmp_path / "in/d.jsonl", ["one", "two"])
    write_corpus(tok, tmp_path / "in", out, whole_files=True, skip_bad_rows=True, shard_tokens=10)
    assert texts_in(out) == [book, "", "one", "two"]
    assert [row["line"] for row in skipped_in(out)] == [2]


def test_folders_and_globs_are_sorted(tok, tmp_path):
    for name in ["b.jsonl", "a[1].parquet", "sub/c.jsonl.gz", ".hidden/d.jsonl"]:
        save(tmp_path / "in" / name, [name])
    everything = ["a[1].parquet", "b.jsonl", "sub/c.jsonl.gz"]
    cases = {"": everything, "*": everything, "**": everything, "**/*.gz": everything[2:]}
    for number, (pattern, expected) in enumerate((cases | {everything[0]: everything[:1]}).items()):
        write_corpus(tok, tmp_path / "in" / pattern, tmp_path / str(number))
        assert texts_in(tmp_path / str(number)) == expected
    write_corpus(tok, tmp_path / "in/**/*", tmp_path / "all")
    assert texts_in(tmp_path / "all") == everything


def test_other_files_in_a_folder_are_named(tok, tmp_path, out):
    save(tmp_path / "in/a.jsonl", ["one"])
    written(tmp_path / "in/README.md", b"About")
    with pytest.warns(LeftOutWarning, match="README.md"):
        write_corpus(tok, tmp_path / "in", out)
    assert texts_in(out) == ["one"]


@pytest.mark.parametrize("inside", ["", "shards"])
def test_the_output_is_never_an_input(tok, tmp_path, inside):
    written(tmp_path / "a.jsonl", b'{"text":"one"}\nbroken')
    for _ in range(2):
        write_corpus(tok, tmp_path, tmp_path / inside, skip_bad_rows=True)
        assert texts_in(tmp_path / inside) == ["one"]


def test_inputs_that_cannot_be_used(tok, source, tmp_path, out):
    (tmp_path / "empty").mkdir()
    for inputs, error, message in [
        ([source, tmp_path / "*.jsonl"], ArgumentError, "among the inputs already"),
        ([source, tmp_path / "*.gz"], NotFoundError, r"\*.gz: no such file"),
        ([tmp_path / "empty"], NotFoundError, "holds no"),
        ([os.devnull], ArgumentError, "a pipe or a device"),
        ([], ArgumentError, "at least one"),
    ]:
        with pytest.raises(error, match=message):
            write_corpus(tok, inputs, out)
    assert not out.exists()


@pytest.mark.parametrize(
    "url",
    [
        "file://{}/in",
        "file://{}/in/*",
        "zip://in::{}/all.zip",
        "zip://in/*::file://{}/all.zip",
    ],
)
def test_urls(tok, texts, tmp_path, out, url):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in ["in/a.jsonl", "in/b.jsonl.gz", "in/c.parquet"]:
            archive.write(save(tmp_path / name, texts), name)
    write_corpus(tok, url.format(tmp_path.as_posix()), out, shard_tokens=10_000)
    assert texts_in(out) == texts * 3


def test_a_signed_link_is_read_and_its_secret_is_not_stored(tok, texts, tmp_path, out):
    pytest.importorskip("aiohttp")
    save(tmp_path / "a.jsonl.gz", texts)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            write_corpus(tok, f"http://127.0.0.1:{server.server_port}/a.jsonl.gz?key=hush", out)
        finally:
            server.shutdown()
    assert texts_in(out) == texts
    assert "hush" not in (out / "manifest.json").read_text("utf-8")


BAD_ROWS = {
    b'{"text": "cut': "broken JSON",
    b'{"other": "a"}': "no field 'text'",
    b'{"text": null}': "is null",
    b'{"text": 1}': "not a string",
    b'{"text": "\xff"}': "not UTF-8",
}


@pytest.mark.parametrize("row", BAD_ROWS)
def test_a_bad_row_stops_the_job(tok, texts, tmp_path, out, row):
    source = written(tmp_path / "a.jsonl", json_lines(texts) + b"\n" + row + b"\n")
    with pytest.raises(FormatError, match=f"a.jsonl:{len(texts) + 2}: .*{BAD_ROWS[row]}"):
        write_corpus(tok, source, out, shard_tokens=4000)
    with pytest.raises(FormatError, match="unfinished"):
        open_corpus(out)
    assert write_corpus(tok, source, out, shard_tokens=4000, skip_bad_rows=True).skipped_rows == 1
    assert texts_in(out) == texts


@pytest.mark.parametrize("shard_tokens", [4000, 7000, 10**9])
def test_each_skipped_row_is_listed_with_its_line(tok, texts, tmp_path, out, shard_tokens):
    texts = [*texts[:700], "a long line " * 20_000, *texts[700:]]
    lines = json_lines(texts).split(b"\n")
    bad = range(0, len(texts), 37)
    for index in bad:
        lines[index] = list(BAD_ROWS)[index % len(BAD_ROWS)]
    data = b"\n".join(lines)
    holes = [None if i in bad else text.encode() for i, text in enumerate(texts)]
    sources = [
        written(tmp_path / "a.jsonl", data),
        save(tmp_path / "b.parquet", [b"\xff", *holes[1:]]),
        written(tmp_path / "c.jsonl", data),
        written(tmp_path / "d.jsonl.gz", gzip.compress(data, 1)),
    ]
    write_corpus(tok, sources, out, skip_bad_rows=True, shard_tokens=shard_tokens)
    assert texts_in(out) == [text for i, text in enumerate(texts) if i not in bad] * 4
    listed = [(row["file"], row["line"]) for row in skipped_in(out)]
    assert listed == [(str(source), index + 1) for source in sources for index in bad]


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.jsonl.zst", "a.parquet"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.9999])
@pytest.mark.parametrize("skip", [False, True])
def test_a_truncated_file_always_stops_the_job(tok, texts, tmp_path, out, name, kept, skip):
    source = save(tmp_path / name, texts)
    os.truncate(source, int(source.stat().st_size * kept))
    with pytest.raises(FormatError, match=name):
        write_corpus(tok, source, out, skip_bad_rows=skip)


def test_parquet_faults_are_named(tok, tmp_path, out):
    source = save(tmp_path / "a.parquet", ["a"] * 250 + [None])
    for field, message in {
        "text": ":251: .* null",
        "id": "int64",
        "x": "only 'id', 'text'",
    }.items():
        with pytest.raises(FormatError, match=message):
            write_corpus(tok, source, out, field=field)


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_text_that_the_vocabulary_cannot_spell_is_located(tmp_path, out, name):
    tok = Tokenizer(d.Definition(d.WordLevel(d.Vocabulary.from_tokens([b"known"]), None)))
    source = save(tmp_path / name, ["known"] * 5000 + ["strange"])
    with pytest.raises(TextError, match=f"{name}:5001: "):
        write_corpus(tok, source, out, eos=False, shard_tokens=1000)
