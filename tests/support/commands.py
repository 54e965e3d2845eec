"""Runs the command line in this process."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from tokenloom.cli import main

sends_ctrl_c = pytest.mark.skipif(sys.platform == "win32", reason="cannot send SIGINT to a child")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments, stdin=b"", terminal=False):
    """With `terminal`, standard output claims to be one."""
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8", newline=""), io.StringIO()
    out.isatty = lambda: terminal
    given = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
    with redirect_stdout(out), redirect_stderr(err), mock.patch.object(sys, "stdin", given):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as end:
            status = end.code
    out.flush()
    return Outcome(status, out.buffer.getvalue().decode(), err.getvalue())
