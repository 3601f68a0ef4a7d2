"""Codemoor's entries in a client's JSON or TOML settings. Each can add itself to a text and take itself out."""

import json
import os
import re
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from codemoor.setup.documents import ConfigDocument, JsonDocument, Keys, TomlDocument, Unusable, value_at, wrong_kind
from codemoor.setup.environment import HOME, Inherited, moved_home

NAME = "codemoor"
# With -P, a folder named `codemoor` in the user's project is never imported.
_MODULE = ("-P", "-m", NAME)
_HOOK = re.compile(r"""(?:^|[\s/\\"'])codemoor(?:\.exe)?["']?\s+hook\s+[\w-]+\s*$""")

SERVER, HOOKS, RULE, APPROVAL = "server", "hooks", "rule", "approvals"
_PLUGIN_SETTINGS = re.compile(r"^const SETTINGS = (\{.*\})$", re.MULTILINE)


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
    variables: Inherited = field(default_factory=Inherited)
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
        wanted: dict[Keys, Any] = {(key,): value for key, value in self.extras.items() if key not in (old or {})}
        wanted |= {(key,): value for key, value in command.items()}
        wanted |= {("environment" if self.one_list else "env", name): value for name, value in moved_home().items()}
        wanted |= self.variables.additions(old or {})
        if old is None:
            document.put(keys, _table(wanted))
            return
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
    trusted_by_position: bool = False
    """True where the user's hooks would stop running if the removal of ours moved them up."""
    purpose = HOOKS

    def installed(self, data: Any) -> dict[str, str]:
        """Our command, by event."""
        return {str(keys[1]): value_at(data, keys)["command"] for keys in self._ours(data)}

    def positions(self, data: Any) -> list[Keys]:
        return self._ours(data)

    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        document = parse(text, file)
        for keys in reversed(self._ours(document.data)):
            if self._holds_a_position(document.data, keys):
                document.put(keys[:3], {"hooks": []})
        return super().removed(document.text, file, theirs)

    def _add(self, document: ConfigDocument) -> None:
        """A hook is changed where it stands, and only if it must be: Codex asks for trust again after any change."""
        if not self.grouped and "version" not in document.data:
            document.put(("version",), 1)
        for event, matcher in self.events.items():
            ours = [keys for keys in self._ours(document.data) if keys[1] == event]
            if not ours:
                _append(document, ("hooks", event), self._item(matcher))
                continue
            for keys in reversed(ours[1:]):
                self._delete(document, keys)
            self._update(document, ours[0], matcher)

    def _item(self, matcher: str) -> dict[str, Any]:
        matching = {"matcher": matcher} if matcher else {}
        hook = {"command": self.command, "timeout": self.timeout, **self._shell}
        return {**matching, "hooks": [{"type": "command", **hook}]} if self.grouped else {**hook, **matching}

    @property
    def _shell(self) -> dict[str, str]:
        """On Windows, Claude Code takes Git Bash where it finds one, and else PowerShell."""
        return {"shell": "powershell"} if self.command.startswith("& ") and self.command.endswith(" claude") else {}

    def _update(self, document: ConfigDocument, keys: Keys, matcher: str) -> None:
        hook, group = value_at(document.data, keys), value_at(document.data, keys[:3])
        if not _same_command(hook["command"], self.command):
            for key, value in {"command": self.command, **self._shell}.items():
                document.put((*keys, key), value)
        # The matcher of a group that also has a hook of the user's is theirs.
        if group.get("matcher", "") != matcher and self._is_alone(document.data, keys):
            document.put((*keys[:3], "matcher"), matcher)

    def _delete(self, document: ConfigDocument, keys: Keys) -> None:
        if self._holds_a_position(document.data, keys):
            document.put(keys[:3], {"hooks": []})
        else:
            document.delete(keys[:3] if self._is_alone(document.data, keys) else keys)

    def _is_alone(self, data: Any, keys: Keys) -> bool:
        return not self.grouped or len(value_at(data, keys[:-1])) == 1

    def _holds_a_position(self, data: Any, keys: Keys) -> bool:
        is_last = keys[:3] == _items(data, keys[:2])[-1]
        return self.trusted_by_position and self._is_alone(data, keys) and not is_last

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
class ListItems(_StructuredEntry):
    keys: Keys
    names: tuple[str, ...]
    purpose: str

    def _add(self, document: ConfigDocument) -> None:
        for name in self.names:
            if name not in (value_at(document.data, keys) for keys in self._ours(document.data)):
                _append(document, self.keys, name)

    def _ours(self, data: Any) -> list[Keys]:
        return [keys for keys in _items(data, self.keys) if value_at(data, keys) in self.names]

    def _places(self) -> list[Keys]:
        return [self.keys]


@dataclass
class Defaults(_StructuredEntry):
    """One setting under each of several names. A name that the user has set stays as it is."""

    keys: Keys
    names: tuple[str, ...]
    setting: Any
    purpose: str

    def _add(self, document: ConfigDocument) -> None:
        for name in self.names:
            if value_at(document.data, (*self.keys, name)) is None:
                document.put((*self.keys, name), self.setting)

    def _ours(self, data: Any) -> list[Keys]:
        return [(*self.keys, name) for name in self.names if value_at(data, (*self.keys, name)) == self.setting]

    def _places(self) -> list[Keys]:
        return [self.keys]


