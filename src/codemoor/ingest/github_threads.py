"""Finds what is worth remembering in the discussion of an issue or a pull request. It never writes to GitHub."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.dates import parse_time
from codemoor.core.errors import Notices
from codemoor.core.text import counted
from codemoor.ingest.github_api import (
    SHORT_FORM,
    AccessRefused,
    GitHubApi,
    GitHubServer,
    JsonObject,
    ThreadAddress,
    is_this_project,
    locate,
    parse_url,
)
from codemoor.ingest.records import Finding
from codemoor.ingest.sentences import (
    Cue,
    Paragraph,
    cue_of,
    is_nitpick,
    is_statement,
    paragraphs,
    refined_type,
    without_greeting,
)
from codemoor.repo.identity import Identity

_BOT = re.compile(
    r"\[bot\]$|[-_](?:ro)?bot$|^bot-|-(?:ci|automation)$|^(?:codecov(?:-\w+)?|coveralls|dependabot|renovate|copilot"
    r"|github-actions|(?:google|gopher|rust|dotnet|pytorch(?:merge)?|flink|ansi|meeseeks|appveyor|travis|llvm|ci)bot"
    r"|bors|homu|rust-(?:highfive|timer|log-analyzer)|claassistant|jenkins|(?:elastic|kibana)machine|sparkqa"
    r"|amplabjenkins|azure-pipelines|netlify|vercel|sonarcloud|coderabbitai|codeclimate|houndci|pep8speaks)$",
    re.IGNORECASE,
)
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_HIDDEN_BUT_SOUND = "resolved"
"""The one reason for hiding a comment that does not discredit it."""

_LOOKS_BACK = re.compile(
    r"(?:this(?! (?:pr|pull|change|patch|commit)\b)|that|these|those|it|they|so|otherwise|instead|because|hence|but"
    r"|therefore|which|then|doing so|without (?:it|this|that)|as a result|however"
    r"|if (?:we|you) d(?:o|id) (?:so|that|this)"
    r"|the (?:fix|reason|solution|workaround))\b",
    re.IGNORECASE,
)
_TEMPLATE_SECTION = re.compile(r"check ?list|types? of changes?|environment|steps to reproduce|contributor")
_NEGATIONS = re.compile(r"\b(?:not|never|no|against)\b|n['\u2019]t\b", re.IGNORECASE)
_NAMES = re.compile(r"`[^`]+`|\b\w+_\w+|(?<=[a-z,] )[A-Z]\w*|\b[a-z]+[A-Z]\w*")
_REMARK_SENTENCES = 4
_REMARK_CHARACTERS = 600
_SELF_SUFFICIENT_WORDS = 7
_EXPLANATIONS_FILL_UP_TO = 5
_SHARED_WORDS = 0.8

_URL = re.compile(r"https?://\S+")
_PATH = re.compile(r"(?<![\w./-])(?:\./)?((?:\.?[\w-]+/)*[\w-]+(?:\.[A-Za-z]\w*)+)(?![\w(/])")
_SUPPORTING = re.compile(r"(?:^|[/_.])(?:tests?|spec|docs?)[/_.]|\.(?:md|rst|txt|lock|sum)$|-lock\.", re.IGNORECASE)


class _ThreadComment(NamedTuple):
    body: str
    url: str
    author: str
    written_at: datetime | None
    by_maintainer: bool
    path: str
    """Of the file that a review comment is on; else empty."""


class _ChangedFile(NamedTuple):
    path: str
    earlier_path: str
    """Empty unless it was renamed."""
    is_removed: bool


class _Discussion(NamedTuple):
    address: ThreadAddress
    """As the server names it today."""
    comments: list[_ThreadComment]
    """The description, then comments, reviews and review comments."""
    files: list[_ChangedFile]


class _Remark(NamedTuple):
    """A few sentences of a comment that can stand by themselves."""

    text: str
    memory_type: str
    is_explicit: bool
    comment: _ThreadComment


def names_a_thread(source: str) -> bool:
    """True for `#N`, `owner/repo#N` and any URL."""
    source = source.strip()
    return source.lower().startswith(("#", "http://", "https://")) or bool(SHORT_FORM.fullmatch(source))


def thread_findings(source: str, identity: Identity, config: Config, notices: Notices) -> list[Finding]:
    server, asked = locate(source.strip(), identity, config)
    thread = _read_thread(server, asked, notices)
    remarks, left_out = _best_remarks(thread.comments)
    if left_out:
        notices.warn(
            f"{asked} has {counted(left_out, 'more statement')} than the {limits.THREAD_PROPOSALS} that a thread may "
            "propose. Save any that you miss with `memorize`."
        )
    is_ours = is_this_project(identity, asked, thread.address)
    if remarks and not is_ours:
        notices.warn(f"{asked.repository} is not a remote of this project, so its changed files were not bound.")
    return [
        Finding(
            content=remark.text,
            memory_type=remark.memory_type,
            origin=remark.comment.url,
            source_key=f"{thread.address.host}/{thread.address}".lower(),
            author=remark.comment.author,
            written_at=remark.comment.written_at,
            files=_likely_files(remark, thread.files) if is_ours else (),
        )
        for remark in remarks
    ]


def _read_thread(server: GitHubServer, asked: ThreadAddress, notices: Notices) -> _Discussion:
    api = GitHubApi(server, str(asked))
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
        except AccessRefused:
            notices.warn(f"GitHub did not list the changed files of {asked}, so its proposals may lack anchors.")
    comments = [_comment(record, page) for record in records if _is_from_a_person(record) and not _is_hidden(record)]
    return _Discussion(parse_url(page) or asked, comments, files)


def _text(record: object, field: str) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _link(record: JsonObject) -> str:
    url = _text(record, "html_url")
    return url if re.fullmatch(r"https?://[!-~]{1,500}", url) else ""


def _is_from_a_person(record: JsonObject) -> bool:
    user = record.get("user")
    return _text(user, "type") != "Bot" and not _BOT.search(_text(user, "login"))


def _is_hidden(record: JsonObject) -> bool:
    hidden = record.get("minimized")
    return bool(hidden) and _text(hidden, "reason").lower() != _HIDDEN_BUT_SOUND


def _comment(record: JsonObject, page: str) -> _ThreadComment:
    written_at = None
    with suppress(ValueError):
        written_at = parse_time(_text(record, "submitted_at") or _text(record, "created_at"))
    return _ThreadComment(
        body=_text(record, "body"),
        url=_link(record) or page,
        author=_text(record.get("user"), "login") or "ghost",
        written_at=written_at,
        by_maintainer=_text(record, "author_association") in _MAINTAINERS,
        path=_text(record, "path"),
    )


def _changed_file(record: JsonObject) -> _ChangedFile:
    status = _text(record, "status")
    earlier_path = _text(record, "previous_filename") if status == "renamed" else ""
    return _ChangedFile(_text(record, "filename"), earlier_path, status == "removed")


def _best_remarks(comments: list[_ThreadComment]) -> tuple[list[_Remark], int]:
    """The remarks in the thread's order, and the number of explicit statements for which there was no room."""
    found = [remark for comment in comments for remark in _of_comment(comment)]
    kept: list[_Remark] = []
    left_out = 0
    for remark in sorted(found, key=lambda one: (not one.is_explicit, not one.comment.by_maintainer)):
        if any(_repeats(remark.text, other.text) for other in kept):
            continue
        if len(kept) < (limits.THREAD_PROPOSALS if remark.is_explicit else _EXPLANATIONS_FILL_UP_TO):
            kept.append(remark)
        else:
            left_out += remark.is_explicit
    return sorted(kept, key=found.index), left_out


