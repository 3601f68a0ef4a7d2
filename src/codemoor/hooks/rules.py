"""Finds the rules that a tool call is about to break, and decides whether one of them stops it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codemoor.hooks.block import ShownNote, block, fitted_lines, note_line, show
from codemoor.hooks.edits import Action, Edit, Run
from codemoor.hooks.session import Session

if TYPE_CHECKING:
    from codemoor.core.freshness import Signature
    from codemoor.hooks.engine import Engine
    from codemoor.hooks.notes import CachedNotes
    from codemoor.notes.model import Trigger

_Words = tuple[str, ...]

_HEADINGS = {"command": "Codemoor has rules for this command:", "edit": "Codemoor has rules for the file you edit:"}
_STOPPED = "Codemoor stopped this call once, because of a rule that the user confirmed:"
_REPEAT = "Nothing was run. Follow the rule. If this call does not break it, send it again, and it will go through."
_SPELLINGS = {"-f": "--force", "i": "install"}


class Conditions(NamedTuple):
    """When a rule applies."""

    commands: tuple[_Words, ...] = ()
    wanted: tuple[_Words, ...] = ()
    """The commands that obey the rule, though they look like one of the others."""
    globs: tuple[str, ...] = ()

    @classmethod
    def of(cls, triggers: Sequence[Trigger]) -> Conditions:
        from codemoor.hooks.command_line import commands_in

        commands = tuple(found[0] for trigger in triggers for found in commands_in(trigger.command))
        return cls(commands, globs=tuple(trigger.path for trigger in triggers if trigger.path))

    def hold_for(self, call: Run | str) -> bool:
        """`call` is a command, or the path of an edited file."""
        if isinstance(call, str):
            from codemoor.repo.paths import is_covered

            return is_covered(self.globs, call)
        for words in call.stages:
            # The closer match decides: "use `npm ci`, never npm" allows one command of npm.
            broken, obeyed = (_closest(patterns, words) for patterns in (self.commands, self.wanted))
            if broken or obeyed:
                return broken > obeyed
        return False


class Rule(NamedTuple):
    """A note that is confirmed, or has triggers."""

    file: str
    signature: Signature
    shown: ShownNote
    named: Conditions
    """What its text names."""
    triggers: Conditions
    is_users: bool = False
    """It is confirmed, and not just by the word of a file in the repository."""
    stopping: Conditions = Conditions()
    """The triggers that the user gave to a confirmed note of their own."""


def stop_reason(actions: list[Action], engine: Engine, session: Session) -> str:
    """Empty for a call that may go ahead. No budget applies."""
    lines = []
    for hook, call, notes in _calls(actions, engine):
        for rule in notes.rules:
            if rule.stopping.hold_for(call) and session.claim(f"stopped by {rule.shown.id}"):
                session.claim_showing(hook, rule.shown.id)
                lines.append(note_line(rule.shown))
    return f"{block(_STOPPED, lines)}\n{_REPEAT}" if lines else ""


def rule_texts(actions: list[Action], engine: Engine, session: Session) -> Iterator[str]:
    """The user's rules are outside the budget: reads must not use up the room for them."""
    found: dict[str, dict[str, tuple[ShownNote, bool]]] = {hook: {} for hook in _HEADINGS}
    for hook, call, notes in _calls(actions, engine):
        for rule in notes.rules:
            note = rule.shown
            if (rule.triggers.hold_for(call) or rule.named.hold_for(call)) and not session.has_shown(hook, note.id):
                found[hook][note.id] = notes.shown(note.id) if note.id in notes.places else note, rule.is_users
    for hook, heading in _HEADINGS.items():
        ranked = sorted(found[hook].values(), key=lambda pair: -pair[0].importance)
        if users := [note for note, is_users in ranked if is_users and session.claim_showing(hook, note.id)]:
            yield block(heading, fitted_lines(users))
        if others := [note for note, is_users in ranked if not is_users]:
            yield show(heading, others, hook, session)


def _calls(actions: list[Action], engine: Engine) -> Iterator[tuple[str, Run | str, CachedNotes]]:
    for action in actions:
        if isinstance(action, Run):
            inside = Path(os.path.realpath(action.folder), "any file")
            for checkout in engine.checkouts_holding(inside) or [engine.checkout]:
                yield "command", action, engine.notes(checkout)
        elif isinstance(action, Edit):
            file = Path(os.path.realpath(action.file))
            for checkout in engine.checkouts_holding(file):
                yield "edit", file.relative_to(checkout.root).as_posix(), engine.notes(checkout)


def _closest(patterns: Sequence[_Words], words: _Words) -> int:
    """The length of the longest pattern that the command starts with."""
    return max((len(pattern) for pattern in patterns if _starts_with(words, pattern)), default=0)


def _starts_with(words: _Words, pattern: _Words) -> bool:
    """Options may stand anywhere. A pattern of options alone, such as `--no-verify`, is for any program."""
    if pattern[0].startswith("-"):
        return _has_options(words, pattern) and words[0] not in ("echo", "printf", "grep", "rg")
    if words[0] != pattern[0] or not _has_options(words, pattern):
        return False
    waiting = [word for word in pattern[1:] if not word.startswith("-")]
    for before, word in pairwise(words):
        if waiting and waiting[0].rstrip("/") in (word.rstrip("/"), _SPELLINGS.get(word)):
            del waiting[0]
        elif waiting and not word.startswith("-") and not _may_take_value(before):
            return False
    return not waiting


def _may_take_value(word: str) -> bool:
    """As `-C` does in `git -C api push`."""
    return word.startswith("-") and "=" not in word and not word.startswith("--no-")


def _has_options(words: _Words, pattern: _Words) -> bool:
    return _options(pattern) <= _options(words) | _options([word.partition("=")[0] for word in words])


def _options(words: Sequence[str]) -> set[str]:
    """`-rf` is `-r` and `-f`."""
    options = [word for word in words if word.startswith("--")]
    options += [f"-{letter}" for word in words if word[:1] == "-" and word[1:].isalpha() for letter in word[1:]]
    return {_SPELLINGS.get(option, option) for option in options}