class AskFirst(Defaults):
    """OpenCode's permissions are one word for every tool, or patterns of which the last that matches decides."""

    def _add(self, document: ConfigDocument) -> None:
        written = value_at(document.data, self.keys) or {}
        rules = written if isinstance(written, dict) else {"*": written}
        for name in self.names:
            decisions = ["allow", *(decision for pattern, decision in rules.items() if fnmatchcase(name, pattern))]
            if name in rules or decisions[-1] != "allow":
                continue
            if not isinstance(value_at(document.data, self.keys), dict | None):
                document.put(self.keys, rules)
            document.put((*self.keys, name), self.setting)


@dataclass
class PluginEntry(ConfigEntry):
    """OpenCode's plugin: a file that is all ours, and runs our hook command."""

    home: str | None
    timeout: int
    purpose = HOOKS

    def program(self, text: str) -> str | None:
        """What the plugin in the text runs. None if the text is not our plugin."""
        found = _PLUGIN_SETTINGS.search(text)
        try:
            return str(json.loads(found[1])["command"][0]) if found else None
        except (ValueError, LookupError, TypeError):
            return None

    def added(self, text: str, file: Path) -> str:
        if self.removed(text, file, ()).strip():
            raise Unusable("it is not the plugin that set-up writes")
        command = [sys.executable, *_MODULE, "hook", "opencode"]
        settings = {"command": command, "env": {HOME: self.home} if self.home else {}, "timeout": self.timeout}
        source = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
        return source.replace("const SETTINGS = {}", f"const SETTINGS = {json.dumps(settings)}")

    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        return "" if text.startswith("// Codemoor's hooks.") else text


@dataclass
class DropIn(ConfigEntry):
    """A TOML file that is all ours, with one item in a list of tables."""

    purpose: str
    keys: Keys
    defaults: Mapping[str, Any]
    """The user may change these."""
    fixed: Mapping[str, Any]
    variables = Inherited()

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


def hook_command(client: str, home: str | None) -> str:
    """One line for a shell."""
    words = [*_MODULE, "hook", client]
    if os.name == "nt":
        # The shells of Windows share no way to set a variable.
        return windows_line([sys.executable, *(["-X", f"codemoor_home={home}"] if home else []), *words])
    prefix = ["/usr/bin/env", f"{HOME}={home}"] if home else []
    return shlex.join([*prefix, sys.executable, *words])


def windows_line(words: list[str]) -> str:
    """Plain words suit every shell. A line with quotes is for PowerShell, which takes a quoted program for a string."""
    words = [word.replace("\\", "/") for word in words]  # Git Bash drops backslashes.
    quoted = [word if re.fullmatch(r"[\w/:.=-]+", word) else _quoted_for_powershell(word) for word in words]
    return " ".join(words if quoted == words else ["&", *quoted])


def _is_hook_command(command: object) -> bool:
    return isinstance(command, str) and bool(_HOOK.search(command))


def hook_program(command: str) -> str:
    """The program that one of our hook commands runs."""
    words = (word for word in _words(command) if word not in ("&", "/usr/bin/env") and not re.match(r"\w+=", word))
    return next(words, command)


def hook_home(command: str) -> str | None:
    """The home that one of our hook commands sets."""
    return next((word.partition("=")[2] for word in _words(command) if word.upper().startswith(f"{HOME}=")), None)


def _words(command: str) -> list[str]:
    if os.name == "nt":
        command = re.sub(r"`(.)", r"\1", command.replace("\\", "/"))
    try:
        return shlex.split(command)
    except ValueError:
        return []


def _same_command(old: str, new: str) -> bool:
    """An installation's `python` and `python3` are one program."""
    program, ours = Path(hook_program(old)), Path(sys.executable)
    is_alias = program.parent == ours.parent and os.path.realpath(program) == os.path.realpath(ours)
    return old == new or (is_alias and old.replace(str(program), str(ours)) == new)


def starts_our_server(words: list[str]) -> bool:
    """True for `codemoor mcp` and `python -m codemoor mcp`, by any path."""
    if "mcp" not in words[1:]:
        return False
    program, *between = words[: words.index("mcp", 1)]
    name = Path(program).name.lower().removesuffix(".exe")
    is_python = program == sys.executable or name.startswith("python")
    return (name == NAME and not between) or (is_python and tuple(between) in (_MODULE, _MODULE[1:]))


def _quoted_for_powershell(word: str) -> str:
    return '"' + re.sub(r"[$`]", r"`\g<0>", word) + '"'


def _table(values: Mapping[Keys, Any]) -> dict[Any, Any]:
    """The keys are one or two deep."""
    table: dict[Any, Any] = {}
    for (key, *inner), value in values.items():
        table[key] = {**table.get(key, {}), inner[0]: value} if inner else value
    return table


def _items(data: Any, keys: Keys) -> list[Keys]:
    items = value_at(data, keys)
    return [(*keys, index) for index in range(len(items))] if isinstance(items, list) else []


def _append(document: ConfigDocument, keys: Keys, item: Any) -> None:
    if not isinstance(value_at(document.data, keys), list | None):
        raise wrong_kind(keys, "a list")
    document.put((*keys, len(_items(document.data, keys))), item)
