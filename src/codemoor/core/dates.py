"""Reads times as people write them, and writes them one way: UTC, with microseconds."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = r"(?:(?:,? |T|,? at )(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)? ?(?P<zone>.*))?"
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?|[a-z]{3,9})[-/.](?P<day>\d\d?)",
    r"(?:[a-z]+,? )?(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[a-z]{3,9})\.?,?[- ](?P<year>\d{4})",
    r"(?:[a-z]+,? )?(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<day>\d\d?)(?P<either>[-/])(?P<month>\d\d?)[-/](?P<year>\d{4})",
)


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def parse_time(written: str) -> datetime:
    """A time without a zone is UTC. Raises ValueError, with advice, for what is no date or could be two."""
    written = " ".join(written.split())
    with suppress(ValueError, OverflowError):
        return _in_utc(written.upper())
    for pattern in _DAYS:
        if match := re.fullmatch(pattern + _CLOCK, written, re.IGNORECASE):
            iso = _as_iso(match.groupdict(), written)
            with suppress(ValueError, OverflowError):
                return _in_utc(iso)
    raise ValueError(f"{written[:40]!r} is not a date; write it as 2026-01-31 or 2026-01-31T09:30:00Z")


def _as_iso(parts: dict[str, str | None], written: str) -> str:
    name = (parts["month"] or "").lower()
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1 if name[:3] in _MONTHS else 0
    day, hour = int(parts["day"] or 0), int(parts["hour"] or 0)
    if parts.get("either"):
        if day != month and max(day, month) <= 12:
            raise ValueError(f"{written!r} could be day/month or month/day; write it as year-month-day")
        day, month = max(day, month), min(day, month)
    if half := parts["half"]:
        hour = hour % 12 + (12 if half.lower() == "pm" else 0)
    zone = re.sub("^(UTC|GMT)", "", (parts["zone"] or "").upper())
    return f"{parts['year']}-{month:02}-{day:02}T{hour:02}:{parts['rest'] or '00'}{zone}"


def _in_utc(iso: str) -> datetime:
    moment = datetime.fromisoformat(iso)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
