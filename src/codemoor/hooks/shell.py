"""Recognises what a shell command runs, and the common ways in which it reads or writes a file."""

import os
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from codemoor.hooks.command_line import SimpleCommand, simple_commands, stages
from codemoor.hooks.edits import Action, Edit, Read, Replacement, Run, Save

_PATCH_START = re.compile(r"""(?:^|apply_?patch\s+['"])\s*\*\*\* Begin Patch""", re.MULTILINE)
_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_MOVE = re.compile(r"^\*\*\* Move to: (.+)", re.MULTILINE)
_HUNK = re.compile(r"^@@(.*)\n", re.MULTILINE)

_READERS = {
    "awk",
    "bat",
    "cat",
    "egrep",
    "gc",
    "get-content",
    "grep",
    "head",
    "less",
    "more",
    "nl",
    "rg",
    "sed",
    "tail",
}
_WRITERS = {"add-content", "new-item", "out-file", "remove-item", "rm", "set-content", "tee", "touch"}
_NOT_BEFORE_A_PATH = ("-encoding", "-inputobject", "-itemtype", "-value")
_COPIERS = {"copy-item", "cp", "move-item", "mv"}
_IN_PLACE_EDITORS = {"perl", "sed"}
_IN_PLACE = re.compile(r"-[Enpr0]*i|--in-place")
_POWERSHELLS = {"powershell", "pwsh", "iex", "invoke-expression"}
_SHELLS = {"bash", "cmd", "dash", "eval", "fish", "ksh", "sh", "zsh", *_POWERSHELLS}
_SCRIPT_OPTION = re.compile(r"-[a-z]{0,3}c[a-z]{0,2}|-command|/[ck]", re.IGNORECASE)

_SED_LINES = re.compile(r"(?:^|[ ;])(\d{1,9})(?:,(\+?\d{1,9}|\$))?p\b")
_AWK_LINES = re.compile(r"NR ?(?:>=?|==) ?(\d{1,9}) ?(?:&&|,) ?NR ?(?:<=?|==) ?(\d{1,9})")
_COUNT = re.compile(r"(?:^| )(?:-n ?|--lines[= ]|-)(\+?\d{1,9})\b")
_POWERSHELL_COUNT = re.compile(r"-(totalcount|head|first|tail|last|skip) (\d{1,9})")
_DEFAULT_COUNT = "10"

_Lines = tuple[int, int | None]


def shell_actions(command: str | list[str], folder: str, powershell: bool = False) -> list[Action]:
    if isinstance(command, list):
        command = command[-1] if _PATCH_START.search(command[-1]) else shlex.join(command)
    actions: list[Action] = []
    if _PATCH_START.match(command):
        return [*_patch_edits(command, folder)]
    outer_folders = []
    piped: list[Action] = []
    for simple in simple_commands(command, powershell):
        run = Run(stages(simple.words), folder)
        program, *arguments = run.stages[-1] if run.stages else ("",)
        if program == "(":
            outer_folders.append(folder)
        elif program == ")":
            folder = outer_folders.pop() if outer_folders else folder
        elif program in ("cd", "pushd", "set-location") and arguments:
            folder = _path(arguments[-1], folder)
        else:
            spans = _lines_shown(program, arguments) if simple.is_piped else []
            if spans and len(piped) == 1 and isinstance(read := piped[0], Read):
                actions.remove(read)
                piped = [_narrowed(read, *span) for span in spans]
            else:
                piped = _actions(program, arguments, simple, folder)
            actions += [run, *piped, *(Edit(_path(word, folder)) for word in simple.written if word != "/dev/null")]
    return actions


