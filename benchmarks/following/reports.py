"""The Markdown tables, and the files of cases to read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path

from following.cases import Case, Fate, Outcome, Verdict

Answers = list[tuple[Case, Verdict]]
_STATUSES = ("active", "moved", "changed", "stale", "unknown")


def _right(*fates: Fate) -> Callable[[Answers], list[bool]]:
    return lambda answers: [verdict.is_right(case) for case, verdict in answers if case.fate in fates]


def _wrong_follows(answers: Answers) -> list[bool]:
    return [verdict.symbol != case.new_id for case, verdict in answers if verdict.is_follow(case)]


_MEASURES = (
    ("Moves and renames followed", "95%", _right(Fate.TRAVELLED, Fate.MOVED_ALONE)),
    ("Those that travelled with their file or class", "", _right(Fate.TRAVELLED)),
    ("Those that did not", "80%", _right(Fate.MOVED_ALONE)),
    ("Follows that land on the wrong symbol", "at most 2%", _wrong_follows),
    ("Removed code reported stale", "90%", _right(Fate.REMOVED)),
    ("Edits in place reported changed", "98%", _right(Fate.EDITED)),
    ("Untouched code left active", "98%", _right(Fate.UNTOUCHED)),
)


def print_table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


def print_measures(outcomes: list[Outcome]) -> None:
    ours, baseline = _answers(outcomes, "codemoor"), _answers(outcomes, "baseline")
    rows = [(name, target, _share(of(ours)), _share(of(baseline))) for name, target, of in _MEASURES if of(ours)]
    print_table(("Measure", "Target", "Codemoor", "Presence only"), rows)


def print_measures_by(attribute: str, outcomes: list[Outcome]) -> None:
    groups = {name: _answers(group, "codemoor") for name, group in _grouped(outcomes, attribute).items()}
    rows = ((name, *(_share(of(answers)) for answers in groups.values())) for name, _, of in _MEASURES)
    print_table((f"Codemoor, by {attribute}", *groups), rows)


def print_kinds(outcomes: list[Outcome]) -> None:
    rows = []
    for kind, group in sorted(_grouped(outcomes, "case.kind").items()):
        ours, baseline = _answers(group, "codemoor"), _answers(group, "baseline")
        right = _right(*Fate)
        rows.append((kind, _share(right(ours)), sum(_wrong_follows(ours)), _share(right(baseline))))
    print_table(("Kind", "Codemoor right", "Wrong follows", "Presence only right"), rows)


def print_statuses(outcomes: list[Outcome]) -> None:
    rows = []
    for package, group in _grouped(outcomes, "package").items():
        statuses = Counter(outcome.codemoor.status for outcome in group)
        lost = sum(outcome.baseline.status == "stale" for outcome in group)
        rows.append((package, len(group), *(statuses[status] for status in _STATUSES), lost))
    print_table(("Releases", "Notes", *_STATUSES, "stale by presence only"), rows)


def write_cases(path: Path, outcomes: Iterable[Outcome]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for package, setting, case, verdict, _, old_sources, new_sources in outcomes:
            file.write(f"## {package}, {setting}: {case.kind}\n\n")
            file.write(f"Codemoor said {verdict.status}, {verdict.symbol}. The truth: {case.fate.name.lower()}.\n\n")
            shown = [("Old", case.old_id, old_sources), ("Right", case.new_id, new_sources)]
            if verdict.symbol != case.new_id:
                shown.append(("Reported", verdict.symbol, new_sources))
            for label, symbol, texts in shown:
                if symbol in texts:
                    file.write(f"{label}: `{symbol}`\n````\n{texts[symbol]}\n````\n\n")


def _answers(outcomes: list[Outcome], rule: str) -> Answers:
    return [(outcome.case, getattr(outcome, rule)) for outcome in outcomes]


def _grouped(outcomes: list[Outcome], attribute: str) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[attrgetter(attribute)(outcome)].append(outcome)
    return groups


def _share(hits: list[bool]) -> str:
    return f"{sum(hits) / len(hits):.1%} ({sum(hits)}/{len(hits)})" if hits else "none"
