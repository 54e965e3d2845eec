"""Finding where a budget of tokens ends."""
