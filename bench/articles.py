"""How much of each article is kept: python -m bench.articles FOLDER

The folder has pages as html/NAME.html, and their reference texts as txt/NAME.txt.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from memex.extract.article import read_html


def phrases(text: str) -> Iterator[str]:
    """Runs of 8 words, or of 14 characters in Chinese and Japanese, within each line."""
    for line in text.splitlines():
        unspaced = len(re.findall("[\u3040-\u9fff]", line)) > len(line) / 3
        units, size, gap = (" ".join(line.split()), 14, "") if unspaced else (line.split(), 8, " ")
        yield from (gap.join(units[i : i + size]) for i in range(0, len(units) - size + 1, size))


def share_kept(text: str, within: str) -> float:
    flat = " ".join(within.split())
    return mean(phrase in flat for phrase in phrases(text))


def main(folder: Path) -> None:
    kept, precise = [], []
    for page in sorted(folder.glob("html/*.html")):
        if (path := folder / "txt" / f"{page.stem}.txt").exists():
            reference, text = path.read_text(encoding="utf-8"), read_html(page.read_bytes()).text
            kept.append(share_kept(reference, within=text))
            precise.append(share_kept(text, within=reference))
    print(f"{len(kept)} pages: {mean(kept):.1%} kept, {mean(precise):.1%} of the output is article")
    print(f"The worst page keeps {min(kept):.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
