"""The manual is true of the program: its examples run, its commands parse, and its links lead somewhere."""

import functools
import os
import re
import runpy
import shlex
import subprocess
from pathlib import Path
from urllib.parse import unquote

import click
import pytest
from markdown_it import MarkdownIt
from support import COMMAND

import codemoor
from codemoor.cli.commands import commands
from codemoor.mcp.profiles import PROFILES

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("plugin/**/*.md")]
REFERENCE = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
TOOLS = {tool.command: tool for tool in PROFILES["all"].tools}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
needs_a_shell = pytest.mark.skipif(os.name == "nt", reason="The examples are for a POSIX shell.")


@functools.cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def headings(page):
    found = tokens(page)
    return {found[index + 1].content: index for index, token in enumerate(found) if token.type == "heading_open"}


def example(page, heading, language):
    after = tokens(page)[headings(page)[heading] :]
    return next(token.content for token in after if token.type == "fence" and token.info == language)


def replay(transcript, folder):
    """Runs the lines that start with a dollar sign in one shell, and gives the transcript as it is today."""
    subprocess.run(["git", "config", "--global", "user.name", "you"], check=True)
    script = ["set -e", f'codemoor() {{ {shlex.join(COMMAND)} "$@"; }}']
    for line in re.findall(r"^\$ (.*)", transcript, re.MULTILINE):
        script += [f"printf '%s\\n' {shlex.quote(f'$ {line}')}", line]
    done = subprocess.run(["sh", "-c", "\n".join(script)], cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def steady(transcript):
    """Without what differs between runs or processors: ids, commits, dates and scores."""
    varying = r"\b\w{12}(?= \[INFERRED\]|\"\])|(?<=commit )\w{12}|\d{4}-\d\d-\d\d|(?<=score )[\d.]+"
    return [line for line in re.sub(varying, "…", transcript).splitlines() if line]


@needs_a_shell
@pytest.mark.parametrize("heading", ["Your first note", "A setting goes false"])
def test_the_opening_sessions_need_no_model(repo, heading):
    shown = example(ROOT / "README.md", heading, "console")
    assert steady(replay(shown, repo.root)) == steady(shown)


@needs_a_shell
def test_the_loop_in_the_readme(code_model):
    shown = example(ROOT / "README.md", "A note follows its code", "console")
    assert steady(replay(shown, ROOT)) == steady(shown)


def test_the_library_example(payments, monkeypatch, capsys):
    monkeypatch.chdir(payments.root)
    exec(example(ROOT / "docs" / "reference.md", "Library", "python"), {})
    assert capsys.readouterr().out == example(ROOT / "docs" / "reference.md", "Library", "text")


def command_lines(page):
    """Each with whether it is whole. In a sentence, a command may be named without its arguments."""
    for token in tokens(page):
        if token.type == "code_inline" and token.content.startswith("codemoor "):
            yield token.content, False
        elif token.type == "fence":
            start = r"^\$ (?:.*(?:\||&&) )?" if token.info == "console" else r"^(?:.*(?:\||&&) )?"
            yield from (
                (line, True) for line in re.findall(rf"{start}(codemoor .*?)(?: > .*)?$", token.content, re.MULTILINE)
            )


def complaint(line, whole=True):
    """What the command line has against these words. Nothing is run."""
    words = ["1" if word == "N" else word for word in shlex.split(line, comments=True)[1:]]
    command = commands
    while isinstance(command, click.Group) and words and words[0] in command.commands:
        command = command.commands[words.pop(0)]
    try:
        given = command.make_context("codemoor", words.copy(), help_option_names=["--help"]).params
    except click.exceptions.Exit:
        return None
    except click.UsageError as error:
        incomplete = isinstance(error, click.MissingParameter | click.exceptions.NoArgsIsHelpError)
        return None if incomplete and not whole else error.format_message()
    if isinstance(command, click.Group):
        return f"No such command: {words[0]}"
    for parameter in TOOLS[command.name].parameters if command.name in TOOLS else ():
        if parameter.choices and given[parameter.name] not in (None, *parameter.choices):
            return f"No such {parameter.name}: {given[parameter.name]}"
    return None


@each_page
def test_every_command_line_parses(page):
    assert {line: problem for line, whole in command_lines(page) if (problem := complaint(line, whole))} == {}


@pytest.mark.parametrize("line", ["recall x", "team quit", "search x --top 1", "search", "graph callers", "show a b"])
def test_a_wrong_command_line_would_be_noticed(line):
    assert complaint(f"codemoor {line}")


def leads_somewhere(page, address):
    path, _, fragment = unquote(address).partition("#")
    target = page.parent / path if path else page
    if not (fragment and target.is_file()):
        return target.exists()
    return fragment in {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings(target)}


@each_page
def test_every_link_leads_somewhere(page):
    addresses = [token.attrs.get("href") or token.attrs.get("src") for token in tokens(page)]
    assert [one for one in addresses if one and "://" not in one and not leads_somewhere(page, one)] == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_generated_page_is_up_to_date():
    assert REFERENCE["PAGE"].read_text(encoding="utf-8") == REFERENCE["page"](), "Run scripts/reference.py."


def test_every_command_argument_and_flag_has_help():
    unexplained = [f"{tool.name} {one.name}" for tool in TOOLS.values() for one in tool.parameters if not one.help]
    for name, command in REFERENCE["every_command"]():
        words = re.findall(r"\w+", command.help or "")
        free = [one for one in command.params if not isinstance(one.type, click.Choice)]
        arguments = [one.human_readable_name for one in free if isinstance(one, click.Argument)]
        unexplained += [] if words else [name]
        unexplained += [f"{name} {one}" for one in arguments if one.strip("[]") not in words]
        unexplained += [f"{name} {flag.opts[0]}" for flag in REFERENCE["flags"](command) if not flag.help]
    assert unexplained == []


def test_the_help_of_edit_promises_no_defaults():
    helps = {flag.name: flag.help for flag in REFERENCE["flags"](commands.commands["edit"]) if flag.name != "path"}
    assert [name for name, text in helps.items() if re.search("default|left out", text, re.IGNORECASE)] == []


def test_every_public_name_is_documented():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in codemoor.__all__ if not getattr(codemoor, name) or f"`{name}`" not in reference] == []
