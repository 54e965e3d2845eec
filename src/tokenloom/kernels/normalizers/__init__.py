"""The kernels that rewrite text. `engine.normalizers` builds them."""
