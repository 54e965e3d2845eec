"""Downloads, against a server of the test's own on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tiktoken.load
import tiktoken.model

from tokenloom.errors import ArgumentError, DownloadError, NotFoundError
from tokenloom.loading import load_definition
from tokenloom.sources import names

RANKS = b"YQ== 0\nYg== 1\n"
OLD, NEW = "1" * 40, "2" * 40


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        path = self.path.partition("?")[0]
        self.server.asked.append(path)
        body, headers = self.server.pages.get(path, (b"", {}))
        self.send_response(200 if body else 404)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    for variable in ("TIKTOKEN_CACHE_DIR", "TOKENLOOM_CACHE_DIR", "HF_HUB_CACHE", "HF_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def published(server, monkeypatch):
    server.pages["/ranks"] = RANKS, {}
    entry = names.PUBLISHED["o200k_base"]._replace(
        url=f"{server.url}/ranks", sha256=hashlib.sha256(RANKS).hexdigest()
    )
    monkeypatch.setitem(names.PUBLISHED, "o200k_base", entry)
    return entry


def tokens_of(name):
    return list(load_definition(name, pattern="o200k").model.vocabulary)


def test_a_name_is_downloaded_once_for_both_libraries(server, published):
    assert tokens_of("o200k_base") == tokens_of("gpt-4o-mini") == [b"a", b"b"]
    assert tiktoken.load.read_file_cached(published.url, published.sha256) == RANKS
    assert server.asked == ["/ranks"]


def test_tiktokens_copy_is_used_unless_damaged(server, published, tmp_path):
    tiktoken.load.read_file_cached(published.url)
    assert tokens_of("o200k_base") == [b"a", b"b"] and len(server.asked) == 1
    (cached,) = (tmp_path / "TIKTOKEN_CACHE_DIR").iterdir()
    cached.write_bytes(RANKS[:7])
    assert tokens_of("o200k_base") == [b"a", b"b"] and cached.read_bytes() == RANKS


@pytest.mark.parametrize(
    ("page", "message"),
    [((b"other", {}), "SHA-256"), ((b"", {}), "404"), ((RANKS, {"Content-Length": 99}), "cut")],
)
def test_a_bad_download_is_not_kept(server, published, tmp_path, page, message):
    server.pages["/ranks"] = page
    with pytest.raises(DownloadError, match=message):
        tokens_of("o200k_base")
    assert not list(tmp_path.iterdir())


def test_model_names_are_tiktokens():
    prefixed = [prefix + "x" for prefix in tiktoken.model.MODEL_PREFIX_TO_ENCODING]
    for model in [*tiktoken.model.MODEL_TO_ENCODING, *prefixed]:
        assert names.encoding_of_model(model) == tiktoken.model.encoding_name_for_model(model)
    assert names.encoding_of_model("gpt-4oo") is None


@pytest.mark.parametrize("name", ["tokeniser.json", "models/a.MODEL", "./a", "/no/such", "a b"])
def test_a_mistyped_path_is_a_missing_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NotFoundError, match=f"^{name}: no such file or folder$"):
        load_definition(name)


def test_folders(tmp_path, write, byte_level_text, train_sentencepiece):
    with pytest.raises(NotFoundError, match=r"holds no tokenizer\.json"):
        load_definition(tmp_path)
    model = write(train_sentencepiece(normalization_rule_name="identity"), "one.MODEL")
    assert load_definition(tmp_path).model == load_definition(model).model
    write(model.read_bytes(), "two.model")
    with pytest.raises(ArgumentError, match="Name the one"):
        load_definition(tmp_path)
    write(byte_level_text, "tokenizer.json")
    assert load_definition(tmp_path).model.byte_level
    with pytest.raises(ArgumentError, match="only to hub ids"):
        load_definition(tmp_path, revision="main")


def publish(server, revisions, commit, token):
    """Serve a repository whose vocabulary is the one token."""
    body = json.dumps({"model": {"vocab": {token: 0}, "unk_token": token}}).encode()
    files = ["tokenizer.json", "inner/tokenizer.json"]
    info = {"id": "org/repo", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
    for revision in (*revisions, commit):
        suffix = "" if revision == "main" else f"/revision/{revision}"
        for address in (suffix, f"/revision/{revision}"):
            server.pages[f"/api/models/org/repo{address}"] = json.dumps(info).encode(), {}
        for name in files:
            headers = {"X-Repo-Commit": commit, "ETag": f'"{hashlib.sha1(body).hexdigest()}"'}
            server.pages[f"/org/repo/resolve/{revision}/{name}"] = body, headers


# huggingface_hub reads its settings when it is imported.
LOAD_EACH = """
import sys
from tokenloom.errors import TokenloomError
from tokenloom.loading import load_definition
for name, _, revision in (argument.partition("@") for argument in sys.argv[1:]):
    try:
        print(load_definition(name, revision=revision or None).model.vocabulary[0].decode())
    except TokenloomError as error:
        print(type(error).__name__)
print("huggingface_hub" in sys.modules)
"""


def test_the_hub(server):
    def load_each(*sources, offline="0"):
        settings = {"HF_ENDPOINT": server.url, "HF_HUB_OFFLINE": offline, "HF_TOKEN": ""}
        command = [sys.executable, "-c", LOAD_EACH, *sources]
        return subprocess.check_output(command, env=os.environ | settings, text=True).split()

    publish(server, ["main", "v1"], OLD, "old")
    found = load_each("org/repo", "org/repo/inner", "org/repo/inner/tokenizer.json", "org/repo@v1")
    assert found == ["old"] * 4 + ["True"]
    publish(server, ["main"], NEW, "new")
    server.asked.clear()
    assert load_each("org/repo", f"org/repo@{OLD}") == ["old", "old", "False"]
    assert load_each("org/repo@v1", "org/other", offline="1") == ["old", "NotFoundError", "True"]
    assert not server.asked
    found = load_each("org/repo@main", "org/repo", "org/other", "org/repo/no.json", "org/repo@v9")
    assert found == ["new", "new", *["NotFoundError"] * 3, "True"]
