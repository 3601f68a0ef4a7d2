"""Recognises the common ways in which a shell command reads or writes a file. It runs nothing."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from codemoor.hooks.edits import Action, Edit, Read, Replacement, Save

_PATCH_START = "*** Begin Patch"
_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@(.*)\n", re.MULTILINE)

_READERS = {"awk", "bat", "cat", "egrep", "grep", "head", "less", "more", "nl", "rg", "sed", "tail"}
_WRITERS = {"rm", "tee"}
_IN_PLACE_EDITORS = {"perl", "sed"}
_SHELLS = {"bash", "sh", "zsh"}
_BEFORE_A_PROGRAM = {"!", "{", "do", "elif", "else", "env", "if", "sudo", "then", "time", "until", "while"}
_SEPARATORS = ";&|()\n"
_IN_PLACE = re.compile(r"-[Enpr0]*i|--in-place")
_LINES = re.compile(r"(\d+),(\d+)p")
_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?^[ \t]*+\2$", re.DOTALL | re.MULTILINE)
_QUOTED_OR_COMMENT = r"""('[^']*'|"(?:\\.|[^"\\])*"|\\.)|(?<![^\s;&|(])#.*"""


def shell_actions(command: str | list[str], folder: str) -> list[Action]:
    if isinstance(command, list):
        command = command[-1] if _PATCH_START in command[-1] else shlex.join(command)
    if _PATCH_START in command:
        return [*_patch_edits(command, folder)]
    actions: list[Action] = []
    outer_folders = []
    for program, *arguments in _simple_commands(command):
        program = os.path.basename(program)
        if program == "(":
            outer_folders.append(folder)
        elif program == ")" and outer_folders:
            folder = outer_folders.pop()
        elif program == "cd" and arguments:
            folder = os.path.join(folder, os.path.expanduser(arguments[-1]))
        elif program in _SHELLS and len(arguments) == 2 and arguments[0].endswith("c"):
            actions += shell_actions(arguments[1], folder)
        else:
            actions += _actions(program, arguments, folder)
    return actions


def _actions(program: str, arguments: list[str], folder: str) -> list[Action]:
    if program == "codemoor" and arguments[:1] == ["memorize"]:
        return [Save()]
    if program == "git" and arguments[:1] == ["rm"]:
        program, *arguments = arguments
    redirected = [word for before, word in pairwise(arguments) if before in (">", ">>")]
    operands = [word for word in arguments if not word.startswith("-") and word not in redirected]
    actions: list[Action] = [Edit(file) for file in _files(redirected, folder)]
    if program in _IN_PLACE_EDITORS and any(map(_IN_PLACE.match, arguments)):
        return [*actions, *map(Edit, _files(operands, folder))]
    if program in _WRITERS:
        # What `rm` removed is no longer there to be recognised as a file.
        named = [word for word in operands if word.strip("<>&012")]
        return [*actions, *(Edit(os.path.join(folder, os.path.expanduser(word))) for word in named)]
    if program in _READERS:
        lines = next(filter(None, map(_LINES.fullmatch, operands)), None)
        first, last = (int(lines[1]), int(lines[2])) if lines else (1, None)
        actions += [Read(file, first, last) for file in _files(operands, folder)]
    return actions


def _files(words: list[str], folder: str) -> list[str]:
    paths = [os.path.join(folder, os.path.expanduser(word)) for word in words]
    return [path for path in paths if os.path.isfile(path)]


def _simple_commands(command: str) -> Iterator[list[str]]:
    """Each parenthesis is a command of its own."""
    command = _HEREDOC.sub(r"\3", command).replace("\\\n", " ")
    # The lexer's own comments also start inside a word, and swallow the line's end.
    command = re.sub(_QUOTED_OR_COMMENT, r"\1", command) if "#" in command else command
    lexer = shlex.shlex(command, posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return  # An open quote.
    words: list[str] = []
    for word in (*tokens, ";"):
        if word and not word.strip(_SEPARATORS):
            if words:
                yield words
            yield from ([sign] for sign in word if sign in "()")
            words = []
        elif words or not ("=" in word or word in _BEFORE_A_PROGRAM):
            words.append(word)


def _patch_edits(patch: str, folder: str) -> list[Edit]:
    parts = _FILE.split(patch.partition("\n*** End Patch")[0] + "\n")[1:]
    return [
        _patch_edit(verb, os.path.join(folder, path.strip()), body)
        for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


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
