"""Time each command, as a whole process, beside a short script on the fastest peer library.

A script prints about what its command prints, but checks nothing and escapes nothing.
"""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import corpora
from benchmarks.vocabularies import vocabulary_file

ALLOWANCE = 0.1
"""Seconds by which start-up, and so a command on a tiny input, may be behind."""
TINY_CHARACTERS = 2_000
OURS = "from tokenloom.cli import main; main()"

PRELUDE = """
import gc, sys
gc.disable()
vocab, file, out = sys.argv[1:]
write = sys.stdout.buffer.write
read = lambda: open(file, encoding="utf-8", newline="").read()
lines = lambda: read().split("\\n")[:-1]
"""
# kitoken starts soonest, and the others are the fastest on much text.
LIBRARIES = {
    "kitoken": """
import kitoken
tok = kitoken.Kitoken.from_file(vocab)
encode, encode_all = tok.encode, tok.encode_all
count = lambda text: len(encode(text))
decode_all = lambda rows: [data.decode(errors="replace") for data in tok.decode_all(rows)]
""",
    "gigatoken": """
import gigatoken
tok = gigatoken.Tokenizer(vocab).backend
encode, encode_all = lambda text: tok.encode(text).tolist(), tok.encode_batch_list
count = lambda text: len(tok.encode(text))
decode_all = lambda rows: [tok.decode(row).decode(errors="replace") for row in rows]
""",
    "fastokens": """
import fastokens
tok = fastokens.Tokenizer.from_file(vocab)
def encode_all(texts):
    ids, starts = tok.encode_batch_flat(texts)
    ids, starts = memoryview(ids).cast("I").tolist(), memoryview(starts).cast("Q")
    return [ids[start:end] for start, end in zip(starts, starts[1:])]
""",
}
BATCHES = "kitoken", "fastokens"
JSON = "from msgspec import json\n"
PIECES = JSON + 'pieces = list(json.decode(open(vocab, "rb").read())["model"]["vocab"])\n'
CELLS = """
ids = encode(read())
distinct = list(set(ids))
texts = dict(zip(distinct, decode_all([[i] for i in distinct])))
"""
TOKENIZERS = """
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
options = {"vocab_size": 8000, "show_progress": False}
"""


class Job(NamedTuple):
    command: str
    script: str
    peers: tuple[str, str] = ("kitoken", "gigatoken")
    """For the tiny input, and for the large one."""
    given: str = ""
    """The options of `encode` that make the input from the text. By default it is the text."""
    megabytes: float = 16


def both(peer: str) -> tuple[str, str]:
    return peer, peer


