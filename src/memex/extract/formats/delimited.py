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
        separator = max(_SEPARATORS, key=lambda each: _regularity(text[:_SAMPLE_CHARS], each))
    draft = Draft()
    draft.extend(table_blocks(_rows(text, separator)))
    draft.note_gap(source.text_cut)
    return draft.finish("table")


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _regularity(sample: str, separator: str) -> int:
    """How many rows this separator cuts into the same number of cells.

    `csv.Sniffer` gives up on a title above the header, and takes letters for separators.
    """
    widths = Counter(len(row) for row in islice(_rows(sample, separator), _SAMPLE_ROWS))
    return max((count for width, count in widths.items() if width > 1), default=0)
