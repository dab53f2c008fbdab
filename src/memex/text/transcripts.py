"""Join what is said in a recording into running text."""

from collections.abc import Iterable

from memex.model import Mark

_PARAGRAPH_SECONDS = 30


def timed_text(heading: str, cues: Iterable[tuple[int, str]]) -> tuple[str, list[Mark]]:
    """Times stay in the marks: in the text they would split phrases and match searches."""
    pieces, length = [heading], len(heading)
    marks: list[Mark] = []
    paragraph_start = -_PARAGRAPH_SECONDS
    for second, cue in cues:
        if not (words := " ".join(cue.split())):
            continue
        gap = " "
        if second - paragraph_start >= _PARAGRAPH_SECONDS:
            gap, paragraph_start = "\n\n" if length else "", second
        if not marks:
            marks.append(Mark(0, seconds=0 if heading else second))
        if marks[-1].seconds != second:
            marks.append(Mark(length + len(gap), seconds=second))
        pieces += [gap, words]
        length += len(gap) + len(words)
    return "".join(pieces), marks
