"""Dates as people type them. A date that could mean two moments, or lacks a part, is never guessed."""

import pytest

from codemoor.core.dates import format_time, parse_time


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026/3/4", "2026-03-04T00:00"),
        ("4.3.2026", "2026-03-04T00:00"),
        ("4/4/2026", "2026-04-04T00:00"),
        ("25/3/2026 13:30 pm", "2026-03-25T13:30"),
        ("Thurs, Sept. 3rd 2026 at 12:05am", "2026-09-03T00:05"),
        ("mardi 3 mars 2026", "2026-03-03T00:00"),
        ("4 March 2026 9:30 GMT+02:00", "2026-03-04T07:30"),
        ("Wed Mar 4 09:30:00 2026 -0500", "2026-03-04T14:30"),
    ],
)
def test_a_date_with_one_meaning_is_read(written, meant):
    assert format_time(parse_time(written)) == f"{meant}:00.000000Z"


@pytest.mark.parametrize("written", ["4/3/2026", "04-03-2026 9:30"])
def test_a_date_with_two_meanings_is_refused(written):
    with pytest.raises(ValueError, match="day/month or month/day"):
        parse_time(written)


@pytest.mark.parametrize(
    "written",
    ["", "monday", "5", "March 2026", "4 March", "25/3/26", "2026/25/3", "4 March 2026 9:30 CST", "9" * 400, "nan"],
    ids=lambda written: written[:30],
)
def test_a_missing_part_is_not_filled_in(written):
    with pytest.raises(ValueError, match="is not a date"):
        parse_time(written)
