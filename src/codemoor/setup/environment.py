"""The variables that the server needs, and how each client passes them on.

A client may filter its servers' environment and not its hooks'. Set-up names the variables in the server's entry, so
that both use one store and keys arrive. The only values that it writes are folders.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from codemoor.core.config import load_config
from codemoor.core.errors import CodemoorError, Notices
from codemoor.setup.documents import Keys

HOME = "CODEMOOR_HOME"
STORE = (HOME, "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
_FOLDERS = (*STORE, "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE")
KEYS = ("VOYAGE_API_KEY", "PGPASSWORD", "HF_TOKEN")
_SETTINGS = """
    HF_ENDPOINT HF_HUB_OFFLINE PGHOST PGPORT PGUSER PGDATABASE PGPASSFILE PGSERVICE PGSERVICEFILE PGSSLMODE
    PGSSLROOTCERT PGSSLCERT PGSSLKEY PGCONNECT_TIMEOUT HTTPS_PROXY HTTP_PROXY NO_PROXY ALL_PROXY https_proxy http_proxy
    no_proxy all_proxy SSL_CERT_FILE SSL_CERT_DIR GIT_CONFIG_GLOBAL GIT_SSL_CAINFO GIT_SSH_COMMAND SSH_AUTH_SOCK
""".split()  # noqa: SIM905
# Variables of libpq and of the Hugging Face library. There are too many to name those that are not set.
_FAMILIES = re.compile(r"PG[A-Z][A-Z_]*|HF_[A-Z_]+")

# What every client gives a server, on one system or another.
_BASIC = re.compile(
    r"HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|"
    r"PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|APPDATA|LOCALAPPDATA|TEMP|TMP"
)
_SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSW|KEY|AUTH|CRED|PRIVATE|CERT", re.IGNORECASE)
_URL_WITH_PASSWORD = re.compile(r"://[^:\s]+:[^@\s]+@")
_REFERENCE = re.compile(r"\$(\w+)|\$?\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Inherited:
    """The client passes on all of its variables."""

    passes_by_name = True

    def additions(self, entry: Mapping[str, Any]) -> dict[Keys, Any]:
        """What the server's entry needs, besides a moved home."""
        return {}

    def advice(self, client: str) -> str:
        """How to get a variable through to the server."""
        return f"Run `codemoor setup --client {client}` from this shell."

    def spelled_out(self, entry: Mapping[str, Any]) -> list[str]:
        """The secrets whose values the client has put in the entry."""
        return []

    def given(self, entry: Mapping[str, Any]) -> dict[str, str]:
        """The server's environment, when the client has this process's."""
        passed = {name: value for name, value in os.environ.items() if self._passes(name, entry)}
        return passed | resolved(entry)

    def _passes(self, name: str, entry: Mapping[str, Any]) -> bool:
        return True


class Listed(Inherited):
    """Codex passes on the basic variables, and those in `env_vars`."""

    def additions(self, entry: Mapping[str, Any]) -> dict[Keys, Any]:
        listed = _listed(entry)
        return {("env_vars",): [*listed, *(name for name in needed() if name not in listed)]}

    def _passes(self, name: str, entry: Mapping[str, Any]) -> bool:
        return bool(_BASIC.fullmatch(name)) or name in _listed(entry)


class Redacted(Inherited):
    """Gemini CLI holds back what looks like a secret, unless the entry refers to it."""

    def additions(self, entry: Mapping[str, Any]) -> dict[Keys, Any]:
        names = [name for name in self._secrets() if not _written(entry).get(name)] + self.spelled_out(entry)
        return {("env", name): f"${{{name}:-}}" for name in names}

    def spelled_out(self, entry: Mapping[str, Any]) -> list[str]:
        """`gemini mcp add` saves each reference as its value. Any other value is the user's own."""
        return [
            name for name in self._secrets() if os.environ.get(name) and _written(entry).get(name) == os.environ[name]
        ]

    def _secrets(self) -> list[str]:
        held_back = (name for name in needed() if name in os.environ and not self._passes(name, {}))
        return list(dict.fromkeys([*KEYS, *keys_in_use(), *held_back]))

    def _passes(self, name: str, entry: Mapping[str, Any]) -> bool:
        return not (_SECRET_NAME.search(name) or _URL_WITH_PASSWORD.search(os.environ[name]))


class Basic(Inherited):
    """Claude Desktop passes on the basic variables, and has no way to name another."""

    passes_by_name = False

    def additions(self, entry: Mapping[str, Any]) -> dict[Keys, Any]:
        return {("env", name): os.environ[name] for name in _FOLDERS if os.environ.get(name) and name != HOME}

    def advice(self, client: str) -> str:
        return "It cannot pass a variable on by name. If the server needs one, put it in `env` of the entry."

    def _passes(self, name: str, entry: Mapping[str, Any]) -> bool:
        return bool(_BASIC.fullmatch(name))


def needed() -> list[str]:
    related = sorted(filter(_FAMILIES.fullmatch, os.environ))
    return list(dict.fromkeys([*_FOLDERS, *KEYS, *keys_in_use(), *_SETTINGS, *related]))


def keys_in_use() -> list[str]:
    """Those that the user's settings call for."""
    try:
        config = load_config(Notices())
    except CodemoorError:  # Doctor reports settings that are refused.
        return []
    keys = [config.embedding.key_variable, "VOYAGE_API_KEY" if config.voyage.workspaces else ""]
    return list(filter(None, keys))


def moved_home() -> dict[str, str]:
    home = os.environ.get(HOME)
    return {HOME: str(Path(home).expanduser().absolute())} if home else {}


def resolved(entry: Mapping[str, Any]) -> dict[str, str]:
    """The variables in a server's entry, with each reference to another replaced by its value."""
    return {name: _REFERENCE.sub(_value_of, value) for name, value in _written(entry).items()}


def _written(entry: Mapping[str, Any]) -> dict[str, str]:
    variables = entry.get("env") or entry.get("environment")
    return {name: str(value) for name, value in variables.items()} if isinstance(variables, dict) else {}


def _listed(entry: Mapping[str, Any]) -> list[Any]:
    listed = entry.get("env_vars")
    return listed if isinstance(listed, list) else []


def _value_of(reference: re.Match[str]) -> str:
    unset = reference[0] if reference[3] is None else reference[3]
    return os.environ.get(reference[1] or reference[2], unset)
