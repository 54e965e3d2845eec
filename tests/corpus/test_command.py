"""`tokenloom corpus`."""

import pytest
from support.commands import run
from support.corpora import texts_in, written

from tokenloom.corpus import open_corpus


@pytest.fixture
def vocab(tok, tmp_path):
    tok.save(tmp_path / "bytes.loom")
    return tmp_path / "bytes.loom"


def test_progress_and_summary(vocab, source, texts, out):
    status, summary, progress = run("corpus", vocab, source, "--out", out, "--progress")
    tokens = sum(len(text.encode()) + 1 for text in texts)
    assert status == 0
    assert summary == f"{out}: 1,500 documents, {tokens:,} tokens, 1 shard, 0 skipped rows\n"
    size = f"{source.stat().st_size / 1000:.1f}"
    assert f"{size}/{size} kB" in progress
    assert texts_in(out) == texts


def test_options(vocab, tmp_path, out):
    source = written(tmp_path / "a.jsonl", b'{"body":"a"}\n{}\n')
    command = ["corpus", vocab, source, "-o", out, "--field", "body", "--no-eos"]
    assert run(*command) == (1, "", f"tokenloom: {source}:2: the row has no field 'body'\n")
    more = ["--skip-bad-rows", "--format", "llm.c", "--shard-tokens", "1.5k"]
    assert "1 skipped row (see " in run(*command, *more).out
    corpus = open_corpus(out)
    assert (corpus.manifest.options.format, corpus.manifest.options.shard_tokens) == ("llmc", 1500)
    assert corpus[0].tolist() == [97]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shard-tokens", "1GB"], "a count such as"),
        (["--eos-token", "999"], "not in the vocabulary"),
        (["--eos-token", "a", "--no-eos"], "not both"),
        (["--out", "s3://bucket/shards"], "not a URL"),
        (["--out", __file__], "is a file"),
    ],
)
def test_a_mistake_is_one_line(vocab, source, out, options, message):
    status, _, error = run("corpus", vocab, source, "--out", out, *options)
    assert (status, error.count("\n")) == (1, 1)
    assert message in error
