"""The ids and the bytes of the output, and reading them back."""

import json
import pickle
import shutil
import struct
import warnings
from pathlib import Path

import numpy as np
import pytest
from support import locate, origin
from support.corpora import END, byte_tokenizer, contents, json_lines, texts_in, written

from tokenloom import ArgumentError, FormatError, NotFoundError, UnsupportedError, load
from tokenloom.corpus import open_corpus, write_corpus

FIRST = "shard-00000-00000"


@pytest.fixture
def three(tmp_path):
    return written(tmp_path / "three.jsonl", json_lines(["ab", "", "c"]))


@pytest.mark.parametrize(("end", "code", "kind"), [(65_498, 8, "H"), (65_499, 4, "i")])
def test_megatron_layout(three, out, end, code, kind):
    write_corpus(byte_tokenizer(end), three, out)
    width = struct.calcsize(kind)
    assert contents(out)[f"{FIRST}.bin"] == struct.pack(f"<6{kind}", 97, 98, end, end, 99, end)
    assert contents(out)[f"{FIRST}.idx"] == (
        b"MMIDIDX\0\0"
        + struct.pack("<QBQQ", 1, code, 3, 4)
        + struct.pack("<3i3q4q", 3, 1, 2, 0, 3 * width, 4 * width, 0, 1, 2, 3)
    )


@pytest.mark.parametrize(
    ("format", "end", "header", "kind"),
    [
        ("nanogpt", 65_535, [], "H"),
        ("nanogpt", 65_536, [], "I"),
        ("llmc", 65_535, [20240520, 1, 6] + [0] * 253, "H"),
        ("llmc", 65_536, [20240801, 7, 6] + [0] * 253, "I"),
    ],
)
def test_flat_layouts(three, out, format, end, header, kind):
    write_corpus(byte_tokenizer(end), three, out, format=format)
    expected = struct.pack(f"<{len(header)}i6{kind}", *header, 97, 98, end, end, 99, end)
    assert contents(out)[f"{FIRST}.bin"] == expected
    assert [ids.tolist() for ids in open_corpus(out)] == [[97, 98, end], [end], [99, end]]


@pytest.mark.parametrize("end", [END, 70_000])
def test_megatron_reads_the_shards_and_would_write_the_same(source, texts, out, tmp_path, end):
    with warnings.catch_warnings(action="ignore"):
        megatron = pytest.importorskip("megatron.core.datasets.indexed_dataset")
    manifest = write_corpus(byte_tokenizer(end), source, out, shard_tokens=100_000)
    sets = [megatron.IndexedDataset(str(out / shard.name)) for shard in manifest.shards]
    rows = [each[i].tolist() for each in sets for i in range(len(each))]
    assert rows == [[*text.encode(), end] for text in texts]
    dtype = megatron.DType.optimal_dtype(end + 1)
    builder = megatron.IndexedDatasetBuilder(str(tmp_path / "theirs.bin"), dtype)
    for row in rows[: len(sets[0])]:
        builder.add_document(row, [len(row)])
    builder.finalize(str(tmp_path / "theirs.idx"))
    for suffix in ("bin", "idx"):
        assert contents(tmp_path)[f"theirs.{suffix}"] == contents(out)[f"{FIRST}.{suffix}"]


@pytest.mark.parametrize(
    ("name", "end"),
    [("openai-community/gpt2", 50256), ("llama2.model", 2), ("google-bert/bert-base-uncased", 102)],
)
def test_ids_are_the_origins_and_control_tokens_stay_text(texts, tmp_path, out, name, end):
    texts = [*texts[:100], "a<|endoftext|> </s> [SEP]"]
    write_corpus(load(locate(name)), written(tmp_path / "a.jsonl", json_lines(texts)), out)
    expected = [[*origin(name).encode(text, add_special_tokens=False), end] for text in texts]
    assert [ids.tolist() for ids in open_corpus(out)] == expected
    assert expected[-1].count(end) == 1


@pytest.mark.parametrize(
    ("template", "options", "expected"),
    [
        ((1, "A", 2), {}, [99, END]),
        ((1, "A", 2), {"eos": False}, [99]),
        ((1, "A"), {"add_special_tokens": True}, [1, 99, END]),
        (("A", END), {"add_special_tokens": True}, [99, END]),
        (("A",), {"eos": 0}, [99, 0]),
        (("A",), {"eos": "!"}, [99, 33]),
    ],
)
def test_ids_around_a_document(three, out, template, options, expected):
    write_corpus(byte_tokenizer(template=template), three, out, **options)
    assert open_corpus(out)[2].tolist() == expected


