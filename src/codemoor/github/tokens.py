"""Finds the user's token for one server."""

import os
import subprocess
from typing import NamedTuple

from codemoor import limits
from codemoor.errors import InputError
from codemoor.github.addresses import PUBLIC_HOST
from codemoor.repo.programs import find_program, search_variables

_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", *_VARIABLES)


class Token(NamedTuple):
    secret: str
    source: str


def find_token(host: str) -> Token | None:
    for variable in _VARIABLES if host == PUBLIC_HOST else _ENTERPRISE_VARIABLES:
        if secret := os.environ.get(variable, "").strip():
            if not _is_token(secret):
                raise InputError(f"{variable} holds characters that no token has. Set it again.")
            return Token(secret, variable)
    secret = _ask_gh(host)
    return Token(secret, "`gh auth token`") if _is_token(secret) else None


def _is_token(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text.split()) == 1


def _ask_gh(host: str) -> str:
    program = find_program(os.environ.get("GH_PATH") or "gh")
    if not program:
        return ""
    try:
        done = subprocess.run(
            [program, "auth", "token", "--hostname", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | search_variables(),
            timeout=limits.GITHUB_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
