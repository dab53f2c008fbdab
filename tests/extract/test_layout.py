from memex.extract.ocr.layout import Box, Line, reading_order, transcript


def line(text, left, row, width):
    return Line(text, Box(left, row * 24, left + width, row * 24 + 20), 1.0)


def ordered(lines):
    return [each for each in transcript(reading_order(lines[::-1])).text.splitlines() if each]


def test_columns_between_a_heading_and_a_footer():
    lines = [line("A heading that spans both columns", 0, 0, 620)]
    for left in (0, 320):
        lines += [line(f"running prose at {left} in row {n}", left, n, 300) for n in range(1, 5)]
    lines.append(line("A footer that spans both columns", 0, 5, 620))
    assert ordered(lines) == [each.text for each in lines]


def test_a_table_is_read_row_by_row():
    rows = [("Tea", "3"), ("Cake", "5"), ("Total", "8")]
    lines = [line(c, 200 * x, y, 60) for y, row in enumerate(rows) for x, c in enumerate(row)]
    assert ordered(lines) == ["Tea 3", "Cake 5", "Total 8"]
