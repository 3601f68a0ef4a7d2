"""The secret that every HTTP request must carry."""

import os
import re
import secrets
from pathlib import Path
from typing import NamedTuple

from codemoor.core.config import load_config
from codemoor.core.errors import InputError, Notices, StorageError
from codemoor.core.storage import durable_file, locked

_VARIABLE = "CODEMOOR_TOKEN"
_FILE = ".http-token"
"""Hidden, because exports leave out hidden names."""


class Token(NamedTuple):
    secret: bytes
    place: str


def load_token() -> Token:
    if given := os.environ.get(_VARIABLE, "").strip():
        token = Token(os.fsencode(given), _VARIABLE)
    else:
        state = load_config(Notices()).state_dir
        with locked(state / "locks" / "http-token"):
            token = Token(_read(state / _FILE) or _create(state / _FILE), str(state / _FILE))
    if not re.fullmatch(rb"[!-~]+", token.secret):
        raise InputError(f"The token in {token.place} cannot go in an HTTP header. Use ASCII, with no spaces.")
    return token


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes().strip()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}. Check that file, or set {_VARIABLE}.") from error


def _create(path: Path) -> bytes:
    secret = secrets.token_urlsafe(32).encode()
    with durable_file(path, mode=0o600) as file:
        file.write(secret + b"\n")
    return secret
