"""Splits a shell's command line into simple commands, and says which programs each one runs. It runs nothing."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

Words = tuple[str, ...]

_DEEPEST = 30
_SIGNS = r"""
    |(?P<redirection>[\d*]*(?:&?>>?[|&]?|<<<|<&?)(?!\())
    |(?P<end>&&|\|\||\|&?|[;&\n])
    |(?P<open>[<>]?\()
    |(?P<close>\))
"""
_POSIX_SIGN = re.compile(
    rf"""(?P<blank>[ \t\r]+|\\\r?\n|\#[^\n]*|\(\([^()]*\)\))
    |<<(?!<)-?[ \t]*['"\\]?(?P<heredoc>[\w.-]+)['"]?{_SIGNS}""",
    re.VERBOSE,
)
_POWERSHELL_SIGN = re.compile(
    rf"(?P<blank>[ \t\r]+|`\r?\n|<\#.*?\#>|\#[^\n]*)|(?P<block>[{{}}]){_SIGNS}", re.VERBOSE | re.DOTALL
)
# The pieces of a word. The group that matched has the text, and `inner` starts a command inside the word.
_POSIX_PIECE = re.compile(
    r"""\$'((?:\\.|[^'\\])*)'|'([^']*)'?|\\\n()|\\(.)|(\$\(\([^()]*\)\)|\$\{[^{}]*\}|=\([^()]*\))|(?P<inner>\$\(|`)
    |([^\s'"\\$`=;&|<>()]+|[$=])""",
    re.VERBOSE | re.DOTALL,
)
_POSIX_QUOTED = re.compile(r'\\([$`"\\])|(\$\(\([^()]*\)\))|(?P<inner>\$\(|`)|([^"\\$`]+|[$\\])')
_POWERSHELL_PIECE = re.compile(
    r"""@['"]\r?\n(.*?)\n['"]@|'([^']*)'?|`(.)|(?P<inner>\$\()|([^\s'"`$;&|<>(){}]+|\$)""", re.DOTALL
)
_POWERSHELL_QUOTED = re.compile(r'`(.)|(?P<inner>\$\()|([^"`$]+|\$)', re.DOTALL)

_KEYWORDS = {"!", "{", "do", "elif", "else", "if", "then", "until", "while"}
_ASSIGNMENT = re.compile(r"\w+\+?=|\$[\w:]+$|=$")
_ENDING = re.compile(r"(?:(?<=^python)|(?<=^pip))[\d.]+$")
# Each runs the command that follows its options. Those that take a value are listed.
_WRAPPERS = {
    **dict.fromkeys(("bunx", "command", "corepack", "nohup", "npx", "time", "uvx"), ""),
    **dict.fromkeys(("bundle exec", "pdm run", "pipenv run", "pipx run", "pnpm dlx", "pnpm exec", "poetry run"), ""),
    **dict.fromkeys(("doas", "sudo"), "-u -g -C -D -p --user --group"),
    **dict.fromkeys(("nice", "watch"), "-n"),
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "start-process": "",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --signal --kill-after",
    "uv run": "-p --python --with --extra --group --project --directory --package",
    "xargs": "-a -d -E -I -L -n -P -s",
}
_DURATION = re.compile(r"[\d.]+[smhd]?")


class SimpleCommand(NamedTuple):
    """A parenthesis is a command of its own, with that one word."""

    words: list[str]
    written: list[str]
    """The files that its output is sent to."""
    heredocs: list[str]
    is_piped: bool = False
    """It reads the output of the command before it."""


def simple_commands(line: str, powershell: bool = False) -> list[SimpleCommand]:
    splitter = _Splitter(line, powershell)
    splitter.split(closing="", depth=0)
    return splitter.commands


def stages(words: Sequence[str]) -> tuple[Words, ...]:
    """The command, and then each that it wraps. `sudo python3 -m pip list` has three."""
    found: list[Words] = []
    while len(found) < _DEEPEST and (words := _from_program(words)):
        found.append((_program_name(words[0]), *words[1:]))
        words = _wrapped(found[-1])
    return tuple(found)


def commands_in(written: str) -> Iterator[tuple[Words, ...]]:
    """The stages of each command that a rule or a trigger spells out. There, `*` stands for any arguments."""
    for command in simple_commands(written):
        if found := stages([word.removesuffix(":*") for word in command.words if word != "*"]):
            yield found


def _program_name(word: str) -> str:
    name = re.split(r"[/\\]", word)[-1].lower()
    return _ENDING.sub("", re.sub(r"\.(?:exe|cmd|bat|ps1)$", "", name))


def _from_program(words: Sequence[str]) -> Sequence[str]:
    start = next((at for at, word in enumerate(words) if word not in _KEYWORDS and not _ASSIGNMENT.match(word)), None)
    return () if start is None else words[start:]


def _wrapped(words: Words) -> Words:
    program = words[0]
    if program in ("python", "py"):
        before = words[1 : words.index("-m")] if "-m" in words else ("a script",)
        return words[len(before) + 2 :] if all(word.startswith("-") for word in before) else ()
    if program == "find":
        return next((words[at + 1 :] for at, word in enumerate(words) if word in ("-exec", "-execdir")), ())
    wrapper = program if program in _WRAPPERS else " ".join(words[:2])
    if wrapper not in _WRAPPERS or (program == "command" and words[1:2] in (("-v",), ("-V",))):
        return ()
    at = len(wrapper.split())
    while at < len(words) and (words[at].startswith("-") or _DURATION.fullmatch(words[at])):
        at += 2 if words[at] in _WRAPPERS[wrapper].split() else 1
    return words[at:]


class _Splitter:
    def __init__(self, line: str, powershell: bool) -> None:
        self.commands: list[SimpleCommand] = []
        self._line = line
        self._at = 0
        self._sign = _POWERSHELL_SIGN if powershell else _POSIX_SIGN
        self._piece = _POWERSHELL_PIECE if powershell else _POSIX_PIECE
        self._quoted = _POWERSHELL_QUOTED if powershell else _POSIX_QUOTED
        self._heredocs: list[tuple[str, SimpleCommand]] = []

    def split(self, closing: str, depth: int) -> None:
        """Reads on to the end of the line, or past the sign that closes this part of it."""
        command, redirection = SimpleCommand([], [], []), ""
        while self._at < len(self._line):
            if closing and self._line.startswith(closing, self._at):
                self._at += 1
                break
            if not (sign := self._sign.match(self._line, self._at)):
                word = "".join(self._word(closing, depth))
                if not redirection:
                    command.words.append(word)
                elif redirection.endswith((">", ">|")):
                    command.written.append(word)
                redirection = ""
                continue
            self._at = sign.end()
            if sign.lastgroup == "redirection":
                redirection = sign[0]
            elif sign.lastgroup == "heredoc":
                self._heredocs.append((sign["heredoc"], command))
            elif sign.lastgroup == "open":
                self._enter(")", depth)
            elif sign.lastgroup == "close":
                command.words.clear()  # Without an opening one, it ends a pattern of `case`.
            elif sign.lastgroup != "blank":
                self._add(command)
                command = SimpleCommand([], [], [], is_piped=sign[0] in ("|", "|&"))
                if sign[0] == "\n":
                    self._read_heredocs()
        self._add(command)

    def _add(self, command: SimpleCommand) -> None:
        if command.words or command.written:
            self.commands.append(command)

    def _enter(self, closing: str, depth: int) -> None:
        if depth > _DEEPEST:
            self._at = len(self._line)
        self.commands.append(SimpleCommand(["("], [], []))
        if depth <= _DEEPEST:
            self.split(closing, depth + 1)
        self.commands.append(SimpleCommand([")"], [], []))

    def _word(self, closing: str, depth: int) -> Iterator[str]:
        start, is_quoted = self._at, False
        while self._at < len(self._line):
            letter = self._line[self._at]
            if letter == '"':
                self._at, is_quoted = self._at + 1, not is_quoted
                continue
            piece = (self._quoted if is_quoted else self._piece).match(self._line, self._at)
            if not piece or (letter == closing and not is_quoted):
                break
            self._at = piece.end()
            if piece["inner"]:
                self._enter("`" if piece["inner"] == "`" else ")", depth)
            yield piece[piece.lastindex or 0]
        self._at = max(self._at, start + 1)

    def _read_heredocs(self) -> None:
        for name, command in self._heredocs:
            end = re.compile(rf"^[ \t]*+{re.escape(name)}\r?$|\Z", re.MULTILINE).search(self._line, self._at)
            assert end
            command.heredocs.append(self._line[self._at : end.start()])
            self._at = end.end()
        self._heredocs = []
