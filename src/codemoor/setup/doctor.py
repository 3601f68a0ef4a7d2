"""Checks the store, the model and each client, and says how to fix what fails."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from codemoor.core.config import HOOK_NAMES
from codemoor.core.errors import CodemoorError, Notices
from codemoor.core.text import counted, shorten
from codemoor.notes.context import Context
from codemoor.repo.checkout import find_checkout
from codemoor.repo.git import find_program
from codemoor.repo.identity import Identity
from codemoor.setup import entries
from codemoor.setup.clients import ClientSetup, all_clients
from codemoor.setup.documents import TextFile, Unusable
from codemoor.setup.entries import HOOKS, SERVER, DropIn, HooksEntry, ServerEntry, command_of, is_remote, parse
from codemoor.setup.environment import moved_home
from codemoor.setup.settings import left_behind, unknown_hooks

OK, NOTE, FAILED = "ok", "note", "failed"
_HANDSHAKE_SECONDS = 30
_MODEL_SECONDS = 30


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
    for warning in context.notices.take():
        yield Check("store", FAILED, warning, "Mend or move the file that is named, then run `codemoor doctor` again.")


def _model(context: Context) -> Check:
    embedder = context.embedder
    if embedder.encoder(_MODEL_SECONDS):
        return Check("model", OK, f"{embedder.model} is ready")
    if embedder.is_off:
        return Check("model", NOTE, "It is turned off, so search uses keywords alone.")
    fix = "Run `codemoor index`; or, for keywords alone, `codemoor config embedding_model none`."
    return Check("model", FAILED, f"{embedder.model} is {embedder.state}.", fix)


def _client(client: ClientSetup, folder: str) -> list[Check]:
    """Empty for a client that is not set up."""
    again = _setup(client)
    checks: list[Check] = []
    missing: list[Check] = []
    for target in client.targets:
        for entry in target.entries:
            if not (isinstance(entry, ServerEntry | DropIn | HooksEntry) and entry.purpose in (SERVER, HOOKS)):
                continue
            name = f"{client.name} {entry.purpose}"
            try:
                data = parse(TextFile(target.path).text, target.path).data
            except Unusable as problem:
                checks.append(Check(name, FAILED, f"{target.path}: {problem}.", f"Mend that file. {again}"))
                continue
            found = entry.installed(data) if isinstance(entry, HooksEntry) else entry.registered(data)
            if not found:
                if target.in_use:
                    missing.append(Check(name, FAILED, f"Not in {target.path}.", again))
            elif client.has_plugin:
                fix = f"Run `codemoor setup --client {client.name} --remove`, or disable the plugin."
                checks.append(Check(name, FAILED, f"Both {target.path} and the plugin have it.", fix))
            elif isinstance(entry, HooksEntry) and data.get("disableAllHooks") is True:
                checks.append(Check(name, NOTE, f"disableAllHooks in {target.path} turns them off.", "Take it out."))
            elif isinstance(entry, HooksEntry):
                checks.append(Check(name, *_hooks(entry, found, again)))
            else:
                checks.append(Check(name, *_server(found, folder, again)))
    if client.has_plugin:
        fix = "The plugin needs `codemoor` on PATH: run `pipx ensurepath`, or use `codemoor setup` instead."
        checks.append(Check(f"{client.name} plugin", *_server({"command": entries.NAME, "args": ["mcp"]}, folder, fix)))
    return checks + missing if checks else []


def _setup(client: ClientSetup) -> str:
    return f"Run `codemoor setup --client {client.name}`."


def _hooks(hooks: HooksEntry, installed: dict[str, str], fix: str) -> tuple[str, str, str]:
    if absent := [event for event in hooks.events if event not in installed]:
        return FAILED, f"No hook on {', '.join(absent)}.", fix
    for program in map(entries.hook_program, installed.values()):
        if not find_program(program):
            return FAILED, f"They run {program}, which is not there.", fix
    if any(command != hooks.command for command in installed.values()):
        return NOTE, "They run another installation, or use another store, than this command.", fix
    return OK, ", ".join(installed), ""


def _server(registration: dict[str, Any], folder: str, fix: str) -> tuple[str, str, str]:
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
    written = registration.get("env") or registration.get("environment")
    variables = {name: str(value) for name, value in written.items()} if isinstance(written, dict) else {}
    answered, detail = _handshake((program, *command[1:]), tuple(variables.items()), folder)
    if not answered:
        return FAILED, f"The handshake failed: {detail}", fix
    home = variables.get("CODEMOOR_HOME")
    if home != moved_home().get("CODEMOOR_HOME"):
        return NOTE, f"{detail}, but from another store than this command's: {home or 'the default one'}.", fix
    if not Path(command[0]).is_absolute():
        return NOTE, f"{detail}, but only where the client has your PATH.", fix
    return OK, detail, ""


@cache
def _handshake(command: tuple[str, ...], variables: tuple[tuple[str, str], ...], folder: str) -> tuple[bool, str]:
    """Starts the server as a client would. Whether it answered, and what to tell the user."""
    inherited = {name: value for name, value in os.environ.items() if name != "CODEMOOR_HOME"}
    program, *arguments = command
    server = StdioServerParameters(command=program, args=arguments, env=inherited | dict(variables), cwd=folder)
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
        return False, shorten(last_line, 200) or silence
