"""Codemoor's entries in a client's JSON or TOML settings. Each can add itself to a text and take itself out."""

import os
import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codemoor.setup.documents import ConfigDocument, JsonDocument, Keys, TomlDocument, value_at, wrong_kind

NAME = "codemoor"
# With -P, a folder named `codemoor` in the user's project is never imported.
_MODULE = ("-P", "-m", NAME)
_HOOK = re.compile(r"""(?:^|[\s/\\"'])codemoor(?:\.exe)?["']?\s+hook\s+[\w-]+\s*$""")

SERVER, HOOKS, RULE, APPROVAL = "server", "hooks", "rule", "approvals"


class ConfigEntry(ABC):
    purpose: str

    @abstractmethod
    def added(self, text: str, file: Path) -> str: ...

    @abstractmethod
    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        """Also removes a table or list that becomes empty, unless it is in `theirs`, which the user had before."""

    def containers(self, text: str, file: Path) -> list[Keys]:
        """The tables and lists in the text that this entry goes into."""
        return []


class _StructuredEntry(ConfigEntry):
    def added(self, text: str, file: Path) -> str:
        document = parse(text, file)
        self._add(document)
        return document.text

    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        document = parse(text, file)
        for keys in reversed(self._ours(document.data)):
            document.delete(keys)
            above = keys[:-1]
            while above and above not in theirs and self._is_empty(value_at(document.data, above)):
                document.delete(above)
                above = above[:-1]
        return document.text

    def containers(self, text: str, file: Path) -> list[Keys]:
        data = parse(text, file).data
        above = [keys[:depth] for keys in self._places() for depth in range(1, len(keys) + 1)]
        return [keys for keys in above if value_at(data, keys) is not None]

    def _is_empty(self, container: Any) -> bool:
        return container in ({}, [])

    @abstractmethod
    def _add(self, document: ConfigDocument) -> None: ...

    @abstractmethod
    def _ours(self, data: Any) -> list[Keys]:
        """Where the file has this entry now."""

    @abstractmethod
    def _places(self) -> list[Keys]:
        """The tables and lists that this entry belongs in."""


@dataclass
class ServerEntry(_StructuredEntry):
    """The registration. What the user added to it, such as variables or options after `mcp`, stays."""

    tables: tuple[Keys, ...]
    """Where it may go: in the first of these that the file has, or else in the last."""
    extras: Mapping[str, Any]
    options: tuple[str, ...] = ()
    one_list: bool = False
    """True where the program and its arguments are one list."""
    purpose = SERVER

    def registered(self, data: Any) -> dict[str, Any] | None:
        found = (value_at(data, keys) for keys in self._ours(data))
        return next((entry for entry in found if isinstance(entry, dict)), None)

    def _add(self, document: ConfigDocument) -> None:
        keys, old = self._place(document.data), self.registered(document.data)
        if old and is_remote(old):
            return
        words = command_of(old or {})
        options = words[words.index("mcp") + 1 :] if "mcp" in words else self.options
        program, *arguments = server_command(*options)
        command = {"command": [program, *arguments]} if self.one_list else {"command": program, "args": arguments}
        variables = "environment" if self.one_list else "env"
        home = environment()
        if old is None:
            document.put(keys, {**self.extras, **command, **({variables: home} if home else {})})
            return
        wanted: dict[Keys, Any] = {(key,): value for key, value in self.extras.items() if key not in old}
        wanted |= {(key,): value for key, value in command.items()}
        wanted |= {(variables, name): value for name, value in home.items()}
        for inner, value in wanted.items():
            if value_at(old, inner) != value:
                document.put((*keys, *inner), value)

    def _place(self, data: Any) -> Keys:
        if ours := self._ours(data):
            return ours[0]
        table = next((keys for keys in self.tables if value_at(data, keys) is not None), self.tables[-1])
        return (*table, NAME)

    def _ours(self, data: Any) -> list[Keys]:
        return [(*keys, NAME) for keys in self.tables if value_at(data, (*keys, NAME)) is not None]

    def _places(self) -> list[Keys]:
        return list(self.tables)


@dataclass
class HooksEntry(_StructuredEntry):
    command: str
    events: Mapping[str, str]
    """The matcher for each event, which may be empty."""
    timeout: int
    grouped: bool = True
    """False for Cursor's layout."""
    purpose = HOOKS

    def installed(self, data: Any) -> dict[str, str]:
        """Our command, by event."""
        return {str(keys[1]): value_at(data, keys)["command"] for keys in self._ours(data)}

    def _add(self, document: ConfigDocument) -> None:
        if not self.grouped and "version" not in document.data:
            document.put(("version",), 1)
        for event, matcher in self.events.items():
            item: dict[str, Any] = {"command": self.command, "timeout": self.timeout}
            if self.grouped:
                item = {**({"matcher": matcher} if matcher else {}), "hooks": [{"type": "command", **item}]}
            ours = [keys for keys in self._ours(document.data) if keys[1] == event]
            found = [(value_at(document.data, keys), value_at(document.data, keys[:3])) for keys in ours]
            if [(hook["command"], group.get("matcher", "")) for hook, group in found] == [(self.command, matcher)]:
                continue
            for keys in reversed(ours):
                document.delete(keys)
                if self.grouped and self._is_empty(value_at(document.data, keys[:3])):
                    document.delete(keys[:3])
            _append(document, ("hooks", event), item)

    def _ours(self, data: Any) -> list[Keys]:
        events = data.get("hooks")
        if not isinstance(events, dict):
            return []
        found = [keys for event in events for keys in _items(data, ("hooks", event))]
        if self.grouped:
            found = [keys for group in found for keys in _items(data, (*group, "hooks"))]
        return [keys for keys in found if _is_hook_command(value_at(data, (*keys, "command")))]

    def _places(self) -> list[Keys]:
        return [("hooks", event) for event in self.events]

    def _is_empty(self, container: Any) -> bool:
        """A group that has a matcher and no hooks counts as empty."""
        is_empty_group = isinstance(container, dict) and container.keys() <= {"matcher", "hooks"}
        return container == [] or (is_empty_group and not container.get("hooks"))


