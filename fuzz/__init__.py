"""Fuzzing under AddressSanitizer and UBSan. `python -m fuzz --help` says how to run it."""
