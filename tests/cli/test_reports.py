"""`show`, `inspect`, `compare` and `chunk`."""

import json
import re
import sys
from array import array
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import run

from tokenloom import Tokenizer, load
from tokenloom import definition as d
from tokenloom.cli.reading import Input
from tokenloom.kernels.texts.cells import find_rows, number_cells, tally
from tokenloom.kernels.texts.spellings import Spellings

MARKUP = "</span><script>alert(1)</script> [bold]x[/] &amp; \"' {{7*7}} :smile:"
ESCAPES = "\x1b]0;title\x07\x9b2J\u202e\r"


@pytest.fixture(scope="module")
def fallback_vocab(tmp_path_factory):
    """It has byte tokens for é and for nothing else, and markup wherever a file can hold some."""
    if sys.platform == "win32":
        pytest.skip("Windows forbids such file names")
    vocabulary = d.Vocabulary.from_tokens(["<unk>", "a", "<0xC3>", "<0xA9>"])
    definition = d.Definition(
        d.BPE(vocabulary, merges=b"", unknown_id=0, byte_fallback=True),
        normalizers=(d.Replace(d.Regex("\x1bz"), ESCAPES),),
        added_tokens=(d.AddedToken(MARKUP + ESCAPES, 4),),
        decoders=(d.ByteFallback(),),
    )
    path = tmp_path_factory.mktemp("cli") / "<b>[red]\x1b.loom"
    Tokenizer(definition).save(path)
    return path


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.cells, self.in_cell = set(), [], False
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.in_cell = tag == "span"
        if self.in_cell:
            self.cells.append([dict(attributes)["title"], ""])

    def handle_endtag(self, tag):
        self.in_cell = False

    def handle_data(self, text):
        if self.in_cell:
            self.cells[-1][1] += text


def test_show_puts_ids_under_tokens(vocab):
    assert run("show", vocab, "--text", "a the\n語").out.splitlines() == [
        "a  ·the ↵",
        "97 258  10",
        "語          <|end|>",
        "232+170+158 260",
        "7 tokens",
    ]


def test_show_wraps_and_colours(vocab, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    plain, coloured = (
        run("show", vocab, "-t", "x%d" * 10, terminal=on).out for on in (False, True)
    )
    assert max(map(len, plain.splitlines())) == 18
    assert coloured != plain == re.sub("\x1b\\[[0-9;]*m", "", coloured)


@pytest.mark.parametrize("options", [[], ["--html"]])
def test_show_is_the_same_in_parts(vocab, monkeypatch, options):
    monkeypatch.setenv("TERM", "xterm-256color")
    command = "show", vocab, *options, "-t", "the 語\n" * 7
    whole = run(*command, terminal=True)
    for name in ("_CELLS_AT_ONCE", "_ROWS_AT_ONCE"):
        monkeypatch.setattr(f"tokenloom.cli.show.{name}", 2)
    assert run(*command, terminal=True) == whole


def test_the_page_has_each_token_with_its_id(vocab, fallback_vocab):
    page = Page(run("show", vocab, "--beside", fallback_vocab, "--html", "--text", "aé").out)
    first, second = [["97", "a"], ["195 169", "é"], ["260", "<|end|>"]], [["1", "a"], ["2 3", "é"]]
    assert page.cells == first + second


def test_markup_stays_text_on_the_page(fallback_vocab, tmp_path):
    (path := tmp_path / "<img src=x>.txt").write_bytes((MARKUP + ESCAPES).encode())
    page = Page(run("show", fallback_vocab, path, "--html").out)
    assert page.cells == [["4", MARKUP + "<U+001B>]0;title<U+0007><U+009B>2J<U+202E><U+000D>"]]
    assert not page.tags & {"script", "img", "b", "link"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["show", "{file}", "{file}"],
        ["show", "{file}", "--html"],
        ["encode", "{file}", "--pieces"],
        ["count", "{file}", "{file}"],
        ["compare", "--on", "{file}"],
        ["inspect"],
        ["inspect", "--tokens"],
    ],
)
def test_escapes_never_reach_a_terminal(fallback_vocab, tmp_path, monkeypatch, arguments):
    monkeypatch.setenv("TERM", "dumb")
    (path := tmp_path / "\x1b[2J").write_bytes((MARKUP + ESCAPES).encode())
    command, *rest = (argument.format(file=path) for argument in arguments)
    done = run(command, fallback_vocab, *rest, terminal=True)
    assert done.status == 0 and "<U+" in done.out.replace("&lt;", "<")
    assert re.sub("[\n\t]", "", done.out).isprintable()


