"""Import, load a published file, and encode one word, in an interpreter that has done nothing."""

import subprocess
import sys

from benchmarks.suite import Result, Suite, Trial, checksums

ALLOWED_LAG = 0.1

PROGRAM = """
import sys, time
from benchmarks.engines import ENGINES
cpu_start, start = time.process_time(), time.perf_counter()
(ids,) = ENGINES[sys.argv[1]](sys.argv[2], 1).encode_each(["hello"])
print(time.perf_counter() - start, time.process_time() - cpu_start)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0], *ids)
"""


class Start(Suite):
    name = "start"
    title = "Import, load and first encode"
    unit = "ms"
    core = True
    columns = ("start",)
    screening_megabytes = 0

    def measure(self, trial: Trial) -> Result:
        command = [sys.executable, "-c", PROGRAM, trial.engine.partition(":")[0], trial.file()]
        child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            sys.exit(child.stderr)
        seconds, cpu_seconds, kilobytes, *ids = map(float, child.stdout.split())
        return Result(1, seconds, cpu_seconds, kilobytes / 1e3, checksums([map(int, ids)]))

    def figure(self, rate: float) -> float:
        return 1e3 / rate

    def reaches_target(self, rate: float, peer_rate: float) -> bool:
        return rate > 0 and 1 / rate <= 1 / peer_rate + ALLOWED_LAG
