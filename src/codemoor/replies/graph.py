"""Replies about the graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from codemoor.replies.notes import note_line
from codemoor.replies.page import Page, line_range
from codemoor.text import counted, shorten

if TYPE_CHECKING:
    from codemoor.codemap.graph.results import GraphEdge, GraphNode, GraphResult

_PASSIVE = {
    "calls": "Called by",
    "contains": "Contained in",
    "extends": "Extended by",
    "implements": "Implemented by",
    "imports": "Imported by",
}
_NOTES = 20
_LINES = 8
_DEPENDENCIES = 6
_POSSIBLE_CALLERS = 8


def graph_page(result: GraphResult) -> Page:
    page = _PAGES[result.operation] if result.subjects else _listing
    shown = page(result)._replace(next_offset=result.next_offset)
    shown = shown._replace(head="\n".join(filter(None, (_left_out(result), shown.head))))
    if not result.notes:
        return shown
    heading = "Notes that the change puts at risk:" if result.operation == "impact" else "Notes on this code:"
    places = {note_id: node.id for node in reversed(result.nodes) for note_id in node.memories}
    lines = [
        f"  {note_line(note)}" + (f"  (on {places[note.id]})" if note.id in places else "")
        for note in result.notes[:_NOTES]
    ]
    more = [f"  … and {len(result.notes) - _NOTES} more"] if len(result.notes) > _NOTES else []
    return shown._replace(head="\n".join(filter(None, (shown.head, heading, *lines, *more))))


def _left_out(result: GraphResult) -> str:
    files = shorten("; ".join(result.unchecked), 400) or "these files"
    if result.checked_nothing:
        return f"Nothing was checked: calls and imports are not read in {files}."
    return f"Partly checked: calls and imports were not read in {files}." if result.unchecked else ""


def _listing(result: GraphResult) -> Page:
    if result.operation == "search":
        head = "" if result.total else "No node matches. Try other words, or the name of an identifier."
    else:
        head = f"The name is ambiguous: {result.total:,} symbols have it. Ask again with one of these ids."
    return Page(head, list(map(_node, result.nodes)))


def _contents(result: GraphResult) -> Page:
    lines = ((_node(node) if node.id in result.subjects else f"  {_node(node)}") for node in result.nodes)
    return Page("", list(lines), ["For its callers and callees, use get-relationships."])


def _relationships(result: GraphResult) -> Page:
    subject = result.nodes[0]
    rows = [
        (f"{edge.type.capitalize()}:", f"{edge.target}{_evidence(edge)}")
        if edge.source == subject.id
        else (f"{_PASSIVE[edge.type]}:", f"{edge.source}{_evidence(edge)}")
        for edge in result.edges
    ]
    if result.checked_nothing:
        return Page(_node(subject), _grouped(rows))
    head = f"{_node(subject)}\n{counted(result.total, 'edge')}. Lines are those of the call or import."
    return Page("\n".join((head, *_unresolved(result))), _grouped(rows))


def _path(result: GraphResult) -> Page:
    source, target = result.subjects
    if result.checked_nothing:
        return Page(f"Whether {source} reaches {target} is unknown.")
    if not result.nodes:
        head = f"No path from {source} to {target} within max_depth. Try a larger one, or swap the two."
        return Page("\n".join((head, *_unresolved(result))))
    steps = [f"  {edge.source} {edge.type} {edge.target}{_evidence(edge)}" for edge in result.edges]
    return Page(f"{counted(result.total, 'step')} from {source} to {target}:", steps)


def _impact(result: GraphResult) -> Page:
    subject = result.subjects[0]
    if result.checked_nothing:
        return Page(f"What depends on {subject} is unknown.")
    rows = [
        (
            "Directly:" if node.depth == 1 else f"{node.depth} steps away:",
            f"{node.id} {edge.type} {'it' if edge.target == subject else _short(edge.target)}{_evidence(edge)}",
        )
        for node, edge in zip(result.nodes, result.edges, strict=True)
    ]
    head = f"Changing {subject} may affect {counted(result.total, 'node')}."
    return Page("\n".join((head, *_unresolved(result))), _grouped(rows))


def _overview(result: GraphResult) -> Page:
    if not result.total:
        return Page("There is no source code here.")
    rows = []
    for node in result.nodes:
        edges = [edge for edge in result.edges if edge.source == node.id]
        if node.kind == "folder":
            uses = _some([f"{edge.target} {edge.count}" for edge in edges], _DEPENDENCIES)
            heading = "Folders (source files) -> the folders that they use, and in how many pairs of files:"
            rows.append((heading, f"{node.id} ({node.count})" + (f" -> {uses}" if uses else "")))
        elif node.kind == "route":
            handlers = _some([edge.target for edge in edges], _DEPENDENCIES)
            rows.append(("Routes:", node.id + (f" -> {handlers}" if handlers else "")))
        else:
            rows.append(("Most used (by how many other files):", f"{node.id} ({node.count}) {node.kind}"))
    unresolved = "" if result.checked_nothing else f"Unresolved: {counted(result.unresolved, 'call')}. "
    return Page("", _grouped(rows), [f"{unresolved}For a closer look, give a folder as node_id."])


_PAGES = {
    "get-node": _contents,
    "get-relationships": _relationships,
    "find-path": _path,
    "impact": _impact,
    "overview": _overview,
}


def _node(node: GraphNode) -> str:
    return (
        f"{node.id}  {node.kind}, lines {line_range(node.start_line, node.end_line)}  {node.signature or ''}".rstrip()
    )


def _short(node: str) -> str:
    return node.partition("::")[2] or node


def _evidence(edge: GraphEdge) -> str:
    lines = f"  line{'s' * (len(edge.lines) > 1)} {_some(list(map(str, edge.lines)), _LINES)}" if edge.lines else ""
    return lines + (" (likely)" if edge.confidence == "likely" else "")


def _some(items: list[str], most: int) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def _grouped(rows: Iterable[tuple[str, str]]) -> list[str]:
    items, previous = [], None
    for heading, line in rows:
        items.append(f"  {line}" if heading == previous else f"{heading}\n  {line}")
        previous = heading
    return items


def _unresolved(result: GraphResult) -> list[str]:
    if not result.unresolved:
        return ["Unresolved: 0 calls."]
    has_own = result.operation == "get-relationships"
    own = [call for call in result.unresolved_calls if has_own and call.source == result.subjects[0]]
    others = [f"{call.source} line {call.line}" for call in result.unresolved_calls if call not in own]
    lines = [f"Unresolved: {counted(result.unresolved, 'call')} without an edge."]
    if others:
        more = ", …" if len(others) > _POSSIBLE_CALLERS else ""
        lines.append(f"  May be its callers, going by the name alone: {', '.join(others[:_POSSIBLE_CALLERS])}{more}")
    if names := dict.fromkeys(call.name for call in own if call.name):
        lines.append(f"  Its own, into libraries or to what is not evident: {shorten(', '.join(names), 300)}")
    return lines
