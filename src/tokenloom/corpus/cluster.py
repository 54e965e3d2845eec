"""Runs a job's units as Ray tasks. Scheduling, and retries after a lost worker, are Ray's."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tokenloom.corpus.manifest import MANIFEST
from tokenloom.corpus.plan import Unit
from tokenloom.corpus.units import Advance, Job, Outcome, run_unit
from tokenloom.errors import ArgumentError, MissingExtraError, TokenloomError

try:
    import ray
except ImportError:
    raise MissingExtraError("a job on a cluster needs Ray: pip install ray") from None

RETRIES = 10


def run_on_ray(
    job: Job, units: list[Unit], threads: int, advance: Advance, address: str
) -> list[Outcome]:
    with _connected(address):
        task = ray.remote(num_cpus=threads, max_retries=RETRIES)(_run)
        shared: Any = ray.put(job)
        running = {task.remote(shared, unit, threads): unit for unit in units}
        outcomes: dict[int, Outcome] = {}
        try:
            while running:
                done, _ = ray.wait(list(running), num_returns=min(len(running), 64), timeout=0.2)
                for reference in done:
                    unit = running.pop(reference)
                    outcomes[unit.number] = _outcome(reference)
                    advance(unit.size)
        finally:
            # No task may outlive the job's hold on the folder.
            for reference in running:
                ray.cancel(reference, force=True)
            if running:
                ray.wait(list(running), num_returns=len(running), timeout=30)
    return [outcomes[unit.number] for unit in units]


@contextmanager
def _connected(address: str) -> Iterator[None]:
    """A connection that the caller made is used, and left open."""
    if ray.is_initialized():
        yield
        return
    # Joining only: a cluster that Ray starts asks the clouds' metadata addresses where it is,
    # even with usage statistics off, and one machine is better served by threads.
    if address == "auto":
        address = os.getenv("RAY_ADDRESS") or address
    if address == "local":
        raise ArgumentError("a job starts no cluster: run `ray start --head`, or leave out --ray")
    try:
        ray.init(address, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError) as error:
        raise ArgumentError(f"cannot join a Ray cluster (is one running?): {error}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _run(job: Job, unit: Unit, threads: int) -> Outcome:
    if not (job.folder.path / MANIFEST).exists():
        raise ArgumentError(f"a worker cannot see {job.folder.path}: every node must mount it")
    return run_unit(job, unit, threads)


def _outcome(reference: "ray.ObjectRef[Outcome]") -> Outcome:
    try:
        return ray.get(reference)
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", None)
        if isinstance(cause, TokenloomError | OSError):
            raise cause from None
        raise ChildProcessError(f"Ray gave up on a task: {cause or error}") from error
