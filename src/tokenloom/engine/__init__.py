"""Turns a Definition into tables for the kernels. Knows no file format and no model's name."""
