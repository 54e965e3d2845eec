"""Corpus jobs: from raw files to shards of ids for pre-training, and back to documents."""

from tokenloom.corpus.manifest import Manifest
from tokenloom.corpus.reading import Corpus, open_corpus
from tokenloom.corpus.writing import LeftOutWarning, write_corpus

__all__ = ["Corpus", "LeftOutWarning", "Manifest", "open_corpus", "write_corpus"]
