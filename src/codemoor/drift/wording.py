"""What alerts, skips and warnings say, where several checks say the same."""

from collections.abc import Iterable
from difflib import get_close_matches

COMPUTED = "spread or computed write"


def unknown_column(table: str, name: str, known: Iterable[str]) -> str:
    return f"{table} has no column {name}.{suggestion(name, known)}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append, or nothing. Letter case and underscores are the commonest slips, so they count for none."""
    by_letters = {_letters(one): one for one in sorted(known)}
    close = get_close_matches(_letters(name), by_letters, 1, 0.8)
    return f" Did you mean {by_letters[close[0]]}?" if close else ""


def _letters(name: str) -> str:
    return name.lower().replace("_", "")
