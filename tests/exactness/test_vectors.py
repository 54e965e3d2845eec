"""The kernels are built for several vector widths, and each build must give the same ids."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tokenloom import kernels

RANDOM_TESTS = Path(__file__).with_name("test_random_tokenizers.py")
PROGRAM = """
import sys, pytest, tokenloom.kernels
assert tokenloom.kernels.VECTORS == sys.argv[1]
sys.exit(pytest.main(sys.argv[2:]))
"""


@pytest.mark.parametrize("width", sorted({"portable", *kernels.wide_builds()} - {kernels.VECTORS}))
def test_other_widths(width):
    options = ["-q", "-x", "--hypothesis-profile=brief", "-p", "no:cacheprovider"]
    child = subprocess.run(
        [sys.executable, "-c", PROGRAM, width, RANDOM_TESTS, *options],
        env=os.environ | {"TOKENLOOM_VECTORS": width},
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stdout + child.stderr
