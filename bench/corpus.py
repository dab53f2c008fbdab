"""A seeded, invented vault: Zipf words, five kinds of item, two years of dates."""

import json
import random
from itertools import accumulate

from memex import clock

VOCABULARY = 200_000
SPAN = 730 * clock.DAY
# Each type, its share and its words.
MIX = (
    ("history", 80, 12),
    ("clipboard", 10, 30),
    ("screenshot", 5, 150),
    ("note", 3, 300),
    ("download", 2, 3000),
)
# The commonest words are real ones, so that a question's own words are as frequent as in life.
_COMMONEST = "the of and to a in is that it was for on i with as about what this at by".split()  # noqa: SIM905
_QUESTIONS = (
    "what was that about {} {} {}",
    "{} {} and {}",
    "where is the {} with {} {}",
    "{} {} {}",
    "I read something on {} and {} with {} a while ago, where was it?",
    "can you find the thing that mentions {}, {} and {}",
)


class Corpus:
    def __init__(self, seed=1):
        self._seed = seed
        rng = random.Random(seed)
        words = dict.fromkeys(_COMMONEST)
        while len(words) < VOCABULARY:
            size = rng.randint(3, 6) if len(words) < 2000 else rng.randint(5, 10)
            letters = ("bcdfghklmnprstvwz", "aeiou")
            first = rng.randrange(2)
            words["".join(rng.choice(letters[(first + n) % 2]) for n in range(size))] = None
        self.words = list(words)
        self._weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def text(self, rng, count):
        return " ".join(rng.choices(self.words, cum_weights=self._weights, k=count))

    def items(self, count):
        rng = random.Random(self._seed)
        now = clock.now()
        shares = [share for _, share, _ in MIX]
        for number in range(count):
            ((item_type, _, words),) = rng.choices(MIX, shares)
            content = self.text(rng, words)
            metadata = {"createdAt": clock.to_iso(now - rng.randrange(SPAN))}
            if item_type != "clipboard":
                metadata["title"] = " ".join(content.split(" ", 6)[:6])
            if item_type == "history":
                metadata["sourceUrl"] = f"https://site{rng.randrange(3000)}.example/page/{number}"
            yield {"id": f"i{number}", "type": item_type, "content": content, "metadata": metadata}

    def write(self, path, count, questions=300):
        """Writes JSON Lines. Returns the bytes of text, titles and URLs, and (question, item)s."""
        rng = random.Random(self._seed + 1)
        asked = set(rng.sample(range(count), min(questions, count)))
        text_bytes, pairs = 0, []
        with path.open("w", encoding="utf-8") as file:
            for number, item in enumerate(self.items(count)):
                file.write(json.dumps(item) + "\n")
                fields = map(item["metadata"].get, ("title", "sourceUrl"))
                text_bytes += len(item["content"]) + sum(map(len, filter(None, fields)))
                own = (
                    sorted(set(item["content"].split()) - set(_COMMONEST))
                    if number in asked
                    else []
                )
                if len(own) >= 3:
                    question = rng.choice(_QUESTIONS).format(*rng.sample(own, 3))
                    pairs.append((question, item | {"content": ""}))
        rng.shuffle(pairs)
        return text_bytes, pairs
