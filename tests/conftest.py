"""Fixtures and settings for every test. The helpers behind them are in `support`."""

import os
import signal

import pytest
from hypothesis import HealthCheck, settings
from support import files

os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ["RUST_BACKTRACE"] = "0"  # origins panic on some random input, and a trace is slow

# `pytest --hypothesis-profile=hunt` tries many new examples where the default repeats a few.
UNHURRIED = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.register_profile("quick", UNHURRIED, max_examples=100, derandomize=True)
settings.register_profile("brief", UNHURRIED, max_examples=25, derandomize=True)
settings.register_profile("hunt", UNHURRIED, max_examples=2_000, derandomize=False)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def vocab_file():
    """`vocab_file("llama2.model")` is the path of a published vocabulary."""
    return files.vocab_file


@pytest.fixture(scope="session")
def hub_file():
    """`hub_file("google-t5/t5-small", "spiece.model")` is the path of a file from the hub."""
    return files.hub_file


def pytest_configure():
    # A run in the background inherits an ignored Ctrl-C, and so would the commands under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
