"""Runs one harness: `python -m fuzz.driver HARNESS FINDINGS SECONDS INPUTS [-option...]`.

A memory fault or a hang ends the run, and leaves its input in FINDINGS. A wrong exception is saved
there too, once for each place that raises it, and the run goes on. Given a file in place of INPUTS,
it tries that input alone.

All times are processor time, so that a busy machine neither shortens a run nor looks like a hang.
"""

import os
import signal
import sys
import traceback
from pathlib import Path
from random import Random
from time import process_time

import atheris

from fuzz.mutation import mutate_json, overwrite

# Left active, so that modules which load on first use guide the search too. The kernels always do.
PARSERS = ["formats", "texts", "corpus", "chat", "engine.patterns.parser"]
PARSERS += ["engine.patterns.characters"]
atheris.instrument_imports(include=[f"tokenloom.{part}" for part in PARSERS]).__enter__()

from fuzz import harnesses  # noqa: E402

HANG_SECONDS = 60


class Run:
    def __init__(self, name: str, findings: Path, seconds: float) -> None:
        self.harness = getattr(harnesses, f"try_{name}")
        self.findings, self.seconds = findings, seconds
        self.started = process_time()
        self.executions = self.accepted = 0

    def try_one(self, data: bytes) -> None:
        (unfinished := self.findings / "unfinished").write_bytes(data)
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)  # its signal ends the process
        self.executions += 1
        try:
            self.accepted += self.harness(data)
        except Exception as error:
            self.keep(error, data)
        unfinished.unlink()
        if (spent := process_time() - self.started) >= self.seconds:
            counts = f"{self.executions:,} executions, {self.accepted:,} accepted"
            print(f"{spent:.0f} processor seconds, {counts}", file=sys.stderr, flush=True)
            os._exit(0)  # libFuzzer takes any other way out for a crash

    def keep(self, error: Exception, data: bytes) -> None:
        place = traceback.extract_tb(error.__traceback__)[-1]
        label = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        if not (path := self.findings / label).exists():
            path.write_bytes(data)
            traceback.print_exception(error)


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    random = Random(seed)
    changed = mutate_json(data, random) if random.random() < 0.7 else None
    if not changed and random.random() < 0.5:
        changed = overwrite(data, random)
    return (changed or atheris.Mutate(data, max_size))[:max_size]


name, findings, seconds, *arguments = sys.argv[1:]
run = Run(name, Path(findings), float(seconds))
atheris.Setup([sys.argv[0], *arguments], run.try_one, custom_mutator=mutate)
atheris.Fuzz()
