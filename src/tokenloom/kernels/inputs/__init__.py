"""Offsets, word ids and padded arrays."""
