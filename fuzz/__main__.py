"""Build the kernels with sanitizers, run the tests on that build, and fuzz each harness.

Needs Linux, clang, atheris and the `dev` extra. Run it from the root of the checkout. Everything
goes to build/checked: the inputs found so far, a log for each harness, and the findings.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import atheris

WORK = Path("build/checked").resolve()
FLAGS = "-O1 -w -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link"
# Tracing each comparison costs the kernels' loops more than it tells the fuzzer.
FLAGS += " -fno-sanitize-coverage=trace-cmp"
READERS = ("json", "model", "tiktoken", "loom", "gguf", "kitoken", "tekken", "lists", "folder")
HARNESSES = (*READERS, "corpus", "pattern", "text")


def build(compiler: str) -> None:
    settings = {"CC": compiler, "LDSHARED": f"{compiler} -shared"}
    places = ["--build-lib", WORK / "lib", "--build-temp", WORK / "objects"]
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", "build", *places],
        env=os.environ | settings | {"TOKENLOOM_CHECKED_FLAGS": FLAGS},
        check=True,
    )


def run_checked(*arguments: object, log: Path | None = None) -> bool:
    """Run Python on the sanitized build, and say whether it succeeded."""
    settings = {
        # The origins throw C++ exceptions, which the sanitizer must be able to find at start-up.
        "LD_PRELOAD": f"{atheris.path()}/asan_with_fuzzer.so libstdc++.so.6",
        "PYTHONPATH": os.pathsep.join([str(WORK / "lib"), "tests"]),
        "PYTHONMALLOC": "malloc",  # so that reading past a bytes object is seen
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2"
        ":quarantine_size_mb=64",
        "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    }
    with open(log or os.devnull, "w") as stream:
        command = [sys.executable, *map(str, arguments)]
        errors = stream if log else None
        return not subprocess.run(command, env=os.environ | settings, stderr=errors).returncode


def fuzz(name: str, seconds: int) -> bool:
    inputs, findings, log = WORK / "inputs" / name, WORK / "findings" / name, WORK / f"{name}.log"
    shutil.rmtree(findings, ignore_errors=True)
    findings.mkdir(parents=True)
    options = [f"-artifact_prefix={findings}/", "-max_len=65536", "-rss_limit_mb=4096"]
    # These two go by the wall clock. The driver watches for hangs itself.
    options += ["-timeout=86400", "-report_slow_units=86400"]
    survived = run_checked("-m", "fuzz.driver", name, findings, seconds, inputs, *options, log=log)
    clean = survived and not any(findings.iterdir())
    report = log.read_text(errors="replace").rstrip()
    edges = [int(count) for count in re.findall(r" cov: (\d+)", report)] or [0]
    summary = f"{report.splitlines()[-1]}; edges reached: {edges[0]:,}, then {edges[-1]:,}"
    print(f"{name}: {summary}" + ("" if clean else f"\n  FAILED: see {log}"), flush=True)
    return clean


def main() -> int:
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="of processor time each (600)")
    parser.add_argument("--jobs", type=int, default=1, help="harnesses to run at once (1)")
    parser.add_argument("--harnesses", nargs="*", choices=HARNESSES, default=HARNESSES)
    parser.add_argument("--tests", nargs="*", default=["tests"], help="none, to run none")
    parser.add_argument("--compiler", default="clang")
    options = parser.parse_args()

    build(options.compiler)
    # A sanitizer's report goes to the real stderr, which pytest must therefore leave alone.
    passed = not options.tests or run_checked("-m", "pytest", "-q", "--capture=sys", *options.tests)
    if unseeded := [name for name in options.harnesses if not (WORK / "inputs" / name).exists()]:
        passed &= run_checked("-m", "fuzz.seeds", WORK / "inputs", *unseeded)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(partial(fuzz, seconds=options.seconds), options.harnesses))
    return 0 if passed and all(results) else 1


sys.exit(main())
