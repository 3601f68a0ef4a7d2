"""Finds the user's token for one server."""

import os
import subprocess
from typing import NamedTuple

from codemoor import limits
from codemoor.errors import InputError
from codemoor.github.addresses import PUBLIC_HOST, Site
from codemoor.repo.programs import find_program, search_variables

_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


class Token(NamedTuple):
    secret: str
    source: str


def find_token(site: Site) -> Token | None:
    for variable in _variables(site):
        if secret := os.environ.get(variable, "").strip():
            if not _is_token(secret):
                raise InputError(f"{variable} holds characters that no token has. Set it again.")
            return Token(secret, variable)
    secret = _ask_gh(site.host)
    return Token(secret, "`gh auth token`") if _is_token(secret) else None


def _variables(site: Site) -> tuple[str, ...]:
    """A token goes to one server. The user's own takes the common variables, unless it has one of its own."""
    if site.host != PUBLIC_HOST:
        return (*_ENTERPRISE_VARIABLES, *_VARIABLES)
    is_taken = site.shares_variables and not any(os.environ.get(name, "").strip() for name in _ENTERPRISE_VARIABLES)
    return () if is_taken else _VARIABLES


def _is_token(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text.split()) == 1


def _ask_gh(host: str) -> str:
    program = find_program(os.environ.get("GH_PATH") or "gh")
    if not program:
        return ""
    # It would answer with one of these, which may be another server's.
    inherited = {name: value for name, value in os.environ.items() if name not in _VARIABLES}
    try:
        done = subprocess.run(
            [program, "auth", "token", "--hostname", host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=inherited | search_variables(),
            timeout=limits.GITHUB_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
