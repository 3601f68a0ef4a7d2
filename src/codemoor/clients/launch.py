"""The command by which a client starts Codemoor."""

import os
import re
import shlex
import sys
from pathlib import Path

NAME = "codemoor"
# With -P, a folder named `codemoor` in the user's project is never imported.
_MODULE = ("-P", "-m", NAME)
_HOOK = re.compile(r"""(?:^|[\s/\\"'])codemoor(?:\.exe)?["']?\s+hook\s+[\w-]+\s*$""")


def server_command(*options: str) -> list[str]:
    return [sys.executable, *_MODULE, "mcp", *options]


def environment() -> dict[str, str]:
    home = os.environ.get("CODEMOOR_HOME")
    return {"CODEMOOR_HOME": str(Path(home).expanduser().absolute())} if home else {}


def hook_command(client: str, powershell: bool = False) -> str:
    """One line for a shell."""
    home = environment().get("CODEMOOR_HOME")
    if os.name != "nt":
        prefix = ["/usr/bin/env", f"CODEMOOR_HOME={home}"] if home else []
        return shlex.join([*prefix, sys.executable, *_MODULE, "hook", client])
    # The shells of Windows share no way to set a variable, and Git Bash drops backslashes.
    words = [sys.executable, *(["-X", f"codemoor_home={home}"] if home else []), *_MODULE, "hook", client]
    line = " ".join(_quoted_for_windows(word.replace("\\", "/")) for word in words)
    return f"& {line}" if powershell and line.startswith('"') else line


def is_hook_command(command: object) -> bool:
    return isinstance(command, str) and bool(_HOOK.search(command))


def hook_program(command: str) -> str:
    """The program that one of our hook commands runs."""
    try:
        words = shlex.split(command.replace("\\", "/") if os.name == "nt" else command)
    except ValueError:
        return command
    return next((word for word in words if word not in ("&", "/usr/bin/env") and not re.match(r"\w+=", word)), command)


def starts_our_server(words: list[str]) -> bool:
    """True for `codemoor mcp` and `python -m codemoor mcp`, by any path."""
    if "mcp" not in words[1:]:
        return False
    program, *between = words[: words.index("mcp", 1)]
    name = Path(program).name.lower().removesuffix(".exe")
    is_python = program == sys.executable or name.startswith("python")
    return (name == NAME and not between) or (is_python and tuple(between) in (_MODULE, _MODULE[1:]))


def _quoted_for_windows(word: str) -> str:
    return word if re.fullmatch(r"[\w/:.=-]+", word) else f'"{word}"'
