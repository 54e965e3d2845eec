"""Runs one harness under atheris: `python -m fuzz.driver HARNESS FINDINGS INPUTS [-option...]`.

A memory fault ends the run. A wrong exception is saved, once for each place that raises it, and
the run goes on. Given a file in place of INPUTS, it tries that input alone.
"""

import sys
import traceback
from pathlib import Path
from random import Random

import atheris

from fuzz.mutation import mutate_json

# Left active, so that modules which load on first use guide the search too. The kernels always do.
PARSERS = ["formats", "texts", "engine.patterns.parser", "engine.patterns.characters"]
atheris.instrument_imports(include=[f"tokenloom.{part}" for part in PARSERS]).__enter__()

from fuzz import harnesses  # noqa: E402

name, findings, *arguments = sys.argv[1:]
harness = getattr(harnesses, f"try_{name}")


def try_one(data: bytes) -> None:
    try:
        harness(data)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        label = f"{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
        if not (path := Path(findings, label)).exists():
            path.write_bytes(data)
            traceback.print_exc()


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    random = Random(seed)
    changed = mutate_json(data, random) if random.random() < 0.7 else None
    return (changed or atheris.Mutate(data, max_size))[:max_size]


atheris.Setup([sys.argv[0], *arguments], try_one, custom_mutator=mutate)
atheris.Fuzz()
