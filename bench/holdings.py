"""Precision and recall of what texts are found to hold: `python -m bench.holdings [--held-out]`."""

import json
import os
import sys
import tomllib
from collections import Counter
from pathlib import Path

from memex.text.holdings import HOLDINGS, MAX_CHARS, holdings_of

PROSE = Path(__file__).parents[2] / "shared" / "retrieval"


def cases(*, held_out):
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return [
        (text, set(names.split()) - {"nothing"})
        for names, texts in table.items()
        for text in texts[held_out::2]
    ]


def main():
    os.environ["LC_ALL"] = "en_US.UTF-8"
    results = [
        (truth, holdings_of(text)) for text, truth in cases(held_out="--held-out" in sys.argv)
    ]
    print(f"{len(results)} texts")
    for name in HOLDINGS:
        right = sum(name in truth & found for truth, found in results)
        wanted, given = (sum(name in result[side] for result in results) for side in (0, 1))
        print(f"{name:8} precision {right}/{given}  recall {right}/{wanted}")
    for path in sorted(PROSE.glob("*/items.jsonl")):
        with path.open(encoding="utf-8") as lines:
            texts = [json.loads(line)["content"][:MAX_CHARS] for line in lines]
        alarms = Counter(name for text in texts for name in holdings_of(text))
        print(f"{path.parent.name}: {len(texts)} texts, false alarms {dict(alarms)}")


if __name__ == "__main__":
    main()