@pytest.mark.parametrize("texts", [[], ["", ""]])
def test_a_corpus_without_tokens(tok, source, texts, out):
    write_corpus(tok, source, out, eos=False)
    assert [ids.tolist() for ids in open_corpus(out)] == [[] for _ in texts]


@pytest.mark.parametrize(
    "options",
    [{"format": "npy"}, {"shard_tokens": 0}, {"eos": 257}, {"eos": "<x>"}, {"threads": 0}],
)
def test_impossible_options(tok, three, out, options):
    with pytest.raises(ArgumentError):
        write_corpus(tok, three, out, **options)
    assert not out.exists()


def test_shards_are_full_but_never_overfull(tok, texts, tmp_path, out, monkeypatch):
    monkeypatch.setattr("tokenloom.corpus.shards._INDEX_STEP", 7)
    texts = [*texts[:50], "long " * 2000, *texts[50:100]]
    source = written(tmp_path / "a.jsonl", json_lines(texts))
    shards = write_corpus(tok, source, out, shard_tokens=5000).shards
    assert texts_in(out) == texts
    assert [shard.documents for shard in shards if shard.tokens > 5000] == [1]
    corpus, done = open_corpus(out), 0
    for shard in shards[:-1]:
        assert [(span.skip, span.documents) for span in shard.inputs] == [(done, shard.documents)]
        done += shard.documents
        assert shard.tokens + len(corpus[done]) > 5000


def test_bytes_depend_on_neither_threads_nor_blocks(tok, source, tmp_path, monkeypatch):
    results = []
    for threads in (1, 2, 3, 16):
        monkeypatch.setattr("tokenloom.texts.files.BLOCK_BYTES", 1500 * threads)
        write_corpus(tok, source, tmp_path / str(threads), shard_tokens=6000, threads=threads)
        results.append(contents(tmp_path / str(threads)))
    assert results[1:] == results[:1] * 3


def test_a_corpus_is_a_sequence(tok, source, texts, out):
    write_corpus(tok, source, out, shard_tokens=3000)
    corpus = pickle.loads(pickle.dumps(open_corpus(out)))
    assert len(corpus) == len(texts)
    for index in (0, 700, np.int64(701), -1, -len(texts)):
        assert corpus[index].tolist() == [*texts[index].encode(), END]
    assert [len(ids) for ids in corpus[5::600]] == [len(t.encode()) + 1 for t in texts[5::600]]
    assert not corpus[0].flags.writeable
    for index in (len(texts), -len(texts) - 1):
        with pytest.raises(IndexError):
            corpus[index]


@pytest.mark.parametrize("suffix", ["bin", "idx"])
def test_damaged_shards_are_refused(tok, three, out, suffix):
    write_corpus(tok, three, out)
    path = out / f"{FIRST}.{suffix}"
    good = path.read_bytes()
    for bad, verify in [(good[:-1] + b"\x7f", True), (good[:-2], False), (good + b"\0\0", False)]:
        path.write_bytes(bad)
        with pytest.raises(FormatError, match=f"{path.name} is damaged"):
            open_corpus(out, verify=verify)
    path.unlink()
    with pytest.raises(FormatError, match=f"{path.name} is missing"):
        open_corpus(out)


def test_damaged_manifests_are_refused(tok, three, out):
    with pytest.raises(NotFoundError):
        open_corpus(out)
    write_corpus(tok, three, out, shard_tokens=3)
    path = out / "manifest.json"
    good = json.loads(path.read_text())
    first, second = good["shards"]
    for change in [
        {"shards": [first]},
        {"shards": [second, first]},
        {"shards": [first | {"name": "../three"}, second]},
        {"options": good["options"] | {"dtype": "int32"}},
        {"documents": "3"},
    ]:
        path.write_text(json.dumps(good | change))
        with pytest.raises(FormatError, match="damaged"):
            open_corpus(out)
    path.write_text(json.dumps(good | {"version": 2}))
    with pytest.raises(UnsupportedError, match="version 2"):
        open_corpus(out)


def test_a_stored_folder_of_version_1_opens(out):
    """Never write this folder again: it stands for those that users have kept."""
    shutil.copytree(Path(__file__).parent / "version-1", out)
    assert texts_in(out) == ["Warp and weft.", "", "織る <|end|>", "The last thread."]
    assert open_corpus(out).manifest.skipped_rows == 1
