"""Example files, such as `.env.example`."""

import re

from codemoor.drift.env.records import Listing
from codemoor.repo.sources import EXAMPLE_NAME
from codemoor.syntax.file_kinds import language_name

_ENV_NAME = re.compile(r"(?:^|[._-])(?:(?:dot)?env(?:rc)?|dev\.vars)(?:$|[._-])")
_NAME = r"(?:(?:export|set)[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*"
_ENTRY = re.compile(rf"{_NAME}(?:(?:\??=|:)[ \t]*(.*)|#.*)?")
_COMMENTED = re.compile(rf"(?:#|//|;)[#\s]*{_NAME}(?:[=:].*)?")
_MERGE_MARKER = re.compile(r"(?:<{7}|>{7})(?: |$)")
_CLOSING = {quote: re.compile(rf"(?:\\.|[^\\{quote}])*+{quote}(.*)|.*{quote}()") for quote in "\"'`"}


def is_example(path: str) -> bool:
    name = path[path.rfind("/") + 1 :].lower()
    if "env" not in name and "vars" not in name:
        return False
    return bool(_ENV_NAME.search(name) and EXAMPLE_NAME.search(name)) and language_name(name) in ("text", "bash")


def example_names(_path: str, text: str) -> Listing | str:
    """What the file lists, or why it does not parse."""
    listing, quote, opened = Listing(), "", 0
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if _MERGE_MARKER.match(line):
            return f"line {number} is a merge marker"
        if quote:
            if closed := _CLOSING[quote].match(line):
                # Text after it shows that this quote opens another value.
                if (closed[1] or "").strip()[:1] not in ("", "#"):
                    break
                quote = ""
        elif commented := _COMMENTED.fullmatch(line):
            listing.names.add(commented[1])
        elif entry := _ENTRY.fullmatch(line):
            listing.names.add(entry[1])
            value = entry[2] or ""
            if value[:1] in _CLOSING and not _CLOSING[value[0]].match(value, 1):
                quote, opened = value[0], number
    return f"the quote on line {opened} is not closed" if quote else listing
