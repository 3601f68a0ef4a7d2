"""Chooses the lines that a note rests on from its words, names and values."""

from collections.abc import Sequence

from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.kinds.lines import stamp_in
from codemoor.anchors.records import Anchor, Stamp
from codemoor.anchors.streams import stream_of
from codemoor.evidence.records import INFERRED
from codemoor.retrieval.words import query_terms, terms


def infer(text: str, stamps: Sequence[Stamp], view: CodeView) -> list[Anchor]:
    """Within the symbols and files of the stamps, as they were when those were made."""
    wanted, anchors = set(query_terms(text)), []
    for stamp in stamps:
        if not (then := view.text_then(stamp)):
            continue
        stream, found = stream_of(stamp.path, then), dict[int, set[int]]()
        scope = stream.span_of(stamp.name) or range(len(stream.tokens))
        for token in stream.tokens[scope.start : scope.stop]:
            found.setdefault(token.line, set()).update(wanted.intersection(terms(token.text)))
        line = max(found, key=lambda line: len(found[line]), default=0)
        if line and len(found[line]) > 1:
            made = stamp_in(stamp._replace(kind=INFERRED), then, (line, line))
            anchors.append(Anchor(f"{made.path}:{made.lines}", (made,)))
    return anchors
