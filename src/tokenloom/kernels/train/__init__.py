"""The hot loops of training."""
