"""How vectors are stored and compared.

A passage has one vector for the whole, which finds candidates, and details: the signs of its
tokens' vectors, which tell whether each part of a question is answered.
"""

import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memex.meaning.files import DIMENSIONS
from memex.meaning.weights import Floats
from memex.store.vectors import Embedding

# What text without any content looks like. Made by scripts/make_meaning_noise.py.
NOISE = Path(__file__).with_name("noise.npz")
_LEAST_DETAILS = 16
# Among more details, one is near to any token by luck. This is taken off for each e-fold.
_LUCK = 0.025


class Encoded(NamedTuple):
    """The model's output, each vector of length 1."""

    whole: Floats
    tokens: Floats


def unit(vectors: NDArray[Any]) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)


@cache
def _noise() -> Encoded:
    with np.load(NOISE) as stored:
        return Encoded(stored["directions"], stored["token"])


def content_of(encoded: Encoded) -> Encoded:
    """Less what all text shares. Otherwise "ok" or a hash is the nearest thing to any question."""
    directions, token = _noise()
    whole = encoded.whole - directions @ encoded.whole @ directions
    return Encoded(unit(whole), unit(encoded.tokens - token))


def _halved(tokens: Floats) -> Floats:
    """Adds the half that most repeats earlier tokens to those that it repeats."""
    likeness = np.tril(tokens @ tokens.T + 2, -1)
    kept = np.argsort(likeness.max(axis=1))[: max(len(tokens) // 2, _LEAST_DETAILS)]
    parents = likeness.argmax(axis=1)
    parents[kept] = kept
    for _ in range(len(tokens).bit_length()):
        parents = parents[parents]
    sums: Floats = (parents == kept[:, None]).astype(np.float32) @ tokens
    return sums


def pack(content: Encoded) -> Embedding:
    vector = np.rint(content.whole * (127 / np.abs(content.whole).max())).astype(np.int8)
    return Embedding(vector.tobytes(), np.packbits(_halved(content.tokens) > 0).tobytes())


def likeness_in_detail(question: Encoded, details: bytes) -> float:
    """How near a passage's nearest detail is to each of the question's tokens, on average."""
    bits = np.unpackbits(np.frombuffer(details, np.uint8)).reshape(-1, DIMENSIONS)
    best = (bits.astype(np.float32) @ question.tokens.T).max(axis=0).sum()
    # Bits of 0 and 1 stand for -1 and 1.
    cosines = float(2 * best - question.tokens.sum()) / math.sqrt(DIMENSIONS)
    return cosines / len(question.tokens) - _LUCK * math.log(len(bits))
