"""Replies about code: searches, signatures, the graph and drift."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from itertools import accumulate
from textwrap import dedent
from typing import TYPE_CHECKING

from codemoor.api.render.reply import NoteLines, Reply, line_range, note_line
from codemoor.code.results import WEAK
from codemoor.core import limits
from codemoor.core.text import counted, shorten

if TYPE_CHECKING:
    from codemoor.code.graph.results import GraphEdge, GraphNode, GraphResult
    from codemoor.code.results import Hit, SearchResult
    from codemoor.code.signatures import Signatures
    from codemoor.drift.records import Drift, DriftAlert

_PASSIVE = {
    "calls": "Called by",
    "contains": "Contained in",
    "extends": "Extended by",
    "implements": "Implemented by",
    "imports": "Imported by",
    "references": "Referenced by",
}
_NOTES = 20
_LINES = 8
_DEPENDENCIES = 2
_OVERVIEW_CHARACTERS = 3_000
_OVERVIEW_NOTES = 2
_POSSIBLE_USES = 20
_FORMS = {"definition": " (may override it)", "string": " (in a string or template)", "text": " (among other words)"}
_POSSIBLE_CALLERS = 8

_PLACES = 5


def search_reply(result: SearchResult) -> Reply:
    if not result.hits:
        return Reply("No code matches. Try other words, or the name of an identifier.")
    is_weak = all(hit.score < WEAK and hit.kind != "commit" for hit in result.hits)
    head = "Weak matches only. Try the words that the code would use, or grep for an exact string." if is_weak else ""
    explained = any(warning.startswith("Keywords only") for warning in result.warnings)
    pending = f"({counted(result.pending, 'piece')} of code not embedded yet: those are found by keyword.)"
    return Reply(
        head, _hits_with_notes(_hit, result), [pending] if result.pending and not explained else [], result.next_offset
    )


def matches_reply(result: SearchResult) -> Reply:
    if not result.total:
        return Reply(
            "No matches. The search was valid; semantic_search finds code whose name or shape you do not know."
        )
    head = f"{counted(result.total, 'match', 'matches')}."
    if result.hits and result.hits[0].rewrite is not None:
        head += " The lines after => are a preview: no file was changed."
    return Reply(head, _hits_with_notes(_match, result), (), result.next_offset)


def signatures_reply(result: Signatures) -> Reply:
    items, notes = [], NoteLines(result.notes)
    for file in result.files:
        heading = file.path
        if file.problem or not file.symbols:
            heading += f"  ({file.problem or 'no symbols'})"
        lines = [
            notes.under(
                f"  {line_range(one.start_line, one.end_line)} {one.symbol.removeprefix(file.path)}  {one.signature}",
                one.memories,
            )
            for one in file.symbols
        ]
        items += ["\n".join((notes.under(heading, file.memories), *lines[:1])), *lines[1:]]
    return Reply("Lines, ::name (put the path before it for the id), signature:", items, next_offset=result.next_offset)


def _hits_with_notes(render: Callable[[Hit], str], result: SearchResult) -> list[str]:
    """Each hit's notes come before its code, so that they are still shown when a long hit is cut."""
    notes, items = NoteLines(result.notes), []
    for hit in result.hits:
        head, newline, code = render(hit).partition("\n")
        items.append(notes.under(head, hit.memories) + newline + code)
    return items


def _hit(hit: Hit) -> str:
    if hit.kind == "commit":
        return "\n".join((f"commit {hit.signature}", *_indented(hit.snippet)[1:]))
    section = f"  {hit.signature}" if hit.signature and not hit.symbol else ""
    heading = f"{_place(hit)}  score {hit.score:.2f}{section}"
    if hit.excerpt:
        return f"{heading}\n{hit.excerpt}"
    body, signature = _indented(hit.snippet), _indented(hit.signature or "") if hit.symbol else []
    if not body or hit.snippet_line > hit.start_line:
        skipped = [f"    … from line {hit.snippet_line}:"] if body else []
        return "\n".join((heading, *signature, *skipped, *body))
    return "\n".join((heading, *body))


def _match(hit: Hit) -> str:
    rewritten = [] if hit.rewrite is None else _indented(f"=> {hit.rewrite}")
    return "\n".join((_place(hit), *_indented(hit.snippet or hit.signature or ""), *rewritten))


def _place(hit: Hit) -> str:
    noun = "line" if hit.start_line == hit.end_line else "lines"
    return f"{hit.symbol or hit.path}  {noun} {line_range(hit.start_line, hit.end_line)}"


def _indented(text: str) -> list[str]:
    lines = dedent(text).split("\n") if text else []
    return [
        f"    {line[: limits.SNIPPET_LINE_CHARACTERS]}".rstrip()
        + ("…" if len(line) > limits.SNIPPET_LINE_CHARACTERS else "")
        for line in lines
    ]


