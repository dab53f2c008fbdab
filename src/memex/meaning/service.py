"""What the model's process does with a request."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path

import numpy as np

from memex.encryption.key import Key
from memex.meaning import files, geometry
from memex.meaning.encoder import Encoder
from memex.meaning.matrix import Matrix
from memex.meaning.process import Embed, Find, Near
from memex.store import vectors
from memex.store.database import Database
from memex.store.vectors import Embedding
from memex.text.words import split_words

# The likeness that the best passage must reach. A few words come near to something by chance
# far more easily than a whole question does.
_WORDS, _BARS = (2, 5), (0.38, 0.26)
# The model knows the words of real languages, and cuts anything else into tiny pieces.
_LEAST_BYTES_PER_TOKEN, _GIBBERISH_BAR = 2.6, 0.5
# The more passages there are, the nearer the luckiest of them comes.
_SMALL_VAULT, _RISE_PER_TENFOLD = 1000, 0.03
_SHARE_OF_THE_BEST = 0.5


def least_likeness(question: str, tokens: int, best: float, passages: int) -> float:
    """What a passage needs to match by its meaning alone. Infinite if none does."""
    if (len(question.encode()) + 1) / tokens < _LEAST_BYTES_PER_TOKEN:
        bar = _GIBBERISH_BAR
    else:
        bar = float(np.interp(len(split_words(question)), _WORDS, _BARS))
    bar += _RISE_PER_TENFOLD * math.log10(max(passages / _SMALL_VAULT, 1))
    return _SHARE_OF_THE_BEST * best if best >= bar else math.inf


_MAX_THREADS = 4
_QUESTION_TOKENS = 256


class Service:
    def __init__(self, data_dir: Path, *, key: Key | None = None) -> None:
        self._data_dir, self._key = data_dir, key
        folder = files.folder_in(data_dir)
        files.check(folder)
        self._encoder = Encoder(folder)
        self._matrix = Matrix()
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))

    @cached_property
    def _database(self) -> Database:
        return Database(self._data_dir, key=self._key)

    def _embed(self, text: str) -> Embedding:
        return geometry.pack(geometry.content_of(self._encoder.encode(text)))

    def _find(self, request: Find) -> list[Near]:
        question = geometry.content_of(self._encoder.encode(request.text, _QUESTION_TOKENS))
        matrix = self._matrix
        with self._database.read() as sql:
            matrix.catch_up(sql)
            scores = matrix.likeness(question.whole)
            rows = set(matrix.rows_of(request.also).tolist())
            if request.items:
                rows.update(matrix.nearest(sql, scores, request.where, request.items))
            best = max((float(scores[row]) for row in rows), default=0.0)
            least = least_likeness(request.text, len(question.tokens), best, len(scores))
            found = []
            for row in sorted(rows):
                serial, passage, _ = matrix.rows[row].tolist()
                overall = float(scores[row])
                in_detail = geometry.likeness_in_detail(question, vectors.details_of(sql, serial))
                found.append(Near(passage, serial, overall, in_detail, overall >= least))
        return found

    def answer(self, request: Embed | Find) -> list[Embedding] | list[Near]:
        if isinstance(request, Find):
            return self._find(request)
        return list(self._pool.map(self._embed, request.texts))
