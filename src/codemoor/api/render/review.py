"""A review as text: the most important first, and what does not fit counted."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from codemoor.api.render.notes import DATA, checked_text, rule_line
from codemoor.api.render.places import advice, with_commits_once
from codemoor.api.render.reply import Reply
from codemoor.core.text import counted, shorten
from codemoor.syntax.records import FUNCTION_KINDS

if TYPE_CHECKING:
    from collections.abc import Sequence

    from codemoor.code.graph.results import GraphNode
    from codemoor.drift.records import DriftAlert
    from codemoor.review.records import ChangedSymbol, Review, SuggestedTest

_CHARACTERS = 3_700
_LINE_CHARACTERS = 240
_LISTED_USES = 6
_CHANGES = ("removed", "changed", "moved", "added")


class _Item(NamedTuple):
    text: str
    things: int = 1
    """How many it stands for."""


class _Section(NamedTuple):
    heading: str
    items: Sequence[_Item]
    share: int
    """The characters that it may take before the others have had theirs."""
    most: int = 20
    """Further items are only counted, even if there is room."""
    unlisted: int = 0
    tail: Sequence[str] = ()


def review_reply(result: Review) -> Reply:
    gaps = f" Not checked: {shorten('; '.join(result.unchecked), 400)}." if result.unchecked else ""
    if not result.files:
        return Reply(f"Nothing changed since {result.base}.{gaps}")
    head = f"{counted(len(result.files), 'file')} changed since {result.base}.{gaps}"
    absent = {"doubtful note": result.doubtful, "caller left behind": result.left_behind, "new drift": result.alerts}
    absent_names = [name for name, found in absent.items() if not found]
    if absent_names and not result.unindexed:
        head += f" Found no {', no '.join(absent_names)}."
    if not result.symbols:
        head += " No symbol changed."
    elif not (result.tests or result.unindexed):
        head += " No test was found for it."
    if result.memories:
        head += f" {DATA}"
    sections = [section for section in _sections(result) if section.items]
    return Reply("\n\n".join((head, *_fitted(sections, _CHARACTERS - len(head)))))


def _sections(result: Review) -> list[_Section]:
    doubtful = [memory for memory in result.memories if memory.id in result.doubtful]
    rules = [_Item(rule_line(memory)) for memory in result.memories if memory.id not in result.doubtful]
    alarms = with_commits_once(list(map(checked_text, doubtful)), doubtful)
    tests = list(map(_test, result.tests))
    routes = [node for node in result.affected if node.kind == "route"]
    others = [node for node in result.affected if node.kind != "route"]
    unlisted = result.total_affected - len(result.affected)
    return [
        _Section("Notes that this change makes doubtful:", list(map(_Item, alarms)), 1_200, tail=advice(doubtful)),
        _Section("Rules and warnings on this code:", rules, 600),
        _Section("Callers left behind:", _left_behind(result), 700),
        _Section("Symbols:", _symbols(result.symbols), 700),
        _Section("Routes reached:", _by_file(routes), 250),
        _Section("Code reached, nearest first:", _by_file(others), 300, most=8, unlisted=unlisted),
        _Section("Test files to run, nearest first:", tests, 900, most=10),
        _Section("New drift:", list(map(_drift, result.alerts)), 400),
    ]


def _fitted(sections: list[_Section], room: int) -> list[str]:
    """Each shows one item, then items up to its share, and then more for as long as there is room."""
    shown = [1] * len(sections)
    room -= sum(len(_text(section, 1)) + 2 for section in sections)
    for is_within_share in (True, False):
        for number, section in enumerate(sections):
            while shown[number] < min(len(section.items), section.most):
                before, after = (len(_text(section, shown[number] + more)) for more in (0, 1))
                if after - before > room or (is_within_share and after > section.share):
                    break
                shown[number] += 1
                room -= after - before
    return list(map(_text, sections, shown))


def _text(section: _Section, shown: int) -> str:
    rest = sum(item.things for item in section.items[shown:]) + section.unlisted
    more = [f"… and {rest:,} more"] if rest else []
    return "\n".join((section.heading, *(item.text for item in section.items[:shown]), *more, *section.tail))


def _left_behind(result: Review) -> list[_Item]:
    items = []
    for (symbol, reason), group in groupby(result.left_behind, lambda one: (one.symbol, one.reason)):
        uses = list(group)
        lines = [shorten(f"{symbol} {reason}", 2 * _LINE_CHARACTERS)]
        for one in uses[:_LISTED_USES]:
            caller = one.caller.removeprefix(one.path).replace("::", " in ", 1)
            lines.append("  " + shorten(f"{one.path}:{one.line}{caller}", _LINE_CHARACTERS))
        if len(uses) > _LISTED_USES:
            lines.append(f"  … and {counted(len(uses) - _LISTED_USES, 'more use')}")
        items.append(_Item("\n".join(lines)))
    return items


def _symbols(symbols: list[ChangedSymbol]) -> list[_Item]:
    """A line for each file and kind of change, tests last. A class or a test stands for what came or went in it."""
    from codemoor.code.paths import path_info

    whole = {(one.symbol, one.change) for one in symbols if one.change != "changed"}
    groups: dict[tuple[bool, int, str], list[str]] = {}
    test_ends: dict[str, int] = {}
    for one in symbols:
        is_in_test = one.kind != "test" and one.end_line <= test_ends.get(one.path, 0)
        if one.kind == "test" and one.change != "removed":
            test_ends[one.path] = max(one.end_line, test_ends.get(one.path, 0))
        if not is_in_test and (one.symbol.rpartition("::")[0], one.change) not in whole:
            key = path_info(one.path).is_sideline, _CHANGES.index(one.change), one.path
            groups.setdefault(key, []).append(_symbol_name(one))
    return [
        _listed(f"{_CHANGES[change]} {path}", groups[is_test, change, path]) for is_test, change, path in sorted(groups)
    ]


def _symbol_name(one: ChangedSymbol) -> str:
    name, remarks = _local(one.symbol, one.path), []
    if one.moved_from:
        remarks.append(f"from {_local(one.moved_from, one.path).removesuffix(f'::{name}')}")
    if one.new_signature:
        remarks.append("signature" if one.kind in FUNCTION_KINDS else "declaration")
    return f"{name} ({'; '.join(remarks)})" if remarks else name


def _by_file(nodes: list[GraphNode]) -> list[_Item]:
    names: dict[str, list[str]] = {}
    for node in nodes:
        names.setdefault(node.path, []).append("(top level)" if node.id == node.path else _local(node.id, node.path))
    return [_listed(path, listed) for path, listed in names.items()]


def _listed(lead: str, names: list[str]) -> _Item:
    shown = [shorten(names[0], _LINE_CHARACTERS)]
    for name in names[1:]:
        if len(lead) + len(", ".join((*shown, name))) > _LINE_CHARACTERS:
            break
        shown.append(name)
    more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
    return _Item(f"{lead}: {', '.join(shown)}{more}", len(names))


def _local(symbol: str, path: str) -> str:
    return symbol.removeprefix(f"{path}::")


def _test(test: SuggestedTest) -> _Item:
    nearest = f" ({shorten(_local(test.symbol, test.path), 60)})" if test.symbol else ""
    return _Item(test.path + nearest)


def _drift(alert: DriftAlert) -> _Item:
    place = f"{alert.used.path}:{alert.used.line}; not declared in {alert.declared.path}"
    return _Item(f"[{alert.axis}] {shorten(alert.message, _LINE_CHARACTERS)} ({place})")
