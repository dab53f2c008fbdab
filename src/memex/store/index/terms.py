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


def code_of(word_id: int) -> str:
    high, low = divmod(word_id, len(_PAIRS))
    start = _PAIRS[high] if high < len(_PAIRS) else code_of(high)
    return (start + _PAIRS[low]).lstrip("0")


def id_range(key: int) -> tuple[int, int]:
    return key << NUMBER_BITS, ((key + 1) << NUMBER_BITS) - 1


def key_of(rowid: int) -> int:
    """The item of a rowid or of a passage id."""
    return (rowid & ID_MASK) >> NUMBER_BITS


def key_sql(passage_id: str) -> str:
    """`key_of` for SQL."""
    return f"{passage_id} >> {NUMBER_BITS}"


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


def posting_with(passage_id: int, facets: str, terms: str) -> tuple[int, str]:
    rowid, tokens = posting(passage_id, terms)
    return rowid, f"{tokens} {facets}"


def codes_in(terms: str) -> set[str]:
    return set(terms.split()) - {FIELD_BREAK}
