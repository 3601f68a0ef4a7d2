"""What the user docs promise, as facts about each part of the surface. Run as a script, it records a release."""

import dataclasses
import inspect
import json
import re
import sys
from pathlib import Path

import click

import codemoor
from codemoor.cli.commands import commands
from codemoor.core.config import SETTINGS
from codemoor.mcp.profiles import PROFILES
from codemoor.mcp.server import ToolHost

SNAPSHOT = Path(__file__).parent / "fixtures" / "surface.json"
ROOT = Path(__file__).parent.parent
REQUIRED = "required"
"""The one fact that may go, and may not come."""


def promised():
    return json.loads(SNAPSHOT.read_bytes())


def present():
    settings = ((f"setting {name}", [kind.__name__]) for name, kind in SETTINGS.items())
    return dict(sorted([*_tools().items(), *_command("codemoor", commands), *settings, *_library()]))


def broken(before, now):
    lost = [f"{part} is gone" for part in before if part not in now]
    for part, facts in now.items():
        lost += [f"{part} is no longer: {fact}" for fact in before.get(part, ()) if fact not in (*facts, REQUIRED)]
        if REQUIRED in facts and REQUIRED not in before.get(part, ()) and part.rpartition(" ")[0] in before:
            lost.append(f"{part} is newly required")
    return lost


def documented(surface):
    """The parts whose names the user docs show. The others may change freely."""
    pages = [ROOT / "README.md", *(page for page in ROOT.glob("docs/*.md") if page.name != "architecture.md")]
    shown = set(re.findall(r"[\w-]+", " ".join(page.read_text(encoding="utf-8") for page in pages)))
    return {part: facts for part, facts in surface.items() if _name(part) in shown}


def unannounced(breaks, changelog):
    """The breaks that no upgrade step of the newest release names."""
    newest = changelog.partition("\n## ")[2].partition("\n## ")[0]
    steps = newest.partition("### Upgrade steps")[2].partition("\n### ")[0]
    named = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`([^`]+)`", steps))))
    return [one for one in breaks if _name(one.partition(" is ")[0]) not in named]


def _name(part):
    """Its last word. An argument has no name, so its command's stands in."""
    return re.split(r"[ .]", re.sub(r" <\d+>$", "", part))[-1]


def _tools():
    parts = {}
    for name, profile in PROFILES.items():
        tools = ToolHost(".", profile, False, print).tools()
        parts[f"profile {name}"] = [tool["name"] for tool in tools]
        for tool in tools:
            parts |= _schema(f"tool {tool['name']}", tool["inputSchema"])
    return parts


def _schema(part, schema, required=False):
    inner = schema.get("items", schema)
    facts = [schema["type"], *[f"of {inner['type']}"] * (inner is not schema), *[REQUIRED] * required]
    yield part, facts + [f"takes {choice}" for choice in inner.get("enum", ())]
    for name, child in inner.get("properties", {}).items():
        yield from _schema(f"{part} {name}", child, name in inner.get("required", ()))


def _command(part, command):
    yield part, []
    arguments = [one for one in command.params if isinstance(one, click.Argument)]
    for one in command.params:
        facts = [f"takes {choice}" for choice in getattr(one.type, "choices", ())] + [REQUIRED] * one.required
        facts += ["repeatable"] * (one.multiple or one.nargs < 0)
        facts += [f"default {one.default!r}"] * (type(one.default) in (int, str))
        if one in arguments:
            yield f"{part} <{arguments.index(one) + 1}>", facts
        else:
            yield from ((f"{part} {flag}", ["flag" if one.is_flag else "value", *facts]) for flag in one.opts)
    for name, child in getattr(command, "commands", {}).items():
        yield from _command(f"{part} {name}", child)


def _library():
    for name in codemoor.__all__:
        value, part = getattr(codemoor, name), f"library {name}"
        if inspect.isfunction(value):
            yield from _function(part, value)
            continue
        yield part, [f"is a {base.__name__}" for base in value.__mro__[1:-1]]
        if dataclasses.is_dataclass(value):
            yield from ((f"{part}.{field.name}", [_type(field.type)]) for field in dataclasses.fields(value))
        for member, held in vars(value).items():
            if not member.startswith("_") and inspect.isfunction(held):
                yield from _function(f"{part}.{member}", held)
            elif not member.startswith("_") and isinstance(held, property):
                yield f"{part}.{member}", [_type(held.fget.__annotations__["return"])]


def _function(part, function):
    signature = inspect.signature(function)
    yield part, [f"returns {_type(signature.return_annotation)}"]
    for position, one in enumerate((one for one in signature.parameters.values() if one.name != "self"), 1):
        facts = [REQUIRED if one.default is one.empty else f"default {one.default!r}"]
        yield f"{part} {one.name}", facts + [f"position {position}"] * (one.kind is not one.KEYWORD_ONLY)


def _type(annotation):
    """Without the names of modules, which are private."""
    return re.sub(r"(\w+\.)+", "", annotation.__name__ if type(annotation) is type else str(annotation))


if __name__ == "__main__":
    if problems := unannounced(broken(promised(), present()), (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")):
        sys.exit("\n".join(("Nothing was recorded, because these have no upgrade step:", *problems)))
    surface = documented(present())
    lines = ",\n".join(f"{json.dumps(part)}: {json.dumps(facts)}" for part, facts in surface.items())
    SNAPSHOT.write_bytes(f"{{\n{lines}\n}}\n".encode())
