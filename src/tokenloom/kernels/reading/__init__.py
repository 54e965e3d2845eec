"""The bulk of a vocabulary file, read straight into flat arrays. Nothing in it is trusted."""
