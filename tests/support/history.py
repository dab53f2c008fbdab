"""History databases to write to, with the tables, locks and journals that the browsers use."""

import apsw

from memex.sources.history import Profile

# 2026-08-10T09:00:00Z
MORNING = 1_786_352_400_000


class _History:
    """Stays open, as a running browser does. Group many visits in `with history.db:`."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.profile = Profile(self.browser, "Default", path)
        self.db = apsw.Connection(str(path))
        self.db.execute("PRAGMA synchronous = OFF;" + self.schema).fetchall()

    def visit(self, url, title="", at=MORNING, **columns):
        """Add a visit, with any further columns of its row, and return its id."""
        with self.db:
            self.db.execute(f"INSERT OR IGNORE INTO {self.pages} (url) VALUES (?)", [url])
            page = self.db.execute(f"SELECT id FROM {self.pages} WHERE url = ?", [url]).get
            row = self._row(page, at) | columns
            marks = ", ".join("?" * len(row))
            self.db.execute(
                f"INSERT INTO {self.visits} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
            )
            visit_id = self.db.last_insert_rowid()
            self.set_title(url, title)
        return visit_id

    def set_title(self, url, title):
        self.db.execute(f"UPDATE {self.pages} SET title = ? WHERE url = ?", [title, url])

    def clear(self, after_id=0):
        self.db.execute(f"DELETE FROM {self.visits} WHERE id > ?", [after_id])

    def close(self):
        self.db.close()


class ChromiumHistory(_History):
    browser, visits, pages = "Chrome", "visits", "urls"
    schema = """
        PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = TRUNCATE;
        CREATE TABLE IF NOT EXISTS urls (id INTEGER PRIMARY KEY AUTOINCREMENT,
            url LONGVARCHAR UNIQUE, title LONGVARCHAR, hidden INTEGER NOT NULL DEFAULT 0);
        CREATE TABLE IF NOT EXISTS visits (id INTEGER PRIMARY KEY, url INTEGER NOT NULL,
            visit_time INTEGER NOT NULL, transition INTEGER NOT NULL DEFAULT 0x30000000)"""

    def _row(self, page, at):
        return {"url": page, "visit_time": (at + 11_644_473_600_000) * 1000}


class FirefoxHistory(_History):
    browser, visits, pages = "Firefox", "moz_historyvisits", "moz_places"
    schema = """
        PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS moz_places (id INTEGER PRIMARY KEY,
            url LONGVARCHAR UNIQUE, title LONGVARCHAR, hidden INTEGER NOT NULL DEFAULT 0);
        CREATE TABLE IF NOT EXISTS moz_historyvisits (id INTEGER PRIMARY KEY, from_visit INTEGER,
            place_id INTEGER, visit_date INTEGER, visit_type INTEGER DEFAULT 1)"""

    def _row(self, page, at):
        return {"place_id": page, "visit_date": at * 1000}


class SafariHistory(_History):
    browser, visits, pages = "Safari", "history_visits", "history_items"
    schema = """
        PRAGMA journal_mode = WAL;
        CREATE TABLE IF NOT EXISTS history_items (id INTEGER PRIMARY KEY AUTOINCREMENT,
            url TEXT NOT NULL UNIQUE);
        CREATE TABLE IF NOT EXISTS history_visits (id INTEGER PRIMARY KEY AUTOINCREMENT,
            history_item INTEGER NOT NULL, visit_time REAL NOT NULL, title TEXT,
            load_successful BOOLEAN NOT NULL DEFAULT 1, redirect_destination INTEGER);
        CREATE INDEX IF NOT EXISTS last_visit ON history_visits (history_item)"""

    def _row(self, page, at):
        return {"history_item": page, "visit_time": (at - 978_307_200_000) / 1000}

    def set_title(self, url, title):
        self.db.execute(
            "UPDATE history_visits SET title = ? WHERE id = (SELECT max(id) FROM history_visits"
            " WHERE history_item = (SELECT id FROM history_items WHERE url = ?))",
            [title, url],
        )


FAMILIES = (ChromiumHistory, FirefoxHistory, SafariHistory)
