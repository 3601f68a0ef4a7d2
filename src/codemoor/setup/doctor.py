"""Checks the store, the model and each client, and says how to fix what fails."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from codemoor.core import channel
from codemoor.core.config import HOOK_NAMES, Config
from codemoor.core.errors import CodemoorError, Notices
from codemoor.core.masking import mask
from codemoor.core.outcomes import recent_outcomes
from codemoor.core.text import counted, shorten
from codemoor.notes.context import Context
from codemoor.repo.checkout import find_checkout
from codemoor.repo.git import find_program
from codemoor.repo.identity import Identity
from codemoor.setup import entries, environment
from codemoor.setup.clients import ClientSetup, all_clients, settings_in
from codemoor.setup.codex_trust import trust_of
from codemoor.setup.documents import TextFile, Unusable, value_at
from codemoor.setup.entries import (
    HOOKS,
    SERVER,
    ConfigEntry,
    DropIn,
    HooksEntry,
    PluginEntry,
    ServerEntry,
    command_of,
    is_remote,
    parse,
)
from codemoor.setup.install import harmful_files
from codemoor.setup.settings import left_behind, unknown_hooks

OK, NOTE, FAILED = "ok", "note", "failed"
_HANDSHAKE_SECONDS = 30
_MODEL_SECONDS = 30
# The settings with which Claude Code, Gemini CLI and Codex turn all hooks off.
_SWITCHES = {("disableAllHooks",): True, ("hooksConfig", "enabled"): False, ("features", "hooks"): False}
_PRINT_LOCATIONS = "import json, codemoor.core.config as c; print(json.dumps([str(one) for one in c.locations()]))"

Finding = tuple[str, str, str]
"""A check's status, detail and fix."""


@dataclass(frozen=True)
class Check:
    name: str
    status: str
    detail: str
    fix: str = ""


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    checks: list[Check]


def diagnose(path: str) -> Diagnosis:
    checkout, checks = find_checkout(path), []
    try:
        context = Context.open(checkout, Notices())
    except CodemoorError as error:
        checks.append(Check("settings", FAILED, str(error), "Edit that file, or run `codemoor config KEY VALUE`."))
    else:
        with closing(context):
            checks += [*_settings(context), *_store(context), _model(context)]
    if not find_program("git"):
        checks.append(Check("git", FAILED, "git is not on PATH.", "Install git."))
    elif failure := Identity(checkout).failure:
        checks.append(Check("git", FAILED, failure, "Do that, then run `codemoor doctor` again."))
    checks += [_channel(str(checkout.root)), _outcomes()]
    of_clients = [(client, _client(client, str(checkout.root))) for client in all_clients()]
    for client, found in of_clients:
        checks += found
        if not found and client.is_installed:
            checks.append(Check(client.name, NOTE, f"{client.title} is installed and not set up.", _setup(client)))
    if not any(found for _, found in of_clients):
        checks.append(Check("clients", FAILED, "No client has Codemoor in its user settings.", "Run `codemoor setup`."))
    return Diagnosis(all(check.status != FAILED for check in checks), checks)


def _settings(context: Context) -> Iterator[Check]:
    yield Check("settings", OK, str(context.config.file))
    for warning in context.notices.take():
        yield Check("settings", NOTE, warning)
    if off := [name for name in context.config.hooks_off if name in HOOK_NAMES]:
        yield Check("settings", NOTE, f"hooks_off turns off: {', '.join(off)}.")
    if problem := unknown_hooks(context.config.hooks_off):
        yield Check("settings", NOTE, problem, "Run `codemoor config hooks_off NAME,NAME`.")