def graph_reply(result: GraphResult) -> Reply:
    render = _REPLIES[result.operation] if result.subjects else _listing
    shown = render(result)
    head = "\n".join(filter(None, (_left_out(result), shown.head, *_graph_notes(result))))
    shown = shown._replace(head=head, next_offset=shown.next_offset or result.next_offset)
    return _cut_overview(shown, result) if result.operation == "overview" else shown


def _graph_notes(result: GraphResult) -> list[str]:
    if not result.notes:
        return []
    heading = "Notes that the change puts at risk:" if result.operation == "impact" else "Notes on this code:"
    most = _OVERVIEW_NOTES if result.operation == "overview" else _NOTES
    places = {note_id: node.id for node in reversed(result.nodes) for note_id in node.memories}
    lines = [
        f"  {note_line(note)}" + (f"  (on {places[note.id]})" if note.id in places else "")
        for note in result.notes[:most]
    ]
    more = [f"  … and {len(result.notes) - most} more"] if len(result.notes) > most else []
    return [heading, *lines, *more]


def _left_out(result: GraphResult) -> str:
    files = shorten("; ".join(result.unchecked), 400) or "these files"
    if result.checked_nothing:
        return f"Nothing was checked: calls and imports are not read in {files}."
    if result.unchecked and result.operation == "impact":
        return f"Partly checked: uses are not resolved in {files}."
    return f"Partly checked: calls and imports were not read in {files}." if result.unchecked else ""


def _listing(result: GraphResult) -> Reply:
    if result.operation == "search":
        head = "" if result.total else "No node matches. Try other words, or the name of an identifier."
    else:
        head = f"The name is ambiguous: {result.total:,} symbols have it. Ask again with one of these ids."
    return Reply(head, list(map(_node, result.nodes)))


def _contents(result: GraphResult) -> Reply:
    lines = ((_node(node) if node.id in result.subjects else f"  {_node(node)}") for node in result.nodes)
    return Reply("", list(lines), ["For its callers and callees, use get-relationships."])


def _relationships(result: GraphResult) -> Reply:
    subject = result.nodes[0]
    rows = []
    for edge in result.edges:
        if edge.source == subject.id:
            rows.append((f"{edge.type.capitalize()}:", f"{edge.target}{_evidence(edge)}"))
        else:
            rows.append((f"{_PASSIVE[edge.type]}:", f"{edge.source}{_evidence(edge)}"))
    if result.checked_nothing:
        return Reply(_node(subject), _grouped(rows))
    head = f"{_node(subject)}\n{counted(result.total, 'edge')}. Lines are those of the use."
    return Reply("\n".join((head, *_unresolved(result))), _grouped(rows))


def _path(result: GraphResult) -> Reply:
    source, target = result.subjects
    if result.checked_nothing:
        return Reply(f"Whether {source} reaches {target} is unknown.")
    if not result.nodes:
        head = f"No path from {source} to {target} within max_depth. Try a larger one, or swap the two."
        return Reply("\n".join((head, *_unresolved(result))))
    steps = [f"  {edge.source} {edge.type} {edge.target}{_evidence(edge)}" for edge in result.edges]
    return Reply(f"{counted(result.total, 'step')} from {source} to {target}:", steps)


def _impact(result: GraphResult) -> Reply:
    subject = result.subjects[0]
    if result.checked_nothing:
        return Reply(f"What depends on {subject} is unknown.")
    if not result.total and not result.possible_total:
        return Reply(
            f"No use of {subject} was found, resolved or by name. A framework may still call it by convention."
        )
    rows = []
    for node, edge in zip(result.nodes, result.edges, strict=True):
        heading = "Directly:" if node.depth == 1 else f"{node.depth} steps away:"
        target = "it" if edge.target == subject else _short(edge.target)
        rows.append((heading, f"{node.id} {edge.type} {target}{_evidence(edge)}"))
    start = _page_start(result)
    is_asked_for = start > result.total
    for use in result.possible_uses[: None if is_asked_for else _POSSIBLE_USES]:
        name = "" if _short(subject).rpartition("::")[2] == use.name else f"  {use.name}"
        line = f"{use.source}{name}{_lines(use.lines)}{_FORMS.get(use.form, '')}"
        rows.append(("Possible uses, by the name alone, likeliest first:", line))
    possible = counted(result.possible_total, "possible use")
    head = f"Changing {subject} may affect {counted(result.total, 'node')}, and has {possible} by name."
    if not result.total:
        head = f"{subject} has {possible} by name, and no resolved one."
    is_cut = len(rows) < len(result.nodes) + len(result.possible_uses)
    return Reply(head, _grouped(rows), next_offset=start + len(rows) if is_cut else None)


def _page_start(result: GraphResult) -> int:
    end = result.next_offset or result.total + result.possible_total
    return end - len(result.nodes) - len(result.possible_uses)


