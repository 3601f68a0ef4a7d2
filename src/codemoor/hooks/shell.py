"""Recognises the common ways in which a shell command reads or writes a file. It runs nothing."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from codemoor.hooks.patches import PATCH_START, patch_edits
from codemoor.workflows.hooks.actions import Action, Edit, Read, Save

_READERS = {"awk", "bat", "cat", "egrep", "grep", "head", "less", "more", "nl", "rg", "sed", "tail"}
_WRITERS = {"rm", "tee"}
_IN_PLACE_EDITORS = {"perl", "sed"}
_SHELLS = {"bash", "sh", "zsh"}
_SEPARATORS = ";&|()\n"
_IN_PLACE = re.compile(r"-[Enpr0]*i|--in-place")
_LINES = re.compile(r"(\d+),(\d+)p")
_HEREDOC = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?^\s*\2$", re.DOTALL | re.MULTILINE)


def shell_actions(command: str | list[str], folder: str) -> list[Action]:
    if isinstance(command, list):
        command = command[-1] if PATCH_START in command[-1] else shlex.join(command)
    if PATCH_START in command:
        return [*patch_edits(command, folder)]
    actions: list[Action] = []
    for program, *arguments in _simple_commands(command):
        program = os.path.basename(program)
        if program == "cd" and arguments:
            folder = os.path.join(folder, os.path.expanduser(arguments[-1]))
        elif program in _SHELLS and len(arguments) == 2 and arguments[0].endswith("c"):
            actions += shell_actions(arguments[1], folder)
        else:
            actions += _actions(program, arguments, folder)
    return actions


def _actions(program: str, arguments: list[str], folder: str) -> list[Action]:
    if program == "codemoor" and arguments[:1] == ["memorize"]:
        return [Save()]
    redirected = [word for before, word in pairwise(arguments) if before in (">", ">>")]
    operands = [word for word in arguments if not word.startswith("-") and word not in redirected]
    actions: list[Action] = [Edit(file) for file in _files(redirected, folder)]
    if program in _IN_PLACE_EDITORS and any(map(_IN_PLACE.match, arguments)):
        return [*actions, *map(Edit, _files(operands, folder))]
    if program in _WRITERS:
        # What `rm` removed is no longer there to be recognised as a file.
        named = [os.path.join(folder, word) for word in operands if os.path.splitext(word)[1]]
        return [*actions, *map(Edit, named)]
    if program in _READERS:
        lines = next(filter(None, map(_LINES.fullmatch, operands)), None)
        first, last = (int(lines[1]), int(lines[2])) if lines else (1, None)
        actions += [Read(file, first, last) for file in _files(operands, folder)]
    return actions


def _files(words: list[str], folder: str) -> list[str]:
    paths = [os.path.join(folder, os.path.expanduser(word)) for word in words]
    return [path for path in paths if os.path.isfile(path)]


def _simple_commands(command: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(_HEREDOC.sub(r"\3", command).replace("\\\n", " "), posix=True, punctuation_chars="();<>|&\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return  # An open quote, or one in a comment.
    words: list[str] = []
    for word in (*tokens, ";"):
        if word and not word.strip(_SEPARATORS):
            if words:
                yield words
            words = []
        elif words or "=" not in word:
            words.append(word)