@dataclass
class AllowList(_StructuredEntry):
    keys: Keys
    names: tuple[str, ...]
    purpose = APPROVAL

    def _add(self, document: ConfigDocument) -> None:
        for name in self.names:
            if name not in (value_at(document.data, keys) for keys in self._ours(document.data)):
                _append(document, self.keys, name)

    def _ours(self, data: Any) -> list[Keys]:
        return [keys for keys in _items(data, self.keys) if value_at(data, keys) in self.names]

    def _places(self) -> list[Keys]:
        return [self.keys]


@dataclass
class AllowTable(_StructuredEntry):
    """One setting for each tool. A tool that the user has decided on stays as it is."""

    keys: Keys
    names: tuple[str, ...]
    setting: dict[str, str]
    purpose = APPROVAL

    def _add(self, document: ConfigDocument) -> None:
        for name in self.names:
            if value_at(document.data, (*self.keys, name)) is None:
                document.put((*self.keys, name), self.setting)

    def _ours(self, data: Any) -> list[Keys]:
        return [(*self.keys, name) for name in self.names if value_at(data, (*self.keys, name)) == self.setting]

    def _places(self) -> list[Keys]:
        return [self.keys]


@dataclass
class DropIn(ConfigEntry):
    """A TOML file that is all ours, with one item in a list of tables."""

    purpose: str
    keys: Keys
    defaults: Mapping[str, Any]
    """The user may change these."""
    fixed: Mapping[str, Any]

    def registered(self, data: Any) -> dict[str, Any] | None:
        item = value_at(data, (*self.keys, 0))
        return item if isinstance(item, dict) else None

    def added(self, text: str, file: Path) -> str:
        document = TomlDocument(text)
        old = self.registered(document.data)
        if old is None:
            document.put(self.keys, [{**self.defaults, **self.fixed}])
            return document.text
        for key, value in self.fixed.items():
            if old.get(key) != value:
                document.put((*self.keys, 0, key), value)
        return document.text

    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        document = TomlDocument(text)
        if self.registered(document.data) is None:
            return text
        document.delete((*self.keys, 0))
        return document.text


def parse(text: str, file: Path) -> ConfigDocument:
    return TomlDocument(text) if file.suffix == ".toml" else JsonDocument(text)


def command_of(registration: Mapping[str, Any]) -> list[str]:
    parts = (registration.get(key, []) for key in ("command", "args"))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def is_remote(registration: Mapping[str, Any]) -> bool:
    return any(key in registration for key in ("url", "serverUrl", "httpUrl"))


def server_command(*options: str) -> list[str]:
    return [sys.executable, *_MODULE, "mcp", *options]


def environment() -> dict[str, str]:
    home = os.environ.get("CODEMOOR_HOME")
    return {"CODEMOOR_HOME": str(Path(home).expanduser().absolute())} if home else {}


def hook_command(client: str, powershell: bool = False) -> str:
    """One line for a shell."""
    home = environment().get("CODEMOOR_HOME")
    if os.name != "nt":
        prefix = ["/usr/bin/env", f"CODEMOOR_HOME={home}"] if home else []
        return shlex.join([*prefix, sys.executable, *_MODULE, "hook", client])
    # The shells of Windows share no way to set a variable, and Git Bash drops backslashes.
    words = [sys.executable, *(["-X", f"codemoor_home={home}"] if home else []), *_MODULE, "hook", client]
    line = " ".join(_quoted_for_windows(word.replace("\\", "/")) for word in words)
    return f"& {line}" if powershell and line.startswith('"') else line


def _is_hook_command(command: object) -> bool:
    return isinstance(command, str) and bool(_HOOK.search(command))


def hook_program(command: str) -> str:
    """The program that one of our hook commands runs."""
    try:
        words = shlex.split(command.replace("\\", "/") if os.name == "nt" else command)
    except ValueError:
        return command
    return next((word for word in words if word not in ("&", "/usr/bin/env") and not re.match(r"\w+=", word)), command)


def starts_our_server(words: list[str]) -> bool:
    """True for `codemoor mcp` and `python -m codemoor mcp`, by any path."""
    if "mcp" not in words[1:]:
        return False
    program, *between = words[: words.index("mcp", 1)]
    name = Path(program).name.lower().removesuffix(".exe")
    is_python = program == sys.executable or name.startswith("python")
    return (name == NAME and not between) or (is_python and tuple(between) in (_MODULE, _MODULE[1:]))


def _quoted_for_windows(word: str) -> str:
    return word if re.fullmatch(r"[\w/:.=-]+", word) else f'"{word}"'


def _items(data: Any, keys: Keys) -> list[Keys]:
    items = value_at(data, keys)
    return [(*keys, index) for index in range(len(items))] if isinstance(items, list) else []


def _append(document: ConfigDocument, keys: Keys, item: Any) -> None:
    if not isinstance(value_at(document.data, keys), list | None):
        raise wrong_kind(keys, "a list")
    document.put((*keys, len(_items(document.data, keys))), item)
