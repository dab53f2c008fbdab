"""The format of the index. Changing anything here needs a migration that rebuilds the postings.

The index holds no words, only their codes: a word's row number in `words`, in base 36. A passage
keeps its own codes, in order, as `terms`: "title | body | other fields". That is all that scoring
needs, and it lets FTS5 erase exactly what it was given, whatever the analyser has become since.

FTS5 only answers "which passages have this code". Besides codes it is given

- `CODE_x` where a word stands out in a long passage: in the title, or repeated;
- `CODE_s` in one passage of 31, which tells how common a word is without reading its whole list;
- facets such as `_note` or `_d20400`, so that filters can narrow a list inside FTS5.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from memex import clock
from memex.model import VIA_OF_TYPE, Sighting, TimeRange

# A passage's id is its item's key, then its number within the item.
NUMBER_BITS = 15
MAX_PASSAGES = 1 << NUMBER_BITS
# Its FTS5 rowid is its id under a tier. Read backwards, a list gives the short passages first,
# where a word weighs most, then openings, then the rest; each newest first.
TIER_SHIFT = 56
ID_MASK = (1 << TIER_SHIFT) - 1
SHORT, OPENING, LATER = 2, 1, 0
_SHORT_TERMS = 64

SAMPLE_RATE = 31
FIELD_BREAK = "|"
STRONG, SAMPLED = "_x", "_s"

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_PAIRS = [high + low for high in _DIGITS for low in _DIGITS]
# Facets for time: single days, and blocks of 8 and of 64 days.
_BLOCKS = (("_d", 0), ("_w", 3), ("_m", 6))


def code_of(word_id: int) -> str:
    high, low = divmod(word_id, len(_PAIRS))
    start = _PAIRS[high] if high < len(_PAIRS) else code_of(high)
    return (start + _PAIRS[low]).lstrip("0")


def id_range(key: int) -> tuple[int, int]:
    return key << NUMBER_BITS, ((key + 1) << NUMBER_BITS) - 1


def posting(passage_id: int, terms: str) -> tuple[int, str]:
    """A passage's rowid, and the word tokens that FTS5 is given for it."""
    tokens = terms
    if terms.count(" ") <= _SHORT_TERMS and not passage_id % MAX_PASSAGES:
        tier = SHORT
    else:
        tier = LATER if passage_id % MAX_PASSAGES else OPENING
        title, _, rest = terms.partition(FIELD_BREAK)
        counts = Counter(rest.split())
        tokens = title + " ".join(counts)
        if strong := [code for code, times in counts.items() if times > 1] + title.split():
            tokens += " " + f"{STRONG} ".join(strong) + STRONG
    if not passage_id % SAMPLE_RATE:
        tokens += "".join([f" {code}{SAMPLED}" for code in codes_in(terms)])
    return tier << TIER_SHIFT | passage_id, tokens


def codes_in(terms: str) -> set[str]:
    return set(terms.split()) - {FIELD_BREAK}


def _day(instant: int) -> int:
    return max(0, instant // clock.DAY)


def facets_of(item_type: str, subtype: str, seen: Iterable[Sighting]) -> set[str]:
    facets = {f"_{item_type}", f"_{subtype}"}
    for sighting in seen:
        facets.update(_sighting_facets(_day(sighting.at), sighting.via))
    return facets


@lru_cache(maxsize=4096)
def _sighting_facets(day: int, via: str) -> tuple[str, ...]:
    times = [f"{name}{day >> shift}" for name, shift in _BLOCKS]
    return (*times, *(f"_{kind}" for kind, its_via in VIA_OF_TYPE.items() if its_via == via))


def time_facets(span: TimeRange, held: tuple[int, int]) -> list[str]:
    """A few facets that together cover the span, and perhaps a little more."""
    first = _day(held[0] if span.after is None else max(span.after, held[0]))
    last = _day(held[1] if span.before is None else min(span.before, held[1]))
    name, shift = next((block for block in _BLOCKS if (last - first) >> block[1] < 12), _BLOCKS[-1])
    return [f"{name}{block}" for block in range(first >> shift, (last >> shift) + 1)]