@pytest.mark.parametrize("terminal", [False, True])
def test_json_is_exact_and_one_harmless_line(fallback_vocab, vocab, terminal):
    def record(*arguments):
        out = run(*arguments, terminal=terminal).out
        assert out[:-1].isprintable()
        return json.loads(out)

    text = ESCAPES + "\x7f\x85\u2028\u2069é€"
    assert record("chunk", vocab, "-t", text)["text"] == text
    assert record("decode", vocab, "--jsonl", "-t", str(list(text.encode())))["text"] == text
    pieces = record("encode", fallback_vocab, "--pieces", "--jsonl", "-t", MARKUP + ESCAPES)
    assert pieces == {"ids": [4], "pieces": [MARKUP + ESCAPES]}


def test_many_chunks_from_a_file_whose_name_is_not_utf8(vocab, monkeypatch):
    text = "the cat. " * 200
    source = Input("\udcff.txt", given=text.encode())
    monkeypatch.setattr("tokenloom.cli.chunk.inputs", lambda *_: [source])
    rows = map(json.loads, run("chunk", vocab, "--max-tokens", 9).out.splitlines())
    expected = load(vocab).chunk(text, 9)
    assert list(rows) == [{"file": source.name, **part._asdict()} for part in expected]


@given(st.lists(st.integers(0, 5)), st.sampled_from("HI"), st.integers(1, 9))
def test_cells_and_rows(ids, kind, room):
    view = memoryview(array(kind, ids))
    assert tally(view, 6).tolist() == [ids.count(i) for i in range(6)]
    distinct, numbers = number_cells(view, bytes([0, 0, 0, 0, 1, 1]))
    spelled = ["".join(map(str, cell)) for cell in distinct]
    assert [spelled[i] for i in numbers] == re.findall(".[45]*", "".join(map(str, ids)))
    assert len(set(distinct)) == len(distinct)
    starts = find_rows(numbers, list(map(len, distinct)), [0 in cell for cell in distinct], room)
    rows = []
    for cell in map(spelled.__getitem__, numbers):
        if not rows or "0" in rows[-1] or len(rows[-1] + cell) > room:
            rows.append("")
        rows[-1] += cell
    table = Spellings(lambda i: spelled[i].encode(), len(spelled))
    assert table.lines(numbers, starts, b"").decode().splitlines() == rows


def test_an_id_past_its_table_is_refused():
    with pytest.raises(IndexError):
        tally(memoryview(array("H", [6])), 6)


def test_inspect(vocab):
    lines = [line.split(None, 1) for line in run("inspect", vocab).out.splitlines()]
    assert ["ids", "262"] in lines and ["model", "BPE(byte_level=True)"] in lines
    assert ["template", "$A <|end|>"] in lines
    listed = run("inspect", vocab, "--tokens").out.splitlines()
    assert listed[-3:] == ["258\tĠthe", "260\t<|end|>", "261\t<U+0020><U+0020>"]


def test_compare(vocab, fallback_vocab, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    (first := tmp_path / "1.txt").write_bytes("aéa語".encode())
    (second := tmp_path / "2.txt").write_bytes(b"")
    lines = run("compare", vocab, fallback_vocab, "--on", first, second).out.splitlines()
    assert lines[0] == f"{first}: 7 bytes" and lines[5] == f"{second}: 0 bytes"
    assert lines[2].split()[1:] == ["7", "█" * 14, "1.00", "0.00%", "0.00%"]
    assert lines[3].split()[1:] == ["5", "█" * 10, "1.40", "20.00%", "40.00%"]
    assert "<b>[red]<U+001B>.loom" in lines[3]
    assert lines[7].split()[1:] == ["0", "-", "-", "-"]
