"""What the user has told Memex to leave out: rules, and stretches of time."""

from typing import Literal, NamedTuple

import apsw

from memex.model import Rule, TimeRange

Cause = Literal["paused", "forgotten", "missed"]


class Gap(NamedTuple):
    """A stretch of time of which the vault holds nothing, or nothing of one kind."""

    cause: Cause
    kind: str | None
    span: TimeRange

    @property
    def until_its_end(self) -> TimeRange:
        """Without its last millisecond, in which something may have come after the forgetting."""
        return self.span._replace(before=self.span.before and self.span.before - 1)


def rules(sql: apsw.Connection) -> list[Rule]:
    return list(map(Rule._make, sql.execute("SELECT kind, value FROM rules")))


def patterns(sql: apsw.Connection) -> tuple[str, ...]:
    return tuple(rule.value for rule in rules(sql) if rule.kind == "pattern")


def add_rule(sql: apsw.Connection, rule: Rule) -> None:
    sql.execute("INSERT OR IGNORE INTO rules VALUES (?, ?)", rule)


def remove_rule(sql: apsw.Connection, rule: Rule) -> bool:
    sql.execute("DELETE FROM rules WHERE kind = ? AND value = ?", rule)
    return sql.changes() > 0


def gaps(sql: apsw.Connection) -> list[Gap]:
    rows = sql.execute("SELECT cause, kind, first, last FROM blanks ORDER BY first")
    return [Gap(cause, kind, TimeRange(first, last)) for cause, kind, first, last in rows]


def add_gap(sql: apsw.Connection, blank: Gap) -> None:
    sql.execute("INSERT INTO blanks VALUES (?, ?, ?, ?)", (blank.cause, blank.kind, *blank.span))


def current_pause(sql: apsw.Connection, now: int) -> TimeRange | None:
    """Only the end is compared, so that a clock set back does not lift a pause."""
    row = sql.execute(
        """SELECT first, last FROM blanks WHERE cause = 'paused' AND kind IS 'open'
           AND (last IS NULL OR last >= ?)""",
        (now,),
    ).get
    return TimeRange(*row) if row else None


def was_paused(sql: apsw.Connection, at: int) -> bool:
    query = "SELECT 1 FROM blanks WHERE cause = 'paused' AND first <= ?1 AND ?1 < last LIMIT 1"
    return bool(sql.execute(query, (at,)).get)


def end_pause(sql: apsw.Connection, now: int) -> None:
    sql.execute(
        """UPDATE blanks SET kind = NULL, last = min(coalesce(last, ?1), ?1)
           WHERE cause = 'paused' AND kind IS 'open'""",
        (now,),
    )


def begin_pause(sql: apsw.Connection, span: TimeRange) -> None:
    add_gap(sql, Gap("paused", "open", span))
