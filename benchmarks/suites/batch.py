"""A whole corpus in one call: as documents, or as one string."""

from itertools import pairwise

from benchmarks.suite import Result, Suite, Trial, as_list, checksums, megabytes_of, touch_memory

CHECKED_DOCUMENTS = 100
CHECKED_IDS = 50_000


class Batch(Suite):
    name = "batch"
    title = "encode_batch, one thread"
    core = True
    screening_megabytes = 2
    timeout = 30

    def measure(self, trial: Trial) -> Result:
        documents = trial.documents()
        result, batch = time_batch(self, trial, documents)
        result.checksums = checksums(trial.load().row(batch, index) for index in spread(documents))
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        documents = trial.documents()
        return checksums(trial.load().encode_each(documents[index] for index in spread(documents)))


class TwoThreads(Batch):
    name = "threads"
    title = "encode_batch, two threads"
    threads = 2


class OneString(Batch):
    name = "string"
    title = "One long string, two threads"
    threads = 2

    def measure(self, trial: Trial) -> Result:
        result, batch = time_batch(self, trial, ["".join(trial.documents())])
        result.checksums = block_checksums(as_list(trial.load().row(batch, 0)[: 2 * CHECKED_IDS]))
        return result

    def reference(self, trial: Trial) -> frozenset[int]:
        (ids,) = trial.load().encode_each(["".join(trial.documents()[:CHECKED_DOCUMENTS])])
        return block_checksums(ids[:-100][:CHECKED_IDS])


def time_batch(suite: Suite, trial: Trial, texts: list[str]) -> tuple[Result, object]:
    engine, megabytes = trial.load(), megabytes_of(texts)
    engine.encode_batch(["hello"])  # imports whatever the result needs
    if not trial.screening:
        touch_memory()
    with suite.stopwatch(megabytes) as result:
        batch = engine.encode_batch(texts)
    return result, batch


def spread(documents: list[str]) -> range:
    return range(0, len(documents), max(1, len(documents) // CHECKED_DOCUMENTS))


def block_checksums(ids: list[int]) -> frozenset[int]:
    """The ids themselves say where blocks end, so one extra id spoils only its own block."""
    ends = [at for at, (left, right) in enumerate(pairwise(ids)) if (31 * left + right) % 251 == 0]
    return checksums(ids[start:end] for start, end in pairwise([0, *ends]))
