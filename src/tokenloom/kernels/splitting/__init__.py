"""From a chunk to its pieces."""
