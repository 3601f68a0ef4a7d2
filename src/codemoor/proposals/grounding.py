"""Turns findings into notes that are bound to this checkout's code."""

from collections import Counter
from collections.abc import Iterable

from codemoor import inputs, limits
from codemoor.anchors.mentions import mentioned_names
from codemoor.anchors.resolve import symbols_called
from codemoor.masking import mask
from codemoor.memory.drafts import Draft, prepare
from codemoor.memory.records import INFERRED, Note
from codemoor.memory.views import Viewer
from codemoor.proposals.records import Finding
from codemoor.text import shorten


def keyed(findings: Iterable[Finding]) -> dict[str, Finding]:
    """By their words, whatever the file, line or heading. A source that says them under two headings has two."""
    found: dict[str, Finding] = {}
    seen: set[tuple[str, str, str | None]] = set()
    times: Counter[tuple[str, str]] = Counter()
    for finding in findings:
        words = " ".join(mask(finding.content).split())
        if words and (finding.source_key, words, finding.title) not in seen:
            seen.add((finding.source_key, words, finding.title))
            times[finding.source_key, words] += 1
            found.setdefault(f"{times[finding.source_key, words]}\n{words}", finding)
    return found


def grounded(finding: Finding, viewer: Viewer) -> Note:
    draft = Draft(
        content=finding.content,
        title=finding.title and shorten(mask(finding.title), limits.FIELD_CHARACTERS),
        memory_type=finding.memory_type,
        importance=None,
        source=INFERRED,
        tags=(),
        related_files=[str(viewer.index.checkout.root / path) for path in _likeliest_files(finding, viewer)],
        anchors=(),
    )
    note = prepare(draft, viewer)
    return note._replace(
        anchors=note.anchors[: limits.AUTOMATIC_ANCHORS],
        origin=mask(inputs.text("origin", finding.origin, limits.NOTE_CHARACTERS)),
        author=mask(inputs.text("author", finding.author)) or note.author,
        created_at=finding.written_at or note.created_at,
    )


def _likeliest_files(finding: Finding, viewer: Viewer) -> list[str]:
    """Of those that are here: the ones that hold a symbol which the text names, then the rest in their order."""
    if not finding.files or viewer.obstacle():
        return []
    files = dict.fromkeys(path for path in finding.files if path and viewer.index.listing.has(path))
    names = mentioned_names(finding.content)[: limits.LIST_ITEMS]
    holding = {one.path for name in names for one in symbols_called(viewer.index, name, files)}
    return sorted(files, key=lambda path: path not in holding)[: limits.AUTOMATIC_ANCHORS]
