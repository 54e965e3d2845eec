"""The folder of downloads, converted files and remembered results."""

import os
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

WORK = Path(os.getenv("TOKENLOOM_BENCH_DIR") or Path(__file__).parent / "work").resolve()


def write(path: Path, data: bytes) -> None:
    """Write all or nothing, so that an interrupted run leaves no half file for the next."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.write_bytes(data)
    partial.replace(path)


def made(name: str, make: Callable[[], bytes]) -> Path:
    """The work file `name`, which `make` fills the first time."""
    if not (path := WORK / name).exists():
        write(path, make())
    return path


def remembered(name: str, compute: Callable[[], Any]) -> Any:
    """What `compute` returns, or returned to an earlier run."""
    with made(f"{name}.pickle", lambda: pickle.dumps(compute())).open("rb") as file:
        return pickle.load(file)
