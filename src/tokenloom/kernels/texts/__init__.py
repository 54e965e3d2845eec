"""The hot loops of reading corpus files."""
