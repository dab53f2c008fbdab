"""Where words and phrases stand in a text, whatever their case, accents and line breaks."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from memex.text.words import fold_letter, tokenize

Span = tuple[int, int]
# The most that may stand between two words of a phrase.
_GAP_CHARS = 500


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = fold_letter(chr(code))
        return self[code]


_FOLDS = _Folds()


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_FOLDS)


def _joins(pair: str) -> bool:
    """Whether these two characters are of one word."""
    if len(pair) < 2 or not pair.isalnum():
        return False
    return pair.isascii() or not any(token.unspaced for token in tokenize(pair))


class Haystack:
    def __init__(self, text: str) -> None:
        self._text, self._plain = text, _folded(text)
        # From each of these places in the plain text on, the original is so far ahead.
        self._places, self._shifts = [0], [0]
        uneven = "" if text.isascii() else "".join(c for c in set(text) if len(_FOLDS[ord(c)]) != 1)
        for found in re.finditer(f"[{re.escape(uneven)}]", text) if uneven else ():
            self._shifts.append(self._shifts[-1] + 1 - len(_FOLDS[ord(found[0])]))
            self._places.append(found.end() - self._shifts[-1])

    def _original(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]

    def _is_edge(self, place: int) -> bool:
        """A word begins or ends here, or a part of a name such as `getUser` or `MPU6050`."""
        pair = self._text[max(0, place - 1) : place + 1]
        if not _joins(pair):
            return True
        starts_a_part = pair[1].isupper() and (
            pair[0].islower() or self._text[place + 1 : place + 2].islower()
        )
        return starts_a_part or pair[0].isdigit() != pair[1].isdigit()

    def _spans(self, pattern: str) -> list[Span]:
        found = re.finditer(pattern, self._plain) if pattern else ()
        spans = ((self._original(each.start()), self._original(each.end())) for each in found)
        return [span for span in spans if span[0] < span[1] and all(map(self._is_edge, span))]

    def words(self, words: Iterable[str]) -> list[Span]:
        return sorted(span for word in words for span in self._spans(re.escape(_folded(word))))

    def as_typed(self, phrase: str) -> list[Span]:
        return self._spans(r"\s+".join(map(re.escape, _folded(phrase).split())))

    def in_a_row(self, phrase: str) -> list[Span]:
        """Its words, however they are punctuated."""
        pieces = (p for t in tokenize(phrase) for p in (t.pieces if t.unspaced else [t.text]))
        words = [re.escape(_folded(piece)) for piece in pieces]
        # Atomic, since an emoji is both a word and punctuation, and would be tried as each.
        rest = (rf"(?>[\W_]{{0,{_GAP_CHARS}}}?{word})" for word in words[1:])
        return self._spans("".join([*words[:1], *rest]))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result
