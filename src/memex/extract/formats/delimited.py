"""CSV and its kin, with any separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memex.extract.draft import Draft
from memex.extract.limits import MAX_TEXT_BYTES
from memex.extract.source import Source
from memex.extract.tables import table_blocks
from memex.model import Extracted

# On a tie the earlier wins: commas also occur inside the cells of other tables, as in 1,5.
_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_SAMPLE_CHARS = 100_000
_SAMPLE_ROWS = 200


def read(source: Source) -> Extracted:
    csv.field_size_limit(MAX_TEXT_BYTES)
    text = source.text()
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text[:_SAMPLE_CHARS])
    draft = Draft()
    draft.extend(table_blocks(_rows(text, separator)))
    draft.note_gap(source.text_cut)
    return draft.finish("table")


def looks_like_table(text: str) -> bool:
    """Whether text that does not call itself a table has a header and rows of the same width."""
    sample = text[:_SAMPLE_CHARS]
    separator = _separator(sample)
    rows = [row for row in islice(_rows(sample, separator), _SAMPLE_ROWS) if row]
    if len(rows) < 3 or _regularity(sample, separator) < 0.9 * len(rows):
        return False
    header = next(row for row in rows if len(row) > 1)
    is_prose = separator in ",;" and f"{separator} " in sample.partition("\n")[0]
    return not is_prose and all(0 < len(cell) <= 40 for cell in header)


def _separator(sample: str) -> str:
    return max(_SEPARATORS, key=lambda each: _regularity(sample, each))


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _regularity(sample: str, separator: str) -> int:
    """How many rows this separator cuts into the same number of cells.

    `csv.Sniffer` gives up on a title above the header, and takes letters for separators.
    """
    rows = islice(_rows(sample, separator), _SAMPLE_ROWS)
    widths = Counter(len(row) for row in rows)
    return max((count for width, count in widths.items() if width > 1), default=0)
