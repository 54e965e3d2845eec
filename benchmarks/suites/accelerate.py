"""A tokenizer of transformers, accelerated and as it comes, through transformers' own calls."""

import json
import os
import shutil
import sys
import tempfile
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.suite import OURS, PerCall, Result, Trial, checksums
from benchmarks.suites.lines import short_lines
from benchmarks.vocabularies import vocabulary_file

BATCH = 256
CHECKED = 3
MODELS = {
    "gpt2": "openai-community/gpt2",
    "bert": "google-bert/bert-base-uncased",
    "roberta": "FacebookAI/roberta-base",
    "xlm-r": "FacebookAI/xlm-roberta-base",
    "t5": "google-t5/t5-small",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
TEMPLATE = "{% for m in messages %}<{{ m.role }}>\n{{ m.content }}{{ pad_token }}\n{% endfor %}"


def load(trial: Trial) -> Any:
    sys.modules["torch"] = None  # type: ignore[assignment]  # unused here, and slow to import
    os.environ["TOKENIZERS_PARALLELISM"] = str(trial.threads > 1)
    from transformers import AutoTokenizer

    with tempfile.TemporaryDirectory() as folder:
        if trial.row == "llama2":
            shutil.copy(vocabulary_file("llama2", "json"), Path(folder, "tokenizer.json"))
            config = json.dumps({"tokenizer_class": "LlamaTokenizer"})
            Path(folder, "tokenizer_config.json").write_text(config)
        tokenizer = AutoTokenizer.from_pretrained(MODELS.get(trial.row, folder))
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.model_max_length = 1 << 30
    if trial.engine == OURS:
        import tokenloom

        tokenloom.accelerate(tokenizer)
    return tokenizer


def batches(texts: list[str]) -> list[list[str]]:
    return [texts[at : at + BATCH] for at in range(0, len(texts), BATCH)]


def to_arrays(tokenizer: Any, *texts: list[str], **options: Any) -> Any:
    return tokenizer(
        *texts, padding=True, truncation=True, max_length=512, return_tensors="np", **options
    )


class Accelerate(PerCall):
    rows = (*MODELS, "llama2")
    megabytes = 1

    def peers(self, row: str) -> list[str]:
        return ["transformers"]

    def origin(self, row: str) -> str:
        return "transformers"

    def prepare(self, trial: Trial) -> None:
        """Each trial fetches what it lacks before its clock starts."""

    def job(self, trial: Trial) -> tuple[Callable[[Any], Any], list[Any]]:
        """A call, and what it is given each time."""
        raise NotImplementedError

    def measure(self, trial: Trial) -> Result:
        call, inputs = self.job(trial)
        call(inputs.pop())
        with self.stopwatch(len(inputs)) as result:
            deque(map(call, inputs), maxlen=0)
        shown = (dict(r) if hasattr(r, "keys") else r for r in map(call, inputs[:CHECKED]))
        result.checksums = checksums(list(repr(found).encode()) for found in shown)
        return result


class AccelerateBatch(Accelerate):
    name = "hf-batch"
    title = f"accelerate: {BATCH} documents a call, cut to 512 tokens, as padded arrays"
    target = 20.0
    megabytes = 4

    def job(self, trial: Trial) -> tuple[Callable[[Any], Any], list[Any]]:
        tokenizer = load(trial)
        return lambda texts: to_arrays(tokenizer, texts), [*batches(trial.documents()), ["a", "b"]]


class AccelerateLines(Accelerate):
    name = "hf-lines"
    title = "accelerate: one short line a call"
    target = 8.0

    def job(self, trial: Trial) -> tuple[Callable[[Any], Any], list[Any]]:
        return load(trial), short_lines(trial)
