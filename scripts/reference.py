"""Writes docs/commands.md from the real commands, tools and methods. Run it after changing any of them."""

import inspect
from pathlib import Path

import click

from codemoor import Project
from codemoor.cli.commands import commands
from codemoor.mcp.profiles import PROFILES

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
_COMMON = ("--path", "--json")
_OPENING = """\
# Commands, tools and methods

`scripts/reference.py` writes this page from the program. [Reference](reference.md) has the exit codes, results, folders
and settings."""


def every_command(group=commands, prefix=""):
    for name, command in sorted(group.commands.items()):
        if isinstance(command, click.Group):
            yield from every_command(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def flags(command):
    return [one for one in command.params if isinstance(one, click.Option) and not one.hidden]


def page():
    return "\n\n".join([_OPENING, *_tools(), *_commands(), *_methods()]) + "\n"


def _tools():
    yield "## MCP tools"
    yield "An argument means what the command's flag of that name does. Those in bold are required."
    tools = {tool.name: tool for profile in PROFILES.values() for tool in profile.tools}
    rows = [
        (
            f"`{tool.name}`",
            ", ".join(name for name, profile in PROFILES.items() if tool in profile.tools),
            _link(tool.command) if tool.command else _plain(tool.summary),
            f"`{tool.method}`",
            ", ".join(f"**`{one.name}`**" if one.required else f"`{one.name}`" for one in tool.parameters),
        )
        for tool in tools.values()
    ]
    yield _table(("Tool", "In `--tools`", "Command, or purpose", "Method", "Arguments"), rows)


def _commands():
    yield "## Commands"
    yield ", ".join(_link(name) for name, _ in every_command())
    yield "These flags stand in the usage line of each command that takes them."
    yield _flag_table(flag for flag in flags(commands.commands["status"]) if flag.opts[0] in _COMMON)
    for name, command in every_command():
        context = click.Context(command)
        arguments = [one.make_metavar(context) for one in command.params if isinstance(one, click.Argument)]
        common = [f"[{_spelled(flag)}]" for flag in flags(command) if flag.opts[0] in _COMMON]
        own = [flag for flag in flags(command) if flag.opts[0] not in _COMMON]
        yield f"### {name}"
        yield "    " + " ".join(["codemoor", name, *arguments, *(["[FLAGS]"] if own else []), *common])
        for paragraph in inspect.cleandoc(command.help).split("\n\n"):
            if paragraph.startswith("\b"):
                yield "\n".join(f"- {_plain(line)}" for line in paragraph.splitlines()[1:])
            else:
                yield _plain(paragraph)
        if own:
            yield _flag_table(own)


def _methods():
    yield "## Methods of `Project`"
    rows = []
    for name, method in vars(Project).items():
        if inspect.isfunction(method) and not name.startswith("_"):
            signature = inspect.signature(method)
            bare = [one.replace(annotation=one.empty) for one in list(signature.parameters.values())[1:]]
            result = getattr(signature.return_annotation, "__name__", signature.return_annotation)
            rows.append((f"`{name}{inspect.Signature(bare)}`", f"`{result}`"))
    yield _table(("Method", "Returns"), rows)


def _link(name):
    return f"[{name}](#{name.replace(' ', '-')})"


def _spelled(flag):
    return ", ".join(flag.opts) + ("" if flag.is_flag else f" {flag.make_metavar(click.Context(commands))}")


def _flag_table(options):
    return _table(("Flag", "Meaning"), [(f"`{_spelled(flag)}`", _plain(flag.help)) for flag in options])


def _plain(text):
    """Outside backticks, a star is no emphasis and a dollar sign no formula."""
    escapes = str.maketrans({mark: f"\\{mark}" for mark in "*$<"})
    parts = " ".join(text.split()).split("`")
    return "`".join(part if index % 2 else part.translate(escapes) for index, part in enumerate(parts))


def _table(heads, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in (heads, ["---"] * len(heads), *rows)]
    return "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
