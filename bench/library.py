"""Real prose to read, from Debian's documentation packages, and questions about it."""

import random
import re
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lxml import html

from memex import clock

FOLDER = Path(__file__).resolve().parents[1] / ".tools" / "prose"
# Each package, and its files that hold English prose.
PACKAGES = {
    "postgresql-doc-15": "*.html",
    "perl-doc": "*.pod",
    "debian-handbook": "en-US/*.html",
    "python3.11-doc": "*.html",
    "git-doc": "*.html",
    "linux-doc-6.1": "*.html",
}
_BLOCKS = "//p | //pre | //div[@class='para']"
PAGE_WORDS = 1200
LENGTHS = (2, 3, 4, 6, 8, 12)
_SPAN = 730 * clock.DAY
# Nobody remembers a word that stands in under five pages, or searches by one that most pages have.
_RAREST_PAGES, _COMMONEST_SHARE = 5, 0.25
_SENTENCES = (
    "what was that page about {}?",
    "I read something on {} a while ago, where was it",
    "find the article that mentions {}",
    "where did I see how {} works",
)
_JOINERS = (" ", " ", " and ", " of the ", " with ", ", ")


class Question(NamedTuple):
    bare: str
    sentence: str
    page: dict


def _paragraphs(path):
    if path.suffix == ".pod":
        blocks = re.sub(r"[A-Z]<+|>+|^=\w+", "", path.read_text(errors="replace"), flags=re.M)
        return blocks.split("\n\n")
    tree = html.parse(path).getroot()
    return [] if tree is None else [block.text_content() for block in tree.xpath(_BLOCKS)]


@cache
def _text_of(package):
    """Its distinct paragraphs, one a line. It is fetched once, with `apt-get download`."""
    if not (kept := FOLDER / f"{package}.txt").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=FOLDER, check=True)
        (archive,) = FOLDER.glob(f"{package}_*.deb")
        subprocess.run(["dpkg-deb", "-x", archive, FOLDER / package], check=True)
        files = sorted(
            path for path in (FOLDER / package).rglob(PACKAGES[package]) if path.is_file()
        )
        files = [path for path in files if "translations" not in path.parts]
        lines = (" ".join(block.split()) for path in files for block in _paragraphs(path))
        kept.write_text("\n".join(dict.fromkeys(line for line in lines if line.count(" ") > 4)))
        subprocess.run(["rm", "-r", archive, FOLDER / package], check=True)
    return kept.read_text().splitlines()


def _in_pages(paragraphs):
    page, words = [], 0
    for paragraph in paragraphs:
        page.append(paragraph)
        if (words := words + paragraph.count(" ") + 1) >= PAGE_WORDS:
            yield page
            page, words = [], 0


def pages(count, seed=1):
    """As items. Beyond what the packages hold, the same paragraphs come again in a new order."""
    rng, now = random.Random(seed), clock.now()
    paragraphs = [paragraph for package in PACKAGES for paragraph in _text_of(package)]
    number = 0
    while True:
        for page in _in_pages(paragraphs):
            at = clock.to_iso(now - rng.randrange(_SPAN))
            url = f"https://site{int(rng.paretovariate(0.5)) % 1000}.example/{number}"
            metadata = {"createdAt": at, "sourceUrl": url, "title": " ".join(page[0].split()[:7])}
            kind = "download" if rng.random() < 0.1 else "history"
            yield {
                "id": f"p{number}",
                "type": kind,
                "content": "\n\n".join(page),
                "metadata": metadata,
            }
            if (number := number + 1) == count:
                return
        rng.shuffle(paragraphs)


def _words(text):
    return set(re.findall(r"\b[a-z]{3,}\b", text.lower()))


def questions(items, count, seed=1):
    """For each length, words of one paragraph. From four on, one in four is from elsewhere."""
    rng = random.Random(seed)
    uses = Counter(word for item in items for word in _words(item["content"]))
    usable = {
        w for w, times in uses.items() if _RAREST_PAGES <= times <= _COMMONEST_SHARE * len(items)
    }

    def recalled(page):
        return sorted(_words(rng.choice(page["content"].split("\n\n"))) & usable)

    asked = {length: [] for length in LENGTHS}
    for length, some in asked.items():
        while len(some) < count:
            page, wrong = rng.choice(items), length // 4
            own, other = recalled(page), recalled(rng.choice(items))
            if len(own) >= length and len(other) >= wrong:
                words = rng.sample(own, length - wrong) + rng.sample(other, wrong)
                rng.shuffle(words)
                joined = words[0] + "".join(rng.choice(_JOINERS) + word for word in words[1:])
                some.append(Question(" ".join(words), rng.choice(_SENTENCES).format(joined), page))
    return asked
