"""What one translated phrase names. A phrase that names nothing raises ValueError."""

import re
from datetime import date, timedelta

from memex import clock
from memex.text.times import periods
from memex.text.times.periods import UNIT_LENGTHS, Period, parse_instant
from memex.text.times.words import DAY_PARTS, MONTHS, UNITS, WEEKDAYS

YEAR = r"(?:19|2\d)\d\d"
MONTH = "|".join(MONTHS)
CLOCK = r"noon|\d\d?(?::\d\d)? [ap]m|\d\d?:\d\d"
_UNIT = "|".join(UNITS)
_PART = "|".join(DAY_PARTS)
_COUNT = r"\d{1,6}|few"
_DAYS_BACK = {"today": 0, "yesterday": 1, "ereyesterday": 2}
_FEW = 6
_RECENT_DAYS = 7
_JUST_NOW_MINUTES = 15


def read_period(phrase: str, now: int) -> Period:
    for reader in (_moment, _rolling, _ago, _calendar, _month_or_year, _within_day):
        if period := reader(phrase, now):
            return period
    return periods.days(_day(phrase, now))


def _moment(phrase: str, now: int) -> Period | None:
    if phrase == "now":
        return Period(now, now, _JUST_NOW_MINUTES * clock.MINUTE)
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ]\d\d:\d\d\S*", phrase):
        instant = parse_instant(phrase)
        return Period(instant, instant)
    return None


def _rolling(phrase: str, now: int) -> Period | None:
    """A stretch that ends now: "past week", "last 15 minute"."""
    if phrase == "recently":
        return Period(periods.earlier(now, _RECENT_DAYS, "day"), now)
    if phrase == "justnow":
        return Period(periods.earlier(now, _JUST_NOW_MINUTES, "minute"), now)
    found = (
        re.fullmatch(rf"(?:this )?past(?: ({_COUNT}))? ({_UNIT})", phrase)
        or re.fullmatch(rf"(?:last )?({_COUNT})(?: past)? ({_UNIT})", phrase)
        or re.fullmatch(r"(?:last|this) ()(minute|hour)", phrase)
    )
    if not found:
        return None
    count = _FEW if found[1] == "few" else int(found[1] or 1)
    return Period(periods.earlier(now, count, found[2]), now)