def _store(context: Context) -> Iterator[Check]:
    config = context.config
    try:
        for folder in (config.memories_dir, config.state_dir, config.cache_dir):
            existing = next(one for one in (folder, *folder.parents) if os.path.lexists(one))
            tempfile.TemporaryFile(dir=existing, prefix=".").close()
    except OSError as error:
        fix = "Make it a folder that you can write to, or move the store with CODEMOOR_HOME."
        yield Check("store", FAILED, f"Cannot write in {existing}: {error.strerror}.", fix)
        return
    try:
        context.store.refresh()
    except CodemoorError as error:
        yield Check("store", FAILED, str(error), "Do that, then run `codemoor doctor` again.")
        return
    names = ", ".join(workspace.name for workspace in context.store.workspaces.readable()) or "none yet"
    yield Check(
        "store", OK, f"{counted(len(context.store.entries), 'note')} in {config.memories_dir}; workspace: {names}"
    )
    if not context.store.entries and (warning := left_behind(config.default_memories_dir, config.memories_dir)):
        yield Check("store", FAILED, warning, "Do that, then run `codemoor doctor` again.")
    if warning := _notes_in_the_plain_store(config):
        yield Check("store", NOTE, warning, "Move them, unless you keep two stores on purpose.")
    for warning in context.notices.take():
        yield Check("store", FAILED, warning, "Mend or move the file that is named, then run `codemoor doctor` again.")


def _notes_in_the_plain_store(config: Config) -> str | None:
    """A server that was not given XDG_DATA_HOME saved its notes where no hook or command looks."""
    if environment.moved_home() or not os.environ.get("XDG_DATA_HOME"):
        return None
    return left_behind(Path(_locations({})[0], "memories"), config.memories_dir)


def _model(context: Context) -> Check:
    embedder = context.embedder
    if embedder.encoder(_MODEL_SECONDS):
        return Check("model", OK, f"{embedder.model} is ready")
    if embedder.is_off:
        return Check("model", NOTE, "It is turned off, so search uses keywords alone.")
    fix = "Run `codemoor index`; or, for keywords alone, `codemoor config embedding_model none`."
    return Check("model", FAILED, f"{embedder.model} is {embedder.state}.", fix)


def _channel(folder: str) -> Check:
    try:
        if channel.ask([folder], {"ping": True}, _HANDSHAKE_SECONDS):
            return Check("channel", OK, "A running server answers for this project.")
    except channel.UnansweredError:
        detail = "A server for this project does not answer: it is stopped, out of reach, or another installation."
        return Check("channel", NOTE, detail, "Restart your agent. Until then, hooks answer without the model.")
    return Check("channel", OK, "No server is running for this project. Hooks ask the one that your agent starts.")


def _outcomes() -> Check:
    outcomes = recent_outcomes()
    detail = (
        f"Of {counted(outcomes.total(), 'hook')} in the last 7 days, {outcomes['gave up']} gave up, "
        f"{outcomes['failed']} failed, and {outcomes['fell back']} answered without the running server."
    )
    if outcomes["gave up"] or outcomes["failed"]:
        fix = "Those showed no notes. Mend what fails here, and run `codemoor index` once in a large project."
        return Check("hooks", NOTE, detail, fix)
    return Check("hooks", OK, detail)


def _client(client: ClientSetup, folder: str) -> list[Check]:
    """Empty for a client that is not set up."""
    again = _setup(client)
    checks: list[Check] = []
    missing: list[Check] = []
    for target in client.targets:
        for entry in target.entries:
            if entry.purpose not in (SERVER, HOOKS):
                continue
            name = f"{client.name} {entry.purpose}"
            try:
                finding = _entry(client, entry, target.path, folder)
            except Unusable as problem:
                finding = FAILED, f"{target.path}: {problem}.", f"Mend that file. {again}"
            if finding:
                checks.append(Check(name, *finding))
            elif target.in_use:
                missing.append(Check(name, FAILED, f"Not in {target.path}.", again))
    if client.has_plugin:
        fix = "The plugin needs `codemoor` on PATH: run `pipx ensurepath`, or use `codemoor setup` instead."
        finding = _server(client, {"command": entries.NAME, "args": ["mcp"]}, environment.Inherited(), folder)
        checks.append(Check(f"{client.name} plugin", *finding[:2], fix if finding[2] else ""))
    if not checks:
        return []
    for file in harmful_files(client):
        detail = f"An earlier release put its rule in {file}, which hides your ~/.claude/CLAUDE.md."
        checks.append(Check(f"{client.name} rule", FAILED, detail, again))
    return checks + missing