def _of_comment(comment: _ThreadComment) -> Iterator[_Remark]:
    for paragraph in paragraphs(comment.body):
        if not is_nitpick(without_greeting(paragraph.sentences[0])):
            yield from _of_paragraph(paragraph, comment)


def _of_paragraph(paragraph: Paragraph, comment: _ThreadComment) -> Iterator[_Remark]:
    # An empty sentence stands for one that is left out, so that no remark reaches across it.
    sentences = [one if is_statement(one) else "" for one in map(without_greeting, paragraph.sentences)]
    heading = paragraph.heading if paragraph.opens_section else ""
    cues = [cue_of(sentence, "" if at else heading) for at, sentence in enumerate(sentences)]
    first_unused = 0
    for at, cue in enumerate(cues):
        if not cue or at < first_unused:
            continue
        start, first_unused = _extent(sentences, cues, at, first_unused)
        cue = next((other for other in cues[at:first_unused] if other and other.is_explicit), cue)
        text = " ".join(sentences[start:first_unused])
        is_out_of_context = _lacks_subject(text) and not comment.path
        if cue.is_explicit or not (is_out_of_context or _TEMPLATE_SECTION.search(paragraph.heading)):
            yield _Remark(text, refined_type(cue, text), cue.is_explicit, comment)


def _extent(sentences: list[str], cues: list[Cue | None], at: int, earliest: int) -> tuple[int, int]:
    """The sentence at `at`, with the earlier ones that it refers to and the later ones that refer to it."""
    start, end = at, at + 1

    def has_room_for(index: int) -> bool:
        length = sum(map(len, sentences[start:end])) + len(sentences[index])
        return bool(sentences[index]) and end - start < _REMARK_SENTENCES and length <= _REMARK_CHARACTERS

    while start > max(earliest, at - 2) and _LOOKS_BACK.match(sentences[start]) and has_room_for(start - 1):
        start -= 1
    while end < len(sentences) and has_room_for(end):
        text = " ".join(sentences[start:end])
        says_little = len(text.split()) < _SELF_SUFFICIENT_WORDS or _lacks_subject(text)
        if not (_LOOKS_BACK.match(sentences[end]) or (says_little and not cues[end])):
            break
        end += 1
    return start, end