JOBS = {
    "encode": Job(
        "encode {vocab} {file}",
        JSON + 'write(json.encode(encode_all(lines()))[2:-2].replace(b"],[", b"\\n")'
        '.replace(b",", b" "))',
        BATCHES,
    ),
    "encode --pieces": Job(
        "encode {vocab} {file} --pieces",
        PIECES + 'write("\\n".join([" ".join(map(pieces.__getitem__, ids))'
        " for ids in encode_all(lines())]).encode())",
        BATCHES,
    ),
    "encode --pieces --jsonl": Job(
        "encode {vocab} {file} --pieces --jsonl",
        PIECES + 'write(json.Encoder().encode_lines({"ids": ids, "pieces": [pieces[i]'
        " for i in ids]} for ids in encode_all(lines())))",
        BATCHES,
    ),
    "decode": Job(
        "decode {vocab} {file}",
        JSON + 'rows = json.Decoder().decode_lines("[" + read()[:-1].replace(" ", ",")'
        '.replace("\\n", "]\\n[") + "]")\nwrite("\\n".join(decode_all(rows)).encode())',
        given="--no-add-special-tokens",
    ),
    "decode, of JSON Lines": Job(
        "decode {vocab} {file} --jsonl",
        JSON + 'texts = decode_all([row["ids"] for row in json.Decoder().decode_lines(read())])\n'
        'write(json.Encoder().encode_lines({"text": text} for text in texts))',
        given="--jsonl",
    ),
    "decode --pieces": Job(
        "decode {vocab} {file} --pieces",
        JSON + 'find = json.decode(open(vocab, "rb").read())["model"]["vocab"].__getitem__\n'
        'write("\\n".join(decode_all([[*map(find, row.split())] for row in lines()])).encode())',
        given="--pieces",
    ),
    "count": Job("count {vocab} {file}", "print(count(read()))"),
    "count --lines": Job(
        "count {vocab} {file} --lines", 'print("\\n".join(map(str, map(count, lines()))))'
    ),
    "show": Job(
        "show {vocab} {file}",
        CELLS + "above = {i: text.ljust(len(str(i))) for i, text in texts.items()}\n"
        "below = {i: str(i).ljust(len(text)) for i, text in texts.items()}\n"
        'write("\\n".join([" ".join(map(cells.__getitem__, ids[at : at + 12]))'
        " for at in range(0, len(ids), 12) for cells in (above, below)]).encode())",
        megabytes=4,
    ),
    "show --html": Job(
        "show {vocab} {file} --html",
        CELLS + "from html import escape\n"
        "spans = {i: f'<span title={i}>{escape(text)}</span>' for i, text in texts.items()}\n"
        'write("".join(map(spans.__getitem__, ids)).encode())',
        megabytes=4,
    ),
    "inspect": Job("inspect {vocab}", "print(tok.config())", megabytes=0),
    "inspect --tokens": Job(
        "inspect {vocab} --tokens",
        PIECES + 'write("".join([f"{i}\\t{piece}\\n" for i, piece in enumerate(pieces)]).encode())',
        megabytes=0,
    ),
    "compare": Job(
        "compare {vocab} --on {file}",
        'import os\ntokens = count(read())\nprint(tokens, os.stat(file).st_size / tokens, "#" * 9)',
    ),
    "chunk": Job(
        "chunk {vocab} {file}",
        JSON + "import semchunk\n"
        "texts, places = semchunk.chunkerify(count, 512)(read(), offsets=True)\n"
        "write(json.Encoder().encode_lines({'text': text, 'start': start, 'end': end}"
        " for text, (start, end) in zip(texts, places)))",
    ),
    "verify": Job(
        "verify {vocab} {file}",
        "from tokenizers import Tokenizer\n"
        "(origin,) = Tokenizer.from_file(vocab).encode_batch_fast([text := read()])\n"
        "print(encode(text) == origin.ids)",
        megabytes=1,
    ),
    "corpus": Job(
        "corpus {vocab} {file} --out {out}",
        "from array import array\nrows = encode_all([line for line in lines() if line.strip()])\n"
        'open(out, "wb").writelines([array("H", [*ids, 50256]) for ids in rows])',
        BATCHES,
    ),
    "train, BPE": Job(
        "train {file} --vocab-size 8000 --pattern gpt2 --out {out}.json",
        "import gigabpe, json\n"
        'json.dump(gigabpe.train_bpe([file], 8000, pretokenizer="bytelevel"), open(out, "w"))',
        both("gigabpe"),
    ),
    "train, Unigram": Job(
        "train {file} --vocab-size 8000 --algorithm unigram --out {out}.model",
        "from sentencepiece import SentencePieceTrainer\nSentencePieceTrainer.train(input=file,"
        " model_prefix=out, vocab_size=8000, hard_vocab_limit=False, byte_fallback=True)",
        both("sentencepiece"),
        megabytes=1,
    ),
    "train, WordPiece": Job(
        "train {file} --vocab-size 8000 --algorithm wordpiece --out {out}.json",
        TOKENIZERS + "tok = Tokenizer(models.WordPiece())\n"
        "tok.normalizer = normalizers.BertNormalizer(lowercase=False)\n"
        "tok.pre_tokenizer = pre_tokenizers.BertPreTokenizer()\n"
        "tok.train([file], trainers.WordPieceTrainer(**options))\ntok.save(out)",
        both("tokenizers"),
        megabytes=4,
    ),
}


def seconds(program: str, *arguments: object) -> float:
    command = [sys.executable, "-c", program, *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{program}\n{done.stderr.decode()}")
    return time.perf_counter() - start


def input_file(job: Job, text: str, vocab: Path, folder: str) -> Path:
    (path := Path(folder, "text.txt")).write_bytes(text.encode())
    if job.given:
        command = [sys.executable, "-c", OURS, "encode", vocab, path, job.given]
        path.write_bytes(subprocess.check_output(command))
    return path


def cell(job: Job, peer: str, text: str, allowance: float, trials: int) -> str:
    vocab, script = vocabulary_file("gpt2"), PRELUDE + LIBRARIES.get(peer, "") + job.script
    ours = theirs = float("inf")
    with tempfile.TemporaryDirectory() as folder:
        file = input_file(job, text, vocab, folder)
        for trial in range(trials):
            names = {"vocab": vocab, "file": file, "out": Path(folder, str(trial))}
            arguments = [word.format(**names) for word in shlex.split(job.command)]
            ours = min(ours, seconds(OURS, *arguments))
            theirs = min(theirs, seconds(script, vocab, file, Path(folder, "peer")))
    slower = "†" * (ours > theirs + allowance)
    return f"{theirs / ours:.2f}×{slower} {ours * 1e3:,.0f} / {peer} {theirs * 1e3:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.calls.commands", description=__doc__)
    option = parser.add_argument
    option("-k", "--job", default="", metavar="PATTERN", help="only the jobs that match")
    option("-c", "--corpus", choices=corpora.KINDS, default="english")
    option("-t", "--trials", type=int, default=1, help="the best of so many")
    options = parser.parse_args()
    documents = corpora.documents(options.corpus, "second")
    print("A cell reads: ratio, tokenloom's ms / the peer's ms. † is slower.\n")
    print("| Command | Tiny | MB | Large |\n| --- | --- | --- | --- |")
    for name, job in JOBS.items():
        if re.search(options.job, name):
            tiny = documents[0][:TINY_CHARACTERS] + "\n"
            row = [name, cell(job, job.peers[0], tiny, ALLOWANCE, options.trials), "", ""]
            if job.megabytes:
                text = "\n".join(corpora.first_megabytes(documents, job.megabytes)) + "\n"
                size = f"{len(text.encode()) / 1e6:.0f}"
                row[2:] = size, cell(job, job.peers[1], text, 0, options.trials)
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
