"""A result's JSON form is its dataclass, field for field."""

import json
from datetime import datetime
from typing import Any

from codemoor.dates import format_time


def as_json(result: object) -> str:
    text = json.dumps(result, default=_plain, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace").decode()


def _plain(value: Any) -> object:
    return format_time(value) if isinstance(value, datetime) else vars(value)
