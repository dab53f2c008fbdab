"""Tells a match from what is merely nearest. Something is nearest even to nonsense."""

import math

import numpy as np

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
