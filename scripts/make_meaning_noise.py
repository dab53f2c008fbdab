"""Writes src/memex/meaning/noise.npz: `python scripts/make_meaning_noise.py MODEL_FOLDER`.

The model puts all text that says nothing close together, and close to every short question. This
finds the directions in which such text lies, so that searches can leave them out.
"""

import random
import string
import sys
from pathlib import Path

import numpy as np

from memex.meaning.encoder import Encoder
from memex.meaning.geometry import NOISE
from memex.text.languages import stop_words

DIRECTIONS = 4
_ALPHABETS = (
    string.ascii_lowercase,
    string.ascii_letters + string.digits,
    "0123456789abcdef",
    string.digits + string.punctuation,
    "абвгдежзиклмнопрстуфхцчшщыэюя",
    "bcdfghklmnprstvz" + "aeiou" * 3,
)


def empty_texts():
    """Function words of every language in no order, and random characters."""
    rng = random.Random(0)
    for _, words in sorted(stop_words().items()):
        for count in (1, 1, 1, 1, 2, 2, 3, 3, 5, 8, 13, 30):
            yield " ".join(rng.choices(sorted(words), k=count))
    for alphabet in _ALPHABETS:
        for count in (1, 1, 2, 3) * 10:
            sizes = [rng.randint(3, 12) for _ in range(count)]
            yield " ".join("".join(rng.choices(alphabet, k=size)) for size in sizes)


if __name__ == "__main__":
    vectors, tokens = zip(*map(Encoder(Path(sys.argv[1])).encode, empty_texts()), strict=True)
    directions = np.linalg.svd(vectors, full_matrices=False).Vh[:DIRECTIONS]
    np.savez(NOISE, directions=directions, token=np.vstack(tokens).mean(axis=0))
