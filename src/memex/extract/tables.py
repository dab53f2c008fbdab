"""Write a table as blocks of comma-separated rows that each make sense alone."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import chain, islice


def cell_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # Spreadsheets show 15 digits, which hides binary noise such as 0.30000000000000004.
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return f"{value.date()} {cell_text(value.time())}".removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        sign = "-" if value.days < 0 else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
    return str(value)


# A block fits in one passage, so every passage of a table holds its header.
_BLOCK_CHARS = 1200
_ROWS_SEARCHED_FOR_HEADER = 20


def table_blocks(rows: Iterable[Sequence[str]], caption: str | None = None) -> Iterator[str]:
    """The rows in blocks, each under the caption and the header. Empty rows are left out."""
    filled = filter(None, map(_tidy, rows))
    first = list(islice(filled, _ROWS_SEARCHED_FOR_HEADER))
    if not first:
        return
    header_at = _header_index(first)
    header, body = first[header_at], chain(first[header_at + 1 :], filled)
    captions = [caption] if caption else []
    titles = [" ".join(filter(None, row)) for row in first[:header_at]]
    block = [*captions, *titles, _line(header)]
    repeated = [*captions, _line(header)]
    if _length(repeated) > _BLOCK_CHARS // 2:
        # So long a header leaves no room for rows, so each value carries its column's name.
        lines = (_labelled_line(header, row) for row in body)
        repeated = captions
    else:
        lines = (_line(row) for row in body)

    length, has_rows = _length(block), False
    for line in lines:
        if has_rows and length + len(line) > _BLOCK_CHARS:
            yield "\n".join(block)
            block, length = [*repeated], _length(repeated)
        block.append(line)
        length, has_rows = length + len(line) + 1, True
    yield "\n".join(block)


def _tidy(row: Sequence[str]) -> list[str]:
    cells = [" ".join(cell.split()) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _header_index(rows: list[list[str]]) -> int:
    """A title or a note above the header fills few of the table's columns."""
    counts = [sum(map(bool, row)) for row in rows]
    usual = sorted(counts)[len(counts) * 3 // 4]
    return next(index for index, count in enumerate(counts) if count * 2 > usual)


def _line(row: list[str]) -> str:
    if len(row) == 1:
        return row[0]
    return ",".join(f'"{cell}"' if "," in cell else cell for cell in row)


def _labelled_line(header: list[str], row: list[str]) -> str:
    names = chain(header, [""] * len(row))
    pairs = zip(names, row, strict=False)
    return "; ".join(f"{name[:60]}: {cell}" if name else cell for name, cell in pairs if cell)


def _length(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)
