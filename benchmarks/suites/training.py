"""Train a vocabulary from a text file: the whole job, from the import to the finished model."""

import io
import json
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from benchmarks.suite import OURS, Result, Suite, Trial, touch_memory
from benchmarks.work import made, remembered

SIZE = 32_000
GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

# A trainer may return a function that lists its merges, to be compared after the clock stops.
Merges = Callable[[], Iterable[Iterable[str]]] | None


def text_file(trial: Trial) -> Path:
    name = f"corpora/{trial.corpora}/{trial.column}-{trial.megabytes:g}.txt"
    return made(name, lambda: "".join(trial.documents()).replace("\r", "").encode())


def passages(path: Path) -> Iterator[str]:
    """A few thousand characters at a time, which is faster for the peers than line by line."""
    with path.open(encoding="utf-8", newline="\n") as file:
        yield from map("".join, iter(lambda: file.readlines(4_000), []))


def with_tokenloom(algorithm: str, path: Path, threads: int, copies: int = 1) -> Merges:
    from tokenloom.trainer import train

    # gigabpe has no other pattern.
    pattern = GPT2 if algorithm == "bpe" else None
    tokenizer = train(
        [path] * copies, algorithm=algorithm, vocab_size=SIZE, pattern=pattern, threads=threads
    )

    def merges() -> list[list[str]]:
        with tempfile.TemporaryDirectory() as folder:
            tokenizer.save(saved := Path(folder, "tokenizer.json"))
            pairs = json.loads(saved.read_bytes())["model"]["merges"]
        return [pair.split(" ") if isinstance(pair, str) else pair for pair in pairs]

    return merges if algorithm == "bpe" else None


def with_gigabpe(algorithm: str, path: Path, threads: int) -> Merges:
    import gigabpe

    _, merges = gigabpe.train_bpe([str(path)], SIZE, pretokenizer="bytelevel", threads=threads)
    return lambda: merges


def with_rustbpe(algorithm: str, path: Path, threads: int) -> None:
    import rustbpe

    rustbpe.Tokenizer().train_from_iterator(passages(path), SIZE, pattern=GPT2)


def with_sentencepiece(algorithm: str, path: Path, threads: int) -> None:
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=path,
        model_writer=io.BytesIO(),
        vocab_size=SIZE,
        hard_vocab_limit=False,
        byte_fallback=True,
        num_threads=threads,
        minloglevel=2,
    )


def with_tokenizers(algorithm: str, path: Path, threads: int) -> Merges:
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers

    options = {"vocab_size": SIZE, "show_progress": False}
    if algorithm == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        tokenizer.train([str(path)], trainers.BpeTrainer(initial_alphabet=alphabet, **options))
        return lambda: json.loads(tokenizer.to_str())["model"]["merges"]
    if algorithm == "unigram":
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(**options)
    else:
        tokenizer = Tokenizer(models.WordPiece())
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        trainer = trainers.WordPieceTrainer(**options)
    tokenizer.train_from_iterator(passages(path), trainer)
    return None


TRAINERS = {
    OURS: with_tokenloom,
    "gigabpe": with_gigabpe,
    "rustbpe": with_rustbpe,
    "sentencepiece": with_sentencepiece,
    "tokenizers": with_tokenizers,
}


class Training(Suite):
    """Each BPE merge, with its rank, is a checksum, so that a trainer that differs is shown."""

    rivals: tuple[str, ...]

    def peers(self, row: str) -> list[str]:
        return list(self.rivals)

    def origin(self, row: str) -> str:
        return "tokenizers"

    def prepare(self, trial: Trial) -> None:
        text_file(trial)

    def measure(self, trial: Trial) -> Result:
        path = text_file(trial)
        touch_memory()
        with self.stopwatch(path.stat().st_size / 1e6) as result:
            merges = TRAINERS[trial.engine](trial.row, path, trial.threads)
        ranked = enumerate(merges() if merges else ())
        result.checksums = frozenset(zlib.crc32(f"{i} {a} {b}".encode()) for i, (a, b) in ranked)
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        name = f"results/{trial.corpora}/merges-{trial.column}-{trial.megabytes:g}"
        return remembered(name, lambda: self.measure(trial).checksums)


class Bpe(Training):
    name = "train-bpe"
    title = "Training 32,000 BPE tokens, one thread"
    rows = ("bpe",)
    rivals = ("gigabpe", "rustbpe", "tokenizers")
    screening_megabytes = 4


class Unigram(Training):
    name = "train-unigram"
    title = "Training 32,000 Unigram tokens, one thread"
    rows = ("unigram",)
    rivals = ("sentencepiece", "tokenizers")
    target = 3
    most_trials = 1


class WordPiece(Training):
    name = "train-wordpiece"
    title = "Training 32,000 WordPiece tokens, one thread"
    rows = ("wordpiece",)
    rivals = ("tokenizers",)
    target = 5
    most_trials = 1


class BpeOnTwo(Bpe):
    name = "train-bpe-2"
    title = "Training 32,000 BPE tokens, two threads"
    threads = 2


class UnigramOnTwo(Unigram):
    name = "train-unigram-2"
    title = "Training 32,000 Unigram tokens, two threads"
    threads = 2


class WordPieceOnTwo(WordPiece):
    name = "train-wordpiece-2"
    title = "Training 32,000 WordPiece tokens, two threads"
    threads = 2


class TenTimes(Training):
    """Ten times the text and the same distinct words: the peak memory should not rise."""

    name = "train-memory"
    title = "Training on ten copies of each corpus, two threads"
    rows = ("bpe", "unigram", "wordpiece")
    rivals = ()
    threads = 2
    most_trials = 1

    def measure(self, trial: Trial) -> Result:
        path = text_file(trial)
        touch_memory()
        with self.stopwatch(10 * path.stat().st_size / 1e6) as result:
            with_tokenloom(trial.row, path, trial.threads, copies=10)
        return result