def _setup(client: ClientSetup) -> str:
    return f"Run `codemoor setup --client {client.name}`."


def _entry(client: ClientSetup, entry: ConfigEntry, file: Path, folder: str) -> Finding | None:
    """None when the file does not have it."""
    text = TextFile(file).text
    if isinstance(entry, PluginEntry):
        if not (program := entry.program(text)):
            return None
        return _hook_commands(client, entry, file, [program]) or (OK, str(file), "")
    assert isinstance(entry, HooksEntry | ServerEntry | DropIn)
    data = parse(text, file).data
    found = entry.installed(data) if isinstance(entry, HooksEntry) else entry.registered(data)
    if not found:
        return None
    if client.has_plugin:
        fix = f"Run `codemoor setup --client {client.name} --remove`, or disable the plugin."
        return FAILED, f"Both {file} and the plugin have it.", fix
    if isinstance(entry, HooksEntry):
        return _hooks(client, entry, file, data)
    return _server(client, found, entry.variables, folder)


def _hooks(client: ClientSetup, hooks: HooksEntry, file: Path, data: Any) -> Finding:
    installed = hooks.installed(data)
    config = file.with_name("config.toml") if hooks.trusted_by_position else file
    settings = settings_in(config)
    for keys, off in _SWITCHES.items():
        if value_at(settings, keys) is off:
            return NOTE, f"{'.'.join(keys)} in {config} turns them off.", "Take it out."
    if absent := [event for event in hooks.events if event not in installed]:
        return FAILED, f"No hook on {', '.join(absent)}.", _setup(client)
    findings = [_split_store(client, home) for home in set(map(entries.hook_home, installed.values()))]
    findings.append(_hook_commands(client, hooks, file, list(map(entries.hook_program, installed.values()))))
    if hooks.trusted_by_position:
        findings.append(_trust(hooks, file, data, settings))
    found = sorted(filter(None, findings), key=lambda finding: finding[0] != FAILED)
    return found[0] if found else (OK, ", ".join(installed), "")


def _hook_commands(client: ClientSetup, entry: ConfigEntry, file: Path, programs: list[str]) -> Finding | None:
    for program in programs:
        if not find_program(program):
            return FAILED, f"They run {program}, which is not there.", _setup(client)
    text = TextFile(file).text
    if entry.added(text, file) != text:
        return NOTE, "They are out of date, or use another installation or store than this command.", _setup(client)
    return None


def _split_store(client: ClientSetup, home: str | None) -> Finding | None:
    """Whether the client's server uses another store than a hook whose command sets this home."""
    of_hooks = _locations({**os.environ, environment.HOME: home} if home else os.environ)
    servers = [(one.path, entry) for one in client.targets for entry in one.entries if isinstance(entry, ServerEntry)]
    for file, server in servers:
        registration = server.registered(settings_in(file))
        if not registration or is_remote(registration):
            continue
        if difference := _difference(of_hooks, _locations(server.variables.given(registration))):
            detail = f"The store is split: they use {difference[0]}, and the server {difference[1]}."
            return FAILED, detail, _setup(client)
    return None


def _trust(hooks: HooksEntry, file: Path, data: Any, config: Any) -> Finding | None:
    """Hooks that were never reviewed are a step still to take. Those that lost their trust stopped in silence."""
    states = {str(keys[1]): trust_of(keys, data, file, config) for keys in hooks.positions(data)}
    if not (events := [event for event, state in states.items() if state != "trusted"]):
        return None
    is_lost = "changed" in states.values() or {"new", "trusted"} <= set(states.values())
    detail = f"Codex does not run those on {', '.join(events)}: they are not trusted, or are disabled."
    return FAILED if is_lost else NOTE, detail, "Start Codex, and trust them with /hooks."


