"""A copy of the vault's vectors, in the model's process, and the search through it."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import apsw
import numpy as np
from numpy.typing import NDArray

from memex.filters import AnyFilter, matching
from memex.meaning.files import DIMENSIONS
from memex.meaning.weights import Floats
from memex.store import index, vectors
from memex.store.index import key_of

# So many rows, as floats, fit the processor's cache.
_BLOCK_ROWS = 256
_LOADED_ROWS = 8192
_PASSAGES_PER_ITEM = 3
_ROW = np.dtype([("serial", np.int64), ("passage", np.int64), ("scale", np.float32)])

Rows = NDArray[np.intp]


def _best_first(scores: Floats, rows: Rows, step: int) -> Iterator[Rows]:
    """In growing portions, so that the many that are never looked at are never sorted."""
    while len(rows):
        order = np.argpartition(-scores[rows], min(step, len(rows) - 1))
        best, rows = rows[order[:step]], rows[order[step:]]
        yield best[np.argsort(-scores[best], kind="stable")]
        step *= 2


class Matrix:
    def __init__(self) -> None:
        # Only the first `len(self.rows)` are in use.
        self._vectors = np.empty((0, DIMENSIONS), np.int8)
        self.rows = np.empty(0, _ROW)
        self._erasures: int | None = None

    def catch_up(self, sql: apsw.Connection) -> None:
        if (erasures := vectors.erasures(sql)) != self._erasures and len(self.rows):
            self._keep(np.isin(self.rows["serial"], vectors.serials(sql)))
        self._erasures = erasures
        added = vectors.after(sql, int(self.rows["serial"].max(initial=0)))
        while some := list(islice(added, _LOADED_ROWS)):
            self._append(some)

    def _keep(self, is_kept: NDArray[np.bool_]) -> None:
        """The last rows move into the holes, which is far quicker than closing them up."""
        count = int(is_kept.sum())
        holes, movers = np.flatnonzero(~is_kept[:count]), count + np.flatnonzero(is_kept[count:])
        self._vectors[holes], self.rows[holes] = self._vectors[movers], self.rows[movers]
        self._vectors[count : len(self.rows)] = 0
        self.rows = self.rows[:count]

    def _append(self, stored: list[tuple[int, int, bytes]]) -> None:
        serials, passages, blobs = zip(*stored, strict=True)
        added = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, DIMENSIONS)
        rows = np.empty(len(added), _ROW)
        rows["serial"], rows["passage"] = serials, passages
        rows["scale"] = 1 / np.linalg.norm(added.astype(np.float32), axis=1)
        start, end = len(self.rows), len(self.rows) + len(added)
        if end > len(self._vectors):
            grown = np.empty((2 * end, DIMENSIONS), np.int8)
            grown[:start] = self._vectors[:start]
            self._vectors = grown
        self._vectors[start:end] = added
        self.rows = np.concatenate([self.rows, rows])

    def likeness(self, question: Floats) -> Floats:
        """Each row's cosine."""
        scores = np.empty(len(self.rows), np.float32)
        used = self._vectors[: len(scores)]
        for start in range(0, len(scores), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            np.dot(used[block].astype(np.float32), question, out=scores[block])
        scores *= self.rows["scale"]
        return scores

    def rows_of(self, passages: list[int] | NDArray[np.int64]) -> Rows:
        return np.flatnonzero(np.isin(self.rows["passage"], passages))

    def _passing(self, sql: apsw.Connection, rows: Rows, where: AnyFilter) -> list[tuple[int, int]]:
        """Each with its item's key."""
        keys = list(map(key_of, self.rows["passage"][rows].tolist()))
        passed = matching(sql, list(set(keys)), where)
        return [(row, key) for row, key in zip(rows.tolist(), keys, strict=True) if key in passed]

    def nearest(
        self, sql: apsw.Connection, scores: Floats, where: AnyFilter, items: int
    ) -> list[int]:
        """The best rows of the best items that pass the filter."""
        step = 8 * items
        portions = _best_first(scores, np.arange(len(scores)), step)
        # A filter that few pass is quicker to read from the index, and one that many do is not.
        if (passages := index.few_passages(sql, where, len(scores) // 8 + step)) is not None:
            portions = _best_first(scores, self.rows_of(passages), step)
        chosen: list[int] = []
        taken: Counter[int] = Counter()
        for portion in portions:
            for row, key in self._passing(sql, portion, where):
                taken[key] += 1
                if len(taken) > items:
                    return chosen
                if taken[key] <= _PASSAGES_PER_ITEM:
                    chosen.append(row)
        return chosen