def _overview(result: GraphResult) -> Reply:
    if not result.total:
        return Reply("There is no source code here.")
    rows = []
    for node in result.nodes:
        edges = [edge for edge in result.edges if edge.source == node.id]
        if node.kind == "folder":
            uses = _first_few([f"{edge.target} {edge.count}" for edge in edges], _DEPENDENCIES)
            heading = "Folders (source files) -> the folders that they use, and in how many pairs of files:"
            rows.append((heading, f"{node.id} ({node.count})" + (f" -> {uses}" if uses else "")))
        elif node.kind == "route":
            handlers = _first_few([edge.target for edge in edges], _DEPENDENCIES)
            rows.append(("Routes:", node.id + (f" -> {handlers}" if handlers else "")))
        else:
            rows.append(("Most used (by how many other files):", f"{node.id} ({node.count}) {node.kind}"))
    advice = "Tests, examples and docs are left out. For those, or a closer look, give a folder as node_id."
    return Reply("", _grouped(rows), [advice])


def _cut_overview(reply: Reply, result: GraphResult) -> Reply:
    """The routes come last, so they are what waits for the next page."""
    # The spare room is for the lines that say how to go on.
    room = _OVERVIEW_CHARACTERS - 150 - sum(len(text) + 8 for text in (reply.head, *reply.tail, *result.warnings))
    items = [shorten(item, 500) if len(item) > 500 else item for item in reply.items]
    shown = max(sum(length <= room for length in accumulate(len(item) + 1 for item in items)), 1)
    if shown >= len(items):
        return reply._replace(items=items)
    following = _page_start(result) + shown
    rest = f"… and {result.total - following:,} more."
    return reply._replace(items=items[:shown], tail=[rest, *reply.tail], next_offset=following)


_REPLIES = {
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
    return _lines(edge.lines) + (" (likely)" if edge.confidence == "likely" else "")


def _lines(lines: list[int]) -> str:
    return f"  line{'s' * (len(lines) > 1)} {_first_few(list(map(str, lines)), _LINES)}" if lines else ""


def _first_few(items: list[str], most: int) -> str:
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


def drift_reply(result: Drift) -> Reply:
    head = "\n".join((verdict(result), *(_coverage(result, axis) for axis in result.checked)))
    tail = [_advice(result.alerts[0])] if result.alerts else []
    return Reply(head, list(map(_finding, result.alerts)), tail)


def verdict(result: Drift) -> str:
    """One line, which claims no more than was checked."""
    unchecked = shorten("; ".join(result.unchecked), 400)
    gaps = f" Not checked: {unchecked}." if unchecked else ""
    silenced = f" {result.silenced:,} silenced." if result.silenced else ""
    if result.read_nothing:
        languages = "Python, JavaScript and TypeScript" + (", and Go and Rust for env" * ("env" in result.checked))
        return f"Nothing was checked: drift reads {languages}, and found no such file.{gaps}"
    if result.checked_nothing and result.unindexed:
        return f"Nothing was checked yet.{gaps}"
    if result.checked_nothing:
        cause = "every use was skipped" if any(result.skipped.values()) else "no use that drift knows was found"
        return f"Nothing was checked: {cause}.{gaps}"
    if result.alerts:
        return f"{counted(len(result.alerts), 'alert')}.{silenced}{gaps}"
    uses = counted(sum(result.checked.values()), "use")
    if gaps:
        return f"Partly checked, with no alerts in {uses}.{silenced}{gaps}"
    skipped = f" and skipped {sum(result.skipped.values()):,}" if any(result.skipped.values()) else ""
    idle = " or ".join(axis for axis, count in result.checked.items() if not count)
    return f"No alerts.{silenced} Checked {uses}{skipped}" + (f"; found none for {idle}." if idle else ".")


def _advice(alert: DriftAlert) -> str:
    place = "" if alert.other_uses else f":{alert.used.path}"
    silence = json.dumps(f"{alert.axis}:{alert.name}{place}", ensure_ascii=False)
    return f"\nDeclare each name, or correct its use. If one is intended, put silence = [{silence}] in .codemoor.toml."


def _finding(alert: DriftAlert) -> str:
    uses = (alert.used, *alert.other_uses)
    places = _first_few([f"{use.path}:{use.line}" for use in uses], _PLACES)
    line = f":{alert.declared.line}" if alert.declared.line else ""
    return (
        f"\n[{alert.axis}] {shorten(alert.message, 300)}\n  used: {places}\n"
        f"  not declared in: {alert.declared.path}{line}"
    )


def _coverage(result: Drift, axis: str) -> str:
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in result.skip_reasons[axis].items())
    skipped = f", {result.skipped[axis]:,} skipped ({reasons})" if reasons else ""
    return f"{axis}: {result.checked[axis]:,} checked{skipped}"