def _server(
    client: ClientSetup, registration: dict[str, Any], variables: environment.Inherited, folder: str
) -> Finding:
    fix = _setup(client)
    if is_remote(registration):
        return NOTE, "It is registered by address, which is not checked.", ""
    if registration.get("disabled") is True or registration.get("enabled") is False:
        return FAILED, "It is registered, but disabled.", "Enable it in the client's MCP settings."
    command = [word.replace("${workspaceFolder}", folder) for word in command_of(registration)]
    if not entries.starts_our_server(command):
        return NOTE, "The entry does not start Codemoor directly, so it was not run.", fix
    program = find_program(command[0])
    if not program:
        return FAILED, f"It runs {command[0]}, which is not there.", fix
    given = variables.given(registration)
    answered, detail = _handshake((program, *command[1:]), tuple(given.items()), folder)
    if not answered:
        return FAILED, f"The handshake failed: {detail}", fix
    if finding := _variables(client, registration, variables):
        return finding[0], f"{detail}, but {finding[1]}", finding[2]
    if not Path(command[0]).is_absolute():
        return NOTE, f"{detail}, but only where the client has your PATH.", fix
    return OK, detail, ""


def _variables(client: ClientSetup, registration: dict[str, Any], variables: environment.Inherited) -> Finding | None:
    given, fix = variables.given(registration), variables.advice(client.name)
    difference = _difference(_locations(given), _locations(os.environ))
    if difference and environment.HOME not in environment.resolved(registration):
        return FAILED, f"the store is split: it uses {difference[0]}, and this command {difference[1]}.", _setup(client)
    in_use = environment.keys_in_use()
    keys = dict.fromkeys([*environment.KEYS, *in_use])
    names = environment.needed() if variables.passes_by_name else keys
    if lost := [name for name in names if os.environ.get(name) and not given.get(name)]:
        is_serious = any(name in (keys if variables.passes_by_name else in_use) for name in lost)
        return FAILED if is_serious else NOTE, f"{client.title} does not give it {', '.join(lost)}.", fix
    if unset := [name for name in in_use if not given.get(name)]:
        return NOTE, f"your settings need {', '.join(unset)}, which is not set.", "Export it where the client starts."
    if spelled_out := variables.spelled_out(registration):
        return NOTE, f"its entry holds the value of {', '.join(spelled_out)}, where a name would do.", fix
    if difference:
        return NOTE, f"from another store than this command's: {difference[0]}.", _setup(client)
    return None


def _difference(one: list[str], other: list[str]) -> tuple[str, str] | None:
    return next(((a, b) for a, b in zip(one, other, strict=True) if os.path.realpath(a) != os.path.realpath(b)), None)


def _locations(variables: Mapping[str, str]) -> list[str]:
    """The data folder, the cache folder and the settings file of a process with these variables."""
    return _locations_with(tuple((name, variables[name]) for name in environment.STORE if variables.get(name)))


@cache
def _locations_with(variables: tuple[tuple[str, str], ...]) -> list[str]:
    others = {name: value for name, value in os.environ.items() if name not in environment.STORE}
    printed = subprocess.check_output([sys.executable, "-P", "-c", _PRINT_LOCATIONS], env=others | dict(variables))
    return list(json.loads(printed))


@cache
def _handshake(command: tuple[str, ...], variables: tuple[tuple[str, str], ...], folder: str) -> tuple[bool, str]:
    """Starts the server as a client would. Whether it answered, and what to tell the user."""
    program, *arguments = command
    offline = dict(variables, HF_HUB_OFFLINE="1")  # A check starts no download.
    server = StdioServerParameters(command=program, args=arguments, env=offline, cwd=folder)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:

        async def count_tools() -> int:
            with anyio.fail_after(_HANDSHAKE_SECONDS):
                async with Client(stdio_client(server, errlog=log)) as client:
                    return len((await client.list_tools()).tools)

        try:
            return True, f"Answered the handshake with {counted(anyio.run(count_tools), 'tool')}"
        except TimeoutError:
            silence = f"no answer in {_HANDSHAKE_SECONDS} s"
        except Exception:  # The SDK raises many kinds, some of them in groups.
            silence = "it ended without an answer"
        log.seek(0)
        last_line = log.read().strip().rpartition("\n")[2]
        return False, shorten(mask(last_line), 200) or silence
