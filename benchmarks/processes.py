"""Run a suite's method in a fresh process, pinned to as many cores as it has threads."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.suite import Trial
from benchmarks.work import WORK

ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Failure:
    reason: str


def interpreter(engine: str) -> str:
    """The Python that has the engine. tokenizers 1.0 needs an environment of its own."""
    if not engine.startswith("tokenizers-1.0"):
        return sys.executable
    folder = Path(os.getenv("TOKENLOOM_BENCH_TOKENIZERS1") or WORK / "tokenizers-1.0")
    python = str(folder / "bin" / "python")
    if not any(folder.glob("lib/*/site-packages/tokenizers")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "tokenizers==1.0.1", "numpy"], check=True)
    return python


def run_fresh(method: Callable[[Trial], Any], trials: Sequence[Trial]) -> list[Any]:
    """Give one engine's trials to one process. After a `Failure`, a new one takes the rest."""
    if not trials:
        return []
    threads = trials[0].threads
    with tempfile.TemporaryDirectory() as folder:
        child = subprocess.run(
            [interpreter(trials[0].engine), "-m", "benchmarks.worker", folder],
            input=pickle.dumps((method, trials)),
            capture_output=True,
            cwd=ROOT,
            env=os.environ | {"RAYON_NUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"},
            preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-threads:]),
        )
        results = [pickle.loads(path.read_bytes()) for path in sorted(Path(folder).iterdir())]
    if len(results) < len(trials):
        results.append(Failure(last_words(child)))
    return results + run_fresh(method, trials[len(results) :])


def last_words(child: subprocess.CompletedProcess[bytes]) -> str:
    if child.returncode == -signal.SIGPROF:
        return "timed out"
    if child.returncode < 0:
        return signal.Signals(-child.returncode).name
    return child.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
