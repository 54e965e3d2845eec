"""Jobs on a real Ray cluster of two nodes, on loopback."""

import os
import shutil
import signal
import sys
import tempfile
import time

import pytest
from pyarrow import parquet, table
from support.commands import run
from support.corpora import contents, written

from tokenloom import ArgumentError, FormatError
from tokenloom.corpus import write_corpus

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Ray has no test cluster there")

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps every service on loopback, on Linux too
}


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SETTINGS.items():
            patch.setenv(name, value)
        # Socket paths must be short.
        patch.setenv("RAY_TMPDIR", folder := tempfile.mkdtemp(prefix="ray"))
        ray = pytest.importorskip("ray")
        from ray.cluster_utils import Cluster

        # With the dashboard and statistics off, this process still starts, and asks the clouds'
        # metadata addresses where it runs. Tasks do not need it.
        patch.setattr(ray._private.node.Node, "start_api_server", lambda *_, **__: None)
        nodes = Cluster()
        try:
            for _ in range(2):
                nodes.add_node(num_cpus=1, include_dashboard=False, node_ip_address="127.0.0.1")
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()
            shutil.rmtree(folder, ignore_errors=True)


def test_a_worker_is_killed_on_the_way(cluster, tok, source, texts, tmp_path, out, monkeypatch):
    import ray

    from tokenloom.corpus import cluster as tasks

    parquet.write_table(table({"text": [*texts, None]}), tmp_path / "b.parquet", row_group_size=100)
    sources, options = (
        [source, tmp_path / "b.parquet"],
        {"shard_tokens": 5000, "skip_bad_rows": True},
    )
    write_corpus(tok, sources, tmp_path / "here", **options)
    run_task = tasks._run

    def run_or_die(job, unit, threads):
        """Each node waits for the other. One worker dies between a shard's two files."""

        (tmp_path / f"node-{ray.get_runtime_context().get_node_id()}").touch()
        deadline = time.monotonic() + 60
        while len(list(tmp_path.glob("node-*"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
        publish = job.folder.publish

        def publish_or_die(draft, name, stored):
            if name == "shard-00002-00001.idx" and not (tmp_path / "killed").exists():
                (tmp_path / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            publish(draft, name, stored)

        job.folder.publish = publish_or_die
        return run_task(job, unit, threads)

    monkeypatch.setattr(tasks, "_run", run_or_die)
    write_corpus(tok, sources, out, ray=cluster.address, **options)
    assert (tmp_path / "killed").exists()
    assert len(list(tmp_path.glob("node-*"))) == 2
    assert contents(out) == contents(tmp_path / "here")
    assert not list(out.rglob("*.draft"))


def test_a_bad_row_on_a_worker_then_the_command_resumes(cluster, tok, source, tmp_path, out):
    sources = [written(tmp_path / "bad.jsonl", b'{"text":"a"}\n{'), source]
    with pytest.raises(FormatError, match=r"^\S*bad\.jsonl:2: broken JSON"):
        write_corpus(tok, sources, out, shard_tokens=5000, ray=cluster.address)
    tok.save(vocab := tmp_path / "bytes.loom")
    command = ["corpus", vocab, *sources, "--shard-tokens", "5k", "--skip-bad-rows"]
    assert run(*command, "--out", out, "--ray", cluster.address).status == 0
    assert run(*command, "--out", tmp_path / "here").status == 0
    assert contents(out) == contents(tmp_path / "here")


def test_a_job_never_starts_a_cluster(cluster, tok, source, out, monkeypatch):
    monkeypatch.setattr("ray.init", None)
    monkeypatch.setenv("RAY_ADDRESS", "local")
    for address in (True, "local"):
        with pytest.raises(ArgumentError, match="starts no cluster"):
            write_corpus(tok, source, out, ray=address)
