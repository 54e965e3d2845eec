import gzip
import json
import random
import signal
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet
from support.commands import run, sends_ctrl_c
from support.texts import ATOMS, TRICKY, long_text
from tokenizers import Regex, pre_tokenizers

import tokenloom
from tokenloom import ArgumentError, ArgumentTypeError, FormatError, NotFoundError, Tokenizer
from tokenloom.definition import AddedToken, Lowercase, Slot, Template
from tokenloom.texts import files
from tokenloom.trainer import SmallCorpusWarning, _regex, extend, train
from tokenloom.training import counting
from tokenloom.training.drafts import new_draft
from tokenloom.training.options import Options
from tokenloom.training.progress import Progress

ALGORITHMS = ["bpe", "unigram", "wordpiece", "wordlevel"]


def learned(tokenizer):
    return list(map(tokenizer.id_to_token, range(tokenizer.vocab_size)))


@pytest.mark.parametrize("options", [{}, {"byte_level": False}, {"algorithm": "unigram"}])
def test_any_text_round_trips(corpus, options):
    tokenizer = train(corpus, vocab_size=700, special_tokens=["<s>"], **options)
    assert tokenizer.vocab_size == 700
    for text in [*TRICKY, long_text(5000)]:
        text = text.replace("▁", "") if options else text
        assert tokenizer.decode(tokenizer.encode(text)) == text
        assert tokenizer.decode(tokenizer.encode(text, parse_special_tokens=True)).count(
            " "
        ) == text.count(" ")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threads_order_and_source_change_nothing(corpus, algorithm, tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "_BATCH_CHARACTERS", 3000)
    monkeypatch.setattr(files, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(files, "_READ_BYTES", 1000)
    lines = [f"{text}\n" for text in corpus]
    (tmp_path / "a.TXT").write_text("".join(lines[:500]), "utf-8-sig", newline="\r\n")
    rows = "".join(json.dumps({"body": line}) + "\n" for line in lines[500:1000])
    (tmp_path / "b.jsonl.gz").write_bytes(gzip.compress(rows.encode()))
    mixed = iter([*lines[:999:-1], tmp_path / "b.jsonl.gz", tmp_path / "a.TXT"])
    options = {"algorithm": algorithm, "vocab_size": 700}
    expected = train(lines, threads=1, **options).definition
    assert train(mixed, threads=5, field="body", **options).definition == expected


def test_counts_survive_more_distinct_chunks_than_a_thread_keeps():
    text = " ".join(map(str, range(700_000)))
    corpus = ["often " * 3 + "twice", text, "often twice 699999 699999"]
    tokenizer = train(corpus, algorithm="wordlevel", vocab_size=5, threads=1)
    assert learned(tokenizer) == ["[UNK]", "often", "699999", "twice", "0"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_text_yields_a_special_token_however_common_it_is(corpus, algorithm):
    corpus = corpus + ["STOP"] * 500
    tokenizer = train(corpus, algorithm=algorithm, vocab_size=600, special_tokens=["STOP"])
    assert learned(tokenizer).count("STOP") == 1
    assert tokenizer.special_tokens["STOP"] not in tokenizer.encode("STOP")


@pytest.mark.parametrize("algorithm", ["unigram", "wordpiece", "wordlevel"])
def test_longest_token(corpus, algorithm):
    tokenizer = train(corpus, algorithm=algorithm, vocab_size=500, longest_token=4)
    tokens = [token.removeprefix("##") for token in learned(tokenizer) if token[0] not in "<["]
    assert max(map(len, tokens)) == 4


def test_character_coverage_and_initial_alphabet(corpus):
    options = {"algorithm": "unigram", "vocab_size": 600}
    assert train([*corpus, "Ω"], **options).pieces("Ω") == ["<0xCE>", "<0xA9>"]
    assert train([*corpus, "Ω"], character_coverage=1, **options).pieces("Ω") == ["Ω"]
    assert train(corpus, initial_alphabet="Ω", **options).pieces("Ω") == ["Ω"]


def test_like_keeps_the_pipeline_added_tokens_and_template(corpus, new_language):
    base = train(corpus, algorithm="wordpiece", vocab_size=300, normalization="lowercase")
    old = replace(
        base.definition,
        added_tokens=(
            *base.definition.added_tokens,
            AddedToken("[CLS]", 300, True),
            AddedToken("βα", 301),
        ),
        template=Template((Slot(300), Slot("A"))),
        roles=(("cls", 300),),
    )
    new = train(new_language, like=Tokenizer(old), vocab_size=200, special_tokens=["[X]"])
    assert new.vocab_size == 200
    assert new.special_tokens == {"[UNK]": 0, "[CLS]": 1, "[X]": 3}
    assert new.roles == {"cls": 1}
    assert new.pieces("Fβα") == ["[CLS]", "f", "βα"]


@pytest.mark.parametrize(
    "name",
    ["llama2.model", "llama2.json", "xlnet_base_cased.json", "clip_base.json", "gpt_neox.json"],
)
def test_like_a_published_vocabulary(corpus, held_out, vocab_file, name):
    old = tokenloom.load(vocab_file(name))
    new = train(corpus, like=old, vocab_size=1200)
    assert (new.vocab_size, new.special_tokens.keys()) == (1200, old.special_tokens.keys())
    assert new.pieces("") == old.pieces("")
    assert sum(map(new.count, held_out)) < sum(map(old.count, held_out))
    plain = "Bada kimo tarupe."
    assert new.decode(new.encode(plain)) == old.decode(old.encode(plain))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_small_corpus_gives_a_smaller_vocabulary_and_says_so(algorithm):
    with pytest.warns(SmallCorpusWarning, match=r"only \d+ of the 5,000"):
        tokenizer = train(["lowlow"] * 2, algorithm=algorithm, vocab_size=5000)
    assert tokenizer.pieces("lowlow") == ["lowlow"]


@pytest.mark.filterwarnings("ignore::tokenloom.trainer.SmallCorpusWarning")
@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
@pytest.mark.parametrize("letters", ["a", "acgt"])
def test_one_enormous_word(algorithm, letters):
    word = "".join(random.Random(0).choices(letters, k=300_000))
    tokenizer = train([word], algorithm=algorithm, vocab_size=1000)
    assert tokenizer.count(word) < len(word) / 3


@pytest.mark.parametrize(
    ("corpus", "options", "error", "message"),
    [
        ([], {}, ArgumentError, "no words"),
        (["", " \n"], {"algorithm": "wordpiece"}, ArgumentError, "no words"),
        ("text", {}, ArgumentTypeError, r"\[Path\(name\)\]"),
        (["a", None], {}, ArgumentTypeError, "item 1"),
        (["a"], {"vocab_size": 255}, ArgumentError, "at least 256"),
        (["ab ba"], {"vocab_size": 4, "algorithm": "wordpiece"}, ArgumentError, "at least 5"),
        (["a"], {"vocab_size": 1e3}, ArgumentTypeError, "integer"),
        (["a"], {"vocab_size": 1 << 40}, ArgumentError, "vocab_size"),
        (["a"], {"algorithm": "lzw"}, ArgumentError, "one of bpe"),
        (["a"], {"special_tokens": "<s>"}, ArgumentTypeError, "list"),
        (["a"], {"special_tokens": [""]}, ArgumentError, "empty"),
        (["a"], {"special_tokens": ["a"]}, ArgumentError, "token of a byte"),
        (["a"], {"special_tokens": ["▁"], "byte_level": False}, ArgumentError, "or a space"),
        (["a"], {"pattern": "("}, tokenloom.TokenloomError, r"\("),
        (["a"], {"pattern": 5}, ArgumentTypeError, "pattern"),
        (["a"], {"normalization": "upper"}, ArgumentError, "nfkc"),
        (["a"], {"byte_fallback": True}, ArgumentError, "byte_level=False"),
        (["a"], {"character_coverage": 99.5}, ArgumentError, "at most 1"),
        (["a"], {"like": "gpt2"}, ArgumentTypeError, "tokenloom.load"),
    ],
)
def test_bad_arguments(corpus, options, error, message):
    with pytest.raises(error, match=message):
        train(corpus, **{"vocab_size": 300, **options})


def test_the_first_bad_line_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_BYTES", 100)
    monkeypatch.setattr(files, "_READ_BYTES", 100)
    (path := tmp_path / "a.jsonl").write_text('{"text": "fine"}\n' * 70 + "{oops\n" * 900)
    with pytest.raises(FormatError, match=r"a\.jsonl:71: broken JSON"):
        train([path], vocab_size=300, threads=4)
    with pytest.raises(NotFoundError, match="missing"):
        train([path, tmp_path / "missing"], vocab_size=300)


def test_the_progress_bar_goes_to_standard_error(corpus, capsys):
    train(corpus, vocab_size=300, progress=True)
    out, err = capsys.readouterr()
    assert "Merging" in err
    assert not out


def test_the_command_trains_and_extends(corpus, new_language, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(corpus), "utf-8")
    first, second = tmp_path / "a.model", tmp_path / "b.json"
    result = run(
        "train", tmp_path / "a.txt", "--algorithm", "unigram", "--vocab-size", 600, "-o", first
    )
    assert (result.status, result.out) == (0, f"{first}: Unigram, 600 ids\n")
    rows = "\n".join(json.dumps({"t": text}) for text in new_language).encode()
    result = run(
        "train", "--extend", first, "--new-tokens", 50, "--field", "t", "-o", second, stdin=rows
    )
    expected = extend(tokenloom.load(first), new_language, new_tokens=50)
    assert f"{expected.tokens_saved:,} saved" in result.out
    assert learned(tokenloom.load(second)) == learned(expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o a.json", "--vocab-size"),
        ("-o a.json --vocab-size 300", "standard input:1: the line is not UTF-8"),
        ("-o a.model --vocab-size 300", "tokenloom: a.model"),
        ("-o a.txt --vocab-size 300", "must end in"),
        ("-o a.json --extend builtin --new-tokens 5 --pattern x", "own pattern"),
    ],
)
def test_the_command_fails_in_one_line(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = run("train", *arguments.split(), stdin=b"\xff")
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert message in result.err
    assert not list(tmp_path.iterdir())


@sends_ctrl_c
def test_ctrl_c_stops_the_command_and_leaves_no_file(tmp_path, corpus):
    command = [
        sys.executable,
        "-m",
        "tokenloom",
        "train",
        "--vocab-size=999",
        "-o",
        tmp_path / "a.json",
    ]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes) as child:
        # The write returns only once the child is reading.
        child.stdin.write("\n".join(corpus * 20).encode())
        child.send_signal(signal.SIGINT)
        assert (child.communicate(timeout=30)[1], child.returncode) == (b"", 130)
    assert not list(tmp_path.iterdir())


def test_a_small_corpus_starts_no_thread(monkeypatch):
    monkeypatch.setattr("threading.Thread", None)
    assert train(["ab ab"], vocab_size=257, threads=4096).pieces("ab") == ["ab"]


def test_normalization_may_be_one_step():
    assert train(["AB"], vocab_size=257, normalization=Lowercase()).pieces("aB") == ["ab"]
    with pytest.raises(ArgumentError, match="not 3"):
        train(["AB"], vocab_size=257, normalization=3)


def test_the_builtin_vocabulary():
    builtin = tokenloom.load("builtin")
    assert (Path(tokenloom.__file__).parent / "data" / "builtin.loom").stat().st_size < 1_000_000
    assert (builtin.vocab_size, builtin.special_tokens) == (100_000, {"<|endoftext|>": 0})
    assert builtin.decode_batch(builtin.encode_batch(TRICKY)) == TRICKY
    for word in [" government", " werden", " который", "我们", " إلى", " için"]:
        assert builtin.count(word) == 1


@pytest.mark.parametrize("pattern", [None, "gpt2", r"\w+'?|\s"])
def test_words_are_the_same_whether_texts_are_scanned_together_or_apart(pattern, tmp_path):
    chooser = random.Random(0)
    lines = ["".join(chooser.choices(ATOMS, k=chooser.randint(0, 5))) for _ in range(4000)]
    (path := tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in lines))
    draft = new_draft("bpe", [], _regex(pattern), (), None, None)
    split = pre_tokenizers.Split(Regex(draft.splitters[0].pattern.source), "isolated")
    expected = Counter(word.encode() for line in lines for word, _ in split.pre_tokenize_str(line))
    for corpus in (lines, [path]):
        assert dict(counting.count_words(draft, corpus, Options(), Progress()).words) == expected


def test_parquet_trains_as_its_texts_do(corpus, tmp_path):
    parquet.write_table(pyarrow.table({"body": corpus}), path := tmp_path / "a.PARQUET", 100)
    expected = train(corpus, vocab_size=400).definition
    assert train([path], vocab_size=400, field="body").definition == expected
    with pytest.raises(tokenloom.FormatError, match="no column 'text', only 'body'"):
        train([path], vocab_size=400)


@pytest.mark.parametrize("name", ["llama3", "cl100k", "o200k_base"])
def test_a_pattern_may_be_named_as_for_loading(name, tmp_path):
    train(["1234567"] * 2, vocab_size=260, pattern=name).save(path := tmp_path / "a.tiktoken")
    assert tokenloom.load(path, pattern=name).pieces("1234567") == ["123", "456", "7"]
    assert tokenloom.load(path, pattern=".+").pieces("1234567") == ["123", "456", "7"]


@pytest.mark.parametrize(("pattern", "cause"), [("lama3", "names no"), ("\udcc3+", "not Unicode")])
def test_a_mistyped_pattern_is_refused(pattern, cause):
    with pytest.raises(tokenloom.ArgumentError, match=cause):
        train(["a"], vocab_size=256, pattern=pattern)
