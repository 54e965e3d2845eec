"""tokenloom.compat.sentencepiece beside sentencepiece, through the same calls."""

from dataclasses import replace

from benchmarks.suite import OURS, Result, Suite, Trial, checksums, megabytes_of
from benchmarks.suites.lines import short_lines
from benchmarks.vocabularies import vocabulary_file

CALLS = (
    *("line", "line-pieces", "line-sample", "line-decode"),
    *("batch", "batch-pieces", "batch-decode"),
)


class SentencePieceLayer(Suite):
    name = "sentencepiece"
    title = "compat.sentencepiece, by call"
    rows = tuple(f"{vocabulary} {call}" for vocabulary in ("llama2", "t5") for call in CALLS)
    megabytes = 4
    target = 5.0

    def peers(self, row: str) -> list[str]:
        return ["sentencepiece"]

    def origin(self, row: str) -> str:
        return "sentencepiece"

    def prepare(self, trial: Trial) -> None:
        super().prepare(replace(trial, row=trial.row.split()[0]))

    def measure(self, trial: Trial) -> Result:
        if trial.engine == OURS:
            import tokenloom.compat.sentencepiece as spm
        else:
            import sentencepiece as spm

        vocabulary, call = trial.row.split()
        path = str(vocabulary_file(vocabulary, "model"))
        processor = spm.SentencePieceProcessor(path, num_threads=trial.threads)
        texts = trial.documents() if call.startswith("batch") else short_lines(trial)
        given = processor.encode(texts) if call.endswith("decode") else texts
        method = {
            "pieces": processor.encode_as_pieces,
            "sample": lambda text: processor.encode(text, enable_sampling=True),
            "decode": processor.decode,
        }.get(call.partition("-")[2], processor.encode)
        method(given[0])
        with self.stopwatch(megabytes_of(texts)) as result:
            rows = method(given) if call.startswith("batch") else list(map(method, given))
        if not call.endswith("sample"):
            result.checksums = checksums(list(repr(row).encode()) for row in rows[:200])
        return result
