"""The index."""

from memex.store.index.writer import IndexWriter, merge_some

__all__ = ["IndexWriter", "merge_some"]
