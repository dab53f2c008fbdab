"""The yardstick: plain FTS5, with every ASCII word of a query a prefix, joined by OR.

That is how the TypeScript Memex ranks.
"""

import re

import apsw


class Baseline:
    def __init__(self, path=":memory:"):
        self.sql = apsw.Connection(str(path))
        self.sql.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS plain "
            "USING fts5(id UNINDEXED, content, title, summary, url)"
        )

    def build(self, items):
        rows = (
            (
                item["id"],
                item["content"],
                item["metadata"].get("title"),
                item.get("summary"),
                item["metadata"].get("sourceUrl"),
            )
            for item in items
        )
        with self.sql:
            self.sql.executemany("INSERT INTO plain VALUES (?, ?, ?, ?, ?)", rows)

    def search(self, query, limit):
        words = re.findall(r"[A-Za-z0-9]+", query)
        if not words:
            return []
        match = " OR ".join(f'"{word}"*' for word in words)
        found = "SELECT id FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?"
        return [item_id for (item_id,) in self.sql.execute(found, (match, limit))]
