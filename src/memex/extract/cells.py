"""Write the value of a spreadsheet's cell as a person would search for it."""

from datetime import datetime, time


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
    return str(value)
