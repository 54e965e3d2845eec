"""Random and n-best encodings. Nothing is cached, so a text goes whole through the pipeline."""
