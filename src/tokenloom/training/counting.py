"""Streams a corpus through the engine's own steps, on all cores, and counts its words."""

import os
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

from tokenloom import texts
from tokenloom.batch import usable_cores
from tokenloom.definition import Definition, Vocabulary, WordLevel
from tokenloom.engine.assembly import Engine
from tokenloom.errors import ArgumentError, ArgumentTypeError, NotFoundError
from tokenloom.kernels.encoding.encoder import Encoder
from tokenloom.kernels.encoding.rows import Rows
from tokenloom.kernels.train.counter import WordCounter
from tokenloom.kernels.train.words import WordCounts
from tokenloom.training.options import Options
from tokenloom.training.progress import Progress

Corpus = Iterable[str | os.PathLike[str] | texts.Block]

_BATCH_CHARACTERS = 1 << 20
_SMALL_TASK = 1 << 16
_LONGEST_UNDIVIDED = 4 << 20


class Counted(NamedTuple):
    words: WordCounts
    added_tokens: int
    """How often the added tokens that always match were found."""


class _Task(NamedTuple):
    run: Callable[[WordCounter], None]
    size: int


def count_words(
    definition: Definition, corpus: Corpus, options: Options, progress: Progress
) -> Counted:
    """The definition's model plays no part, and special tokens in the corpus are text."""
    if isinstance(corpus, str | bytes | os.PathLike) or not isinstance(corpus, Iterable):
        raise ArgumentTypeError(
            f"the corpus must be an iterable of texts and Paths, not {type(corpus).__name__}; "
            "write [text] or [Path(name)]"
        )
    without_model = replace(definition, model=WordLevel(Vocabulary.from_tokens([])))
    encoder = Engine(without_model, independent_cuts=True).encoder(False)
    words, lock = WordCounts(), threading.Lock()
    new_counter = partial(WordCounter, encoder, words, lock)
    progress.start("Counting words", size := _total_size(corpus), in_bytes=bool(size))
    with closing(_tasks(corpus, encoder, options.field)) as tasks:
        counters = _run(tasks, new_counter, options.threads or usable_cores(), progress)
    if not words.distinct:
        raise ArgumentError("the corpus has no words: give it at least one text that is not blank")
    words.seal()
    return Counted(words, sum(counter.added_tokens for counter in counters))


def _total_size(corpus: Corpus) -> int | None:
    """Known for a list of files, where a missing one is also better found before the work."""
    if not isinstance(corpus, list | tuple) or not all(isinstance(i, os.PathLike) for i in corpus):
        return None
    try:
        return sum(map(os.path.getsize, corpus)) or None
    except OSError as error:
        raise NotFoundError(f"{error.filename}: {error.strerror}") from None


def _tasks(corpus: Corpus, encoder: Encoder, field: str | None) -> Generator[_Task, None, None]:
    batch: list[str] = []
    size = 0
    for number, item in enumerate(corpus):
        if isinstance(item, str):
            batch.append(item)
            size += len(item) + 32
            if size >= _BATCH_CHARACTERS:
                yield from _text_tasks(batch, size, encoder)
                batch, size = [], 0
        elif isinstance(item, texts.Block):
            yield _Task(partial(_count_block, item, encoder), item.stored_size)
        elif isinstance(item, os.PathLike):
            layout = texts.layout_of(os.fspath(item), field, keep_ends=True)
            yield from _tasks(texts.read_file(item, layout), encoder, field)
        else:
            raise ArgumentTypeError(
                f"item {number} of the corpus must be a str or a Path, not {type(item).__name__}"
            )
    yield from _text_tasks(batch, size, encoder)


def _text_tasks(batch: list[str], size: int, encoder: Encoder) -> Iterator[_Task]:
    rows = Rows(encoder, False, None, True)
    rows.add_texts(batch)
    shares = rows.shares()
    for share in shares:
        yield _Task(partial(WordCounter.count_rows, rows=rows, share=share), size // len(shares))


def _count_block(block: texts.Block, encoder: Encoder, counter: WordCounter) -> None:
    packed = block.texts()
    is_padded = isinstance(packed.data, bytearray)
    if is_padded and encoder.cleanup is None and len(packed.data) < _LONGEST_UNDIVIDED:
        counter.count_adjoining(packed.data, bytes(packed.ends))
    elif len(packed.ends):
        rows = Rows(encoder, False, None, True)
        rows.add_packed(*(memoryview(part).cast("B") for part in packed))
        for share in rows.shares():
            counter.count_rows(rows, share)


def _run(
    tasks: Iterator[_Task], new_counter: Callable[[], WordCounter], threads: int, progress: Progress
) -> list[WordCounter]:
    """Only this thread touches the user's iterable. It works too, whenever the queue is full.

    A further thread, with its tables, is added only when those so far fall behind.
    """
    queue: SimpleQueue[tuple[int, _Task] | None] = SimpleQueue()
    errors: dict[int, BaseException] = {}

    def do(number: int, task: _Task, counter: WordCounter) -> None:
        # An earlier task still runs after an error, so the first bad row is the one reported.
        try:
            if not errors or number < min(errors.copy()):
                task.run(counter)
                progress.advance(task.size)
        except Exception as error:
            errors[number] = error

    def finish(counter: WordCounter) -> None:
        do(sys.maxsize, _Task(WordCounter.finish, 0), counter)

    def work(counter: WordCounter) -> None:
        for number, task in iter(queue.get, None):
            do(number, task, counter)
        finish(counter)

    counters = [new_counter()]
    helpers: list[threading.Thread] = []
    try:
        for number, task in enumerate(tasks):
            is_behind = queue.qsize() >= 2 * len(helpers) and (number or task.size > _SMALL_TASK)
            if is_behind and len(counters) < threads:
                counters.append(new_counter())
                helpers.append(threading.Thread(target=work, args=counters[-1:], daemon=True))
                helpers[-1].start()
            if queue.qsize() < 2 * len(helpers):
                queue.put((number, task))
            else:
                do(number, task, counters[0])
            if errors:
                break
    except BaseException as error:
        errors[-1] = error
        raise
    finally:
        for _ in helpers:
            queue.put(None)
    finish(counters[0])
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]
    return counters