def _actions(program: str, arguments: list[str], simple: SimpleCommand, folder: str) -> list[Action]:
    if program == "codemoor" and arguments[:1] == ["memorize"]:
        return [Save()]
    if program in ("apply_patch", "applypatch"):
        return [*_patch_edits("\n".join((*arguments, *simple.heredocs)), folder)]
    if program in _SHELLS:
        return shell_actions(_script(program, arguments, simple), folder, program in (*_POWERSHELLS, "cmd"))
    if program == "git" and arguments[:1] in (["rm"], ["mv"]):
        program, *arguments = arguments
    operands = (word for before, word in pairwise(("", *arguments)) if before.lower() not in _NOT_BEFORE_A_PATH)
    paths = [_path(word, folder) for word in operands if word and not word.startswith("-")]
    if program in _WRITERS:
        # What is removed or new cannot be recognised as a file. PowerShell's writers take one path, and then a text.
        return [*map(Edit, paths[:1] if "-" in program else paths)]
    if program in _COPIERS and paths:
        *sources, target = paths
        if os.path.isdir(target):
            return [Edit(os.path.join(target, os.path.basename(source))) for source in sources]
        return [Edit(target)]
    if program in _IN_PLACE_EDITORS and any(map(_IN_PLACE.match, arguments)):
        return [Edit(path) for path in paths if os.path.isfile(path)]
    if program in _READERS:
        spans = _lines_shown(program, arguments) or [(1, None)]
        return [Read(path, *span) for path in paths if os.path.isfile(path) for span in spans]
    return []


def _script(shell: str, arguments: Sequence[str], simple: SimpleCommand) -> str:
    """The commands that a shell is given. Those in a file are not followed."""
    if shell in ("eval", "iex", "invoke-expression"):
        return " ".join(word for word in arguments if word != shell)
    for at, word in enumerate(arguments):
        if _SCRIPT_OPTION.fullmatch(word):
            rest = arguments[at + 1 :]
            return " ".join(rest if shell in (*_POWERSHELLS, "cmd") else rest[:1])
    return "".join(simple.heredocs) if all(word.startswith("-") for word in arguments) else ""


def _lines_shown(program: str, arguments: Sequence[str]) -> list[_Lines]:
    """Empty when it shows all lines, or nobody can tell which."""
    text = " ".join(arguments)
    if program == "sed" and {"-n", "-ne", "--quiet"}.intersection(arguments):
        return [(int(first), _sed_end(int(first), last)) for first, last in _SED_LINES.findall(text)]
    if program == "awk":
        return [(int(first), int(last)) for first, last in _AWK_LINES.findall(text)]
    if program in ("head", "tail"):
        count = given[1] if (given := _COUNT.search(text)) else _DEFAULT_COUNT
        if program == "head":
            return [(1, int(count))]
        return [(int(count) if count.startswith("+") else -int(count), None)]
    if program in ("gc", "get-content", "select", "select-object"):
        counts = {name: int(count) for name, count in _POWERSHELL_COUNT.findall(text.lower())}
        skipped, first = counts.get("skip", 0), counts.get("first") or counts.get("head") or counts.get("totalcount")
        if last := counts.get("tail") or counts.get("last"):
            return [(-last, None)]
        return [(skipped + 1, first and skipped + first)] if counts else []
    return []


def _sed_end(first: int, written: str) -> int | None:
    if written == "$":
        return None
    return first + int(written) if written.startswith("+") else int(written or first)


def _narrowed(read: Read, first: int, last: int | None) -> Read:
    """The lines of a read that are left after a filter, as in `head -40 FILE | tail -10`."""
    if first < 0:
        return read._replace(first_line=read.last_line + first + 1 if read.last_line else first)
    skipped = read.first_line - 1
    return Read(read.file, skipped + first, skipped + last if last else read.last_line)


def _path(word: str, folder: str) -> str:
    return os.path.join(folder, os.path.expanduser(word))


def _patch_edits(patch: str, folder: str) -> list[Edit]:
    parts = _FILE.split(patch.partition("\n*** End Patch")[0] + "\n")[1:]
    edits = [
        _patch_edit(verb, os.path.join(folder, path.strip()), body)
        for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]
    return [*edits, *(Edit(os.path.join(folder, path.strip())) for path in _MOVE.findall(patch))]


def _patch_edit(verb: str, file: str, body: str) -> Edit:
    if verb != "Update":
        return Edit(file, content=_side(body, "+"))
    parts = ["", *_HUNK.split(body)]
    replacements = [
        Replacement(_side(hunk, "-"), _side(hunk, "+"), below=heading.strip())
        for heading, hunk in zip(parts[::2], parts[1::2], strict=True)
    ]
    return Edit(file, tuple(one for one in replacements if one.old or one.new or one.below))


def _side(hunk: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.split("\n")[:-1] if line[:1] in ("", " ", sign))
