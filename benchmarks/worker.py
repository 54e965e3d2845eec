"""The fresh process: takes a method and its trials on standard input, and writes a file each."""

import os
import pickle
import sys
from pathlib import Path

if __name__ == "__main__":
    method, trials = pickle.load(sys.stdin.buffer)
    for number, trial in enumerate(trials):
        Path(sys.argv[1], f"{number:04}").write_bytes(pickle.dumps(method(trial)))
    os._exit(0)  # some engines take long to free their tables
