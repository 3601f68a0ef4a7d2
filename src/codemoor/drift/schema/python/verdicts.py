"""Judges the keys of one write."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from codemoor.drift.records import Declaration, Use
from codemoor.drift.schema.python.facts import Call, Display, Expression, Key
from codemoor.drift.survey import Report
from codemoor.drift.wording import COMPUTED, unknown_column

UNRESOLVED = "model or table not resolved"
OPEN = "base, mixin or columns not resolved"
OVERRIDDEN = "write overridden by the project"
EXPECTED = "write expected to raise"


class Target(NamedTuple):
    title: str
    declared: Declaration
    names: Collection[str]
    may_have: Callable[[str], bool]
    """For a name that is not among `names`: whether it may come from elsewhere."""


def judge(report: Report, path: str, call: Call, keys: Collection[Key], target: Target | str) -> None:
    """A string in place of the target is the reason why nothing can be proved."""
    if not keys:
        return
    if isinstance(target, str):
        report.skip(target)
    elif call.may_raise:
        report.skip(EXPECTED)
    elif not all(key.name for key in keys):
        report.skip(COMPUTED)
    else:
        for key in keys:
            if key.name in target.names:
                report.declared()
            elif target.may_have(key.name):
                report.skip(OPEN)
            else:
                message = unknown_column(target.title, key.name, target.names)
                report.undeclared(key.name, Use(path, key.line), target.declared, message)


def keys_in(given: Expression, is_own: Callable[[Expression], bool] = lambda _: False) -> list[Key]:
    """Of a dictionary, a list of names or a list of dictionaries. `is_own` accepts the `User` of `User.name`."""
    if not isinstance(given, Display):
        return [Key("", 0)]
    keys: list[Key] = []
    for key in given.keys:
        is_row = not given.is_mapping and isinstance(key.value, Display) and key.value.is_mapping
        keys += keys_in(key.value, is_own) if is_row else [key if not key.owner or is_own(key.owner) else Key("", 0)]
    return keys


def strings(expressions: Iterable[Expression]) -> list[str]:
    return [one for one in expressions if isinstance(one, str)]
