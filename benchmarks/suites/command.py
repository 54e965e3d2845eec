"""`tokenloom encode` and `count` on a file, less their start-up, against `encode_batch`."""

import os
import resource
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.suite import OURS, Result, Suite, Trial
from benchmarks.suites.batch import time_batch
from benchmarks.work import made


def english(trial: Trial) -> list[str]:
    return replace(trial, column="english").documents()


def text_file(trial: Trial) -> Path:
    name = f"corpora/{trial.corpora}/english-{trial.megabytes:g}.txt"
    return made(name, lambda: "".join(english(trial)).encode())


def time_command(trial: Trial, file: Path) -> float:
    program = "from tokenloom.cli import main; main()"
    command = [sys.executable, "-c", program, trial.column, trial.file(), file]
    start = time.perf_counter()
    with open(os.devnull, "wb") as nowhere:
        subprocess.run(command, stdout=nowhere, check=True)
    return time.perf_counter() - start


class Command(Suite):
    name = "command"
    title = "The command line on English, against encode_batch"
    target = 0.5
    core = True
    columns = ("encode", "count")

    def peers(self, row: str) -> list[str]:
        return ["encode_batch"]

    def prepare(self, trial: Trial) -> None:
        super().prepare(trial)
        text_file(trial)

    def measure(self, trial: Trial) -> Result:
        if trial.engine != OURS:
            return time_batch(self, replace(trial, engine=OURS), english(trial))[0]
        file = text_file(trial)
        start_up = time_command(trial, made("corpora/word.txt", lambda: b"hello\n"))
        seconds = time_command(trial, file) - start_up
        kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        return Result(file.stat().st_size / 1e6, seconds, peak_megabytes=kilobytes / 1e3)
