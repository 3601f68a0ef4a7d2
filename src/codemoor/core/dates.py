"""Reads times as people write them, and writes them one way: UTC, with microseconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

_SOME_DAY, _ANOTHER_DAY = datetime(2000, 1, 1), datetime(2004, 3, 3)
_RESPELLINGS = (
    (r"(?:UTC|GMT)(?=[-+])", ""),  # dateutil takes GMT+2 for two hours behind.
    (r"^[A-Z]+,? (?=[A-Z]|\d+\S*[- ][A-Z]{3})", ""),  # A weekday, in any language.
    (r"([A-Z]{3})[A-Z]+", r"\1"),  # A month is known by its first three letters.
    (r"([ T](?:1[3-9]|2\d):[\d:.,]+) ?PM|(?<=[AP]M)Z", r"\1"),  # 13:30 pm, and 9:30 pmZ.
)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse_time(written: str) -> datetime:
    """A time without a zone is UTC. Raises ValueError, with advice, for what is no date or could be two."""
    written = " ".join(written.split())
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(written.upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    readings = _readings(written.upper())
    if not readings:
        raise ValueError(f"{written[:40]!r} is not a date; write it as 2026-01-31 or 2026-01-31T09:30:00Z")
    if len(readings) > 1:
        raise ValueError(f"{written!r} could be day/month or month/day; write it as year-month-day")
    return readings.pop()


def _readings(written: str) -> set[datetime]:
    """What the text could mean. Left to itself, dateutil would guess the century, the order, and any missing part."""
    from dateutil.parser import parse  # Codemoor's own dates never come here, so hooks are spared the import.

    if re.match(r"\d{4}", written):
        day_first = [False]
    elif re.match(r"\d+\.\d+\.", written):
        day_first = [True]
    else:
        day_first = [False, True]
    text = written
    for pattern, replacement in _RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    readings = set()
    for order in day_first:
        with suppress(ValueError, ArithmeticError):
            moment, again = (
                parse(text, default=day, dayfirst=order, tzinfos=_zone) for day in (_SOME_DAY, _ANOTHER_DAY)
            )
            if moment == again and f"{moment.year:04}" in text:
                readings.add(moment.astimezone(UTC))
    return readings


def _zone(name: str | None, offset: int | None) -> timezone:
    if name and offset is None:
        raise ValueError(f"{name} may be one of several zones")
    return timezone(timedelta(seconds=offset or 0))
