"""Words that stand in a row: within a passage, or running on from one into the next."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import apsw

from memex.store.index import postings, vocabulary
from memex.store.index.postings import all_of, any_of
from memex.store.index.terms import FIELD_BREAK, ID_MASK

_WORDS_ASKED = 12


class Run:
    """A phrase as codes. An unspaced script's pair of characters is absent where a line breaks."""

    def __init__(self, codes: Sequence[str], pairs: set[int]) -> None:
        self._codes, self._pairs = codes, pairs
        self.codes = " ".join(filter(None, codes))

    @classmethod
    def of(cls, sql: apsw.Connection, words: Sequence[str]) -> "Run | None":
        """None if the vault lacks one of the words."""
        codes = vocabulary.codes_of(sql, words)
        pairs = {n for n in range(1, len(words) - 1) if words[n] == words[n - 1] + words[n + 1]}
        is_known = codes and all(code or n in pairs for n, code in enumerate(codes))
        return cls(codes, pairs) if is_known else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = (f"(?: {c})?" if n in self._pairs else f" {c}" for n, c in enumerate(self._codes))
        return re.compile("".join(parts) + " ")

    def is_in(self, terms: str) -> bool:
        return bool(self._pattern.search(terms)) if self._pairs else f" {self.codes} " in terms

    def _body(self, terms: str) -> str:
        """Of the passage's own text, without this phrase's pairs."""
        body = terms.partition(FIELD_BREAK)[2].partition(FIELD_BREAK)[0]
        for place in self._pairs:
            body = body.replace(f" {self._codes[place]} ", " ")
        return body

    def crossings(
        self, sql: apsw.Connection, by_rarity: Iterable[str], facets: str, tries: int, key: int = 0
    ) -> Iterator[tuple[int, str]]:
        """The id of each passage that ends with a part of it, and the codes that follow.

        Only passages with its rarest word are read, and with all the words to one side of that;
        or, with `key`, all those of that item.
        """
        codes = [code for place, code in enumerate(self._codes) if place not in self._pairs]
        if len(codes) < 2:
            return
        rarest = next((codes.index(code) for code in by_rarity if code in codes), 0)
        sides = codes[rarest::-1], codes[rarest:]
        either = any_of(all_of(side[:_WORDS_ASKED]) for side in sides)
        rows = islice(postings.newest(sql, all_of([either, facets])), tries)
        ids = postings.passages_of(sql, key) if key else [row & ID_MASK for row in rows]
        cuts = range(1, len(codes))
        heads = tuple(f" {' '.join(codes[:cut])} " for cut in cuts)
        tails = tuple(f" {' '.join(codes[cut:])} " for cut in cuts)
        for passage in postings.terms_of(sql, ids):
            body, neighbours = self._body(passage[1]), []
            if body.endswith(heads[rarest:]):
                neighbours.append((passage, postings.beside(sql, passage[0], after=True)))
            if body.startswith(tails[:rarest]):
                neighbours.append((postings.beside(sql, passage[0], after=False), passage))
            for (first_id, first), (_, second) in neighbours:
                before, after = self._body(first), self._body(second)
                for head, tail in zip(heads, tails, strict=True):
                    if before.endswith(head) and after.startswith(tail):
                        yield first_id, tail


def continued(terms: str, tail: str) -> str:
    """A passage's terms, as if its text went on with these codes."""
    title, _, rest = terms.partition(FIELD_BREAK)
    body, field_break, other = rest.partition(FIELD_BREAK)
    return f"{title}{FIELD_BREAK}{body.rstrip()}{tail}{field_break}{other}"
