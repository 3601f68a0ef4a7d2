"""What people wrote in a thread, and the names of the files that it changes. Patches are dropped here."""

import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from codemoor.dates import parse_time
from codemoor.github.addresses import Address, Site, parse_url
from codemoor.github.api import Api, Record, Refused
from codemoor.notices import Notices

_BOT = re.compile(
    r"\[bot\]$|[-_](?:ro)?bot$|^bot-|-(?:ci|automation)$|^(?:codecov(?:-\w+)?|coveralls|dependabot|renovate|copilot"
    r"|github-actions|(?:google|gopher|rust|dotnet|pytorch(?:merge)?|flink|ansi|meeseeks|appveyor|travis|llvm|ci)bot"
    r"|bors|homu|rust-(?:highfive|timer|log-analyzer)|claassistant|jenkins|(?:elastic|kibana)machine|sparkqa"
    r"|amplabjenkins|azure-pipelines|netlify|vercel|sonarcloud|coderabbitai|codeclimate|houndci|pep8speaks)$",
    re.IGNORECASE,
)
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_HIDDEN_BUT_SOUND = "resolved"


class Comment(NamedTuple):
    body: str
    url: str
    author: str
    written_at: datetime | None
    by_maintainer: bool
    path: str
    """Of the file that a review comment is on; else empty."""


class ChangedFile(NamedTuple):
    path: str
    earlier_path: str
    """Empty unless it was renamed."""
    is_removed: bool


class Thread(NamedTuple):
    address: Address
    """As the server names it today."""
    comments: list[Comment]
    """The description, then comments, reviews and review comments."""
    files: list[ChangedFile]


def read_thread(site: Site, asked: Address, notices: Notices) -> Thread:
    api = Api(site, str(asked))
    url, issue = api.record(f"/repos/{asked.repository}/issues/{asked.number}")
    page = _link(issue)
    if not page:
        raise api.malformed()
    repository, _, number = url.partition("?")[0].rpartition("/issues/")
    if not number.isdecimal():
        raise api.malformed()
    records = [issue, *api.records(f"{repository}/issues/{number}/comments")]
    files = []
    if issue.get("pull_request") is not None:
        pull = f"{repository}/pulls/{number}"
        reviews = api.records(f"{pull}/reviews")
        # The token's owner is shown their own drafts, which nobody else has seen.
        drafts = [review.get("id") for review in reviews if review.get("state") == "PENDING"]
        records += [review for review in reviews if review.get("state") != "PENDING"]
        records += [
            one for one in api.records(f"{pull}/comments") if one.get("pull_request_review_id", 0) not in drafts
        ]
        try:
            files = [_changed_file(file) for file in api.records(f"{pull}/files") if _text(file, "filename")]
        except Refused:
            notices.warn(f"GitHub did not list the changed files of {asked}, so its proposals may lack anchors.")
    comments = [_comment(record, page) for record in records if _is_from_a_person(record) and not _is_hidden(record)]
    return Thread(parse_url(page) or asked, comments, files)


def _text(record: object, field: str) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _link(record: Record) -> str:
    url = _text(record, "html_url")
    return url if re.fullmatch(r"https?://[!-~]{1,500}", url) else ""


def _is_from_a_person(record: Record) -> bool:
    user = record.get("user")
    return _text(user, "type") != "Bot" and not _BOT.search(_text(user, "login"))


def _is_hidden(record: Record) -> bool:
    hidden = record.get("minimized")
    return bool(hidden) and _text(hidden, "reason").lower() != _HIDDEN_BUT_SOUND


def _comment(record: Record, page: str) -> Comment:
    written_at = None
    with suppress(ValueError):
        written_at = parse_time(_text(record, "submitted_at") or _text(record, "created_at"))
    return Comment(
        body=_text(record, "body"),
        url=_link(record) or page,
        author=_text(record.get("user"), "login") or "ghost",
        written_at=written_at,
        by_maintainer=_text(record, "author_association") in _MAINTAINERS,
        path=_text(record, "path"),
    )


def _changed_file(record: Record) -> ChangedFile:
    status = _text(record, "status")
    earlier_path = _text(record, "previous_filename") if status == "renamed" else ""
    return ChangedFile(_text(record, "filename"), earlier_path, status == "removed")