def _ago(phrase: str, now: int) -> Period | None:
    """Days and longer units name the whole calendar unit; shorter ones name a rough moment."""
    found = re.fullmatch(rf"({_COUNT}) ({_UNIT}) ago", _ago_last(phrase))
    if not found:
        return None
    amount, unit = found.groups()
    is_short = unit in ("second", "minute", "hour")
    if amount == "few" and is_short:
        return Period(now - max(_FEW * UNIT_LENGTHS[unit], _JUST_NOW_MINUTES * clock.MINUTE), now)
    if is_short:
        elapsed = int(amount) * UNIT_LENGTHS[unit]
        slack = min(max(elapsed // 2, 5 * clock.MINUTE), clock.HOUR)
        return Period(now - elapsed, now - elapsed, slack)
    most, least = (_FEW, 1) if amount == "few" else (int(amount), int(amount))
    today = periods.day_of(now)
    return Period(
        periods.calendar_unit(unit, most, today).first,
        periods.calendar_unit(unit, least, today).last,
    )


def _ago_last(phrase: str) -> str:
    return re.sub(r"^hace (?:few (?=\d))?(.+)", r"\1 ago", phrase)


def _calendar(phrase: str, now: int) -> Period | None:
    which, unit = _split_modifier(phrase)
    if unit == "weekend":
        today = periods.day_of(now)
        saturday = periods.monday_of(today) + timedelta(days=5)
        if which == "last" or saturday > today:
            saturday -= timedelta(weeks=1)
        return periods.days(saturday, 2)
    if which and unit in ("week", "month", "year"):
        return periods.calendar_unit(unit, int(which == "last"), periods.day_of(now))
    return None


def _split_modifier(phrase: str) -> tuple[str, str]:
    """Parts "this" or "last" from what it modifies. Spanish puts it afterwards."""
    if found := re.fullmatch(r"(?:this )?(?:last|past) (\w+)|(\w+) last", phrase):
        return "last", found[1] or found[2]
    if found := re.fullmatch(r"this (\w+)", phrase):
        return "this", found[1]
    return "", phrase


def _month_or_year(phrase: str, now: int) -> Period | None:
    if found := re.fullmatch(rf"(?:year )?({YEAR})", phrase):
        return periods.months(date(int(found[1]), 1, 1), 12)
    if found := re.fullmatch(r"(\d{4})[-/](\d\d)", phrase):
        return periods.months(date(int(found[1]), int(found[2]), 1))
    today = periods.day_of(now)
    rest, year = _split_year(phrase.removeprefix("month "), today)
    which, name = _split_modifier(rest)
    if name not in MONTHS:
        return None
    month = MONTHS.index(name) + 1
    if year is None:
        is_this_year = month < today.month or (month == today.month and which != "last")
        year = today.year if is_this_year else today.year - 1
    return periods.months(date(year, month, 1))


def _split_year(phrase: str, today: date) -> tuple[str, int | None]:
    found = re.fullmatch(rf"(.+) (?:({YEAR})|(this year)|last year|year last)", phrase)
    if not found:
        return phrase, None
    return found[1], int(found[2]) if found[2] else today.year - (not found[3])


def _within_day(phrase: str, now: int) -> Period | None:
    """A part of a day or a time on it: "tuesday afternoon", "yesterday at 3 pm"."""
    time_of_day = rf"(?:at )?\b({CLOCK})\b|\bat (\d\d?)\b"
    found = re.search(time_of_day, phrase)
    rest = phrase.replace(found[0], "", 1) if found else phrase
    part = next((word for word in rest.split() if word in DAY_PARTS), "")
    if not found and not part:
        return None
    named = " ".join(rest.replace(part, "", 1).split())
    if part and named in ("last", "this"):
        named = "yesterday" if named == "last" else "" if part == "night" else "today"

    def on(day: date) -> Period:
        if not found:
            return periods.hours(day, *DAY_PARTS[part])
        hour, minute = _clock_time(found[1] or found[2], part)
        instant = periods.on_day(day, hour, minute)
        return Period(instant, instant, clock.HOUR // 2 if minute else clock.HOUR)

    day = _day(named or "today", now)
    period = on(day)
    if period.first > now and named in WEEKDAYS:
        return on(day - timedelta(weeks=1))
    if period.first > now and not named:
        previous = on(day - timedelta(days=1))
        # "Tonight" is the night before only while that night lasts.
        if "this" not in phrase or now < periods.on_day(day, DAY_PARTS["night"][1] - 24):
            return previous
    return period


def _clock_time(text: str, part: str) -> tuple[int, int]:
    digits, _, half = text.replace("noon", "12 pm").partition(" ")
    hour, minute = map(int, f"{digits}:0".split(":")[:2])
    if minute > 59 or hour > 23 or (half and not 1 <= hour <= 12):
        raise ValueError("no such time of day")
    if half:
        hour = hour % 12 + (12 if half == "pm" else 0)
    # "9 at night" is 21:00, and "2 at night" is early on the next day.
    while part and hour < DAY_PARTS[part][0] and (not half or part == "night"):
        hour += 24 if half else 12
    return hour, minute


def _day(phrase: str, now: int) -> date:
    today = periods.day_of(now)
    if phrase in _DAYS_BACK:
        return today - timedelta(days=_DAYS_BACK[phrase])
    if found := re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", phrase):
        return date(*map(int, found.groups()))
    if found := re.fullmatch(r"(\d{1,6}) day ago", _ago_last(phrase)):
        return today - timedelta(days=int(found[1]))
    if day := _weekday(phrase, now) or _day_of_month(phrase, today):
        return day
    raise ValueError("not a time phrase")


def _weekday(phrase: str, now: int) -> date | None:
    today = periods.day_of(now)
    which, name = _split_modifier(phrase)
    if name in WEEKDAYS:
        back = (today.weekday() - WEEKDAYS.index(name)) % 7
        return today - timedelta(days=back or (7 if which == "last" else 0))
    name = next((word for word in phrase.split() if word in WEEKDAYS), "")
    rest = phrase.replace(name, "", 1).strip()
    if name and "week" in rest.split() and (week := _calendar(rest, now) or _ago(rest, now)):
        return periods.day_of(week.first) + timedelta(days=WEEKDAYS.index(name))
    return None


def _day_of_month(phrase: str, today: date) -> date | None:
    rest, year = _split_year(phrase, today)
    lead = rf"(?:(?:{'|'.join(WEEKDAYS)}|day) )?"
    found = re.fullmatch(rf"{lead}(?:(\d\d?) ({MONTH})|({MONTH}) (\d\d?))", rest)
    if not found:
        return None
    month, day = MONTHS.index(found[2] or found[3]) + 1, int(found[1] or found[4])
    if year is not None:
        return date(year, month, day)
    # The latest 29 February can be eight years back.
    for year in range(today.year, today.year - 9, -1):
        candidate = date(year, month, 1) + timedelta(days=day - 1)
        if candidate.month == month and candidate <= today:
            return candidate
    return None