def _lacks_subject(text: str) -> bool:
    return bool(_LOOKS_BACK.match(re.sub("^I (?:think|believe) ", "", text))) and not _NAMES.search(text)


def _repeats(text: str, kept: str) -> bool:
    """A remark that names something else, or denies what the other says, is no repeat."""
    words, known = (set(re.findall(r"\w+", one.lower())) for one in (text, kept))
    names = set(re.findall(r"\w+", " ".join(_NAMES.findall(text)).lower())) - {"i"}
    agrees = bool(_NEGATIONS.search(text)) == bool(_NEGATIONS.search(kept))
    return agrees and names <= known and len(words & known) > _SHARED_WORDS * min(len(words), len(known))


def _likely_files(remark: _Remark, changed: list[_ChangedFile]) -> tuple[str, ...]:
    """A renamed file comes under both names, since the checkout may be from before the change."""
    names = _PATH.findall(_URL.sub("", remark.text))
    words = set(re.findall(r"\w{3,}", remark.text.lower()))

    def unlikeliness(file: _ChangedFile) -> tuple[bool, ...]:
        is_alluded_to = PurePosixPath(file.path).stem.lower() in words
        return file.is_removed, bool(_SUPPORTING.search(file.path)), not is_alluded_to

    touched = [(file.path, file.earlier_path) for file in sorted(changed, key=unlikeliness)]
    own = remark.comment.path
    ordered = [pair for pair in touched if own and own in pair] or [(own, "")]
    for name in names:
        named = [pair for pair in touched if any(f"/{path}".endswith(f"/{name}") for path in pair)]
        ordered += named or [(name, "")]
    return tuple(dict.fromkeys(path for pair in ordered + touched for path in pair if path))
