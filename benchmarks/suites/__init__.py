"""Every `Suite` with a `name`, in any module here, is found by `python -m benchmarks`."""
