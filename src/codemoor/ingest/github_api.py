"""Finds the GitHub server and the token for a thread, and reads from its API. The token goes to no other server."""

import json
import math
import os
import re
import subprocess
import time
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

from codemoor.core import limits
from codemoor.core.config import Config
from codemoor.core.errors import InputError
from codemoor.core.http import HttpReply, ReplyTooLarge, RequestFailed, is_loopback, send
from codemoor.core.masking import mask
from codemoor.core.text import counted, shorten
from codemoor.repo.git import find_program, git, search_variables
from codemoor.repo.identity import Identity, normalise_remote

_PUBLIC_HOST = "github.com"
_PUBLIC_API = "https://api.github.com"
_REPOSITORY = r"(?P<repository>\w[\w-]*/(?!\.\.?(?![\w.-]))[\w.-]+)"
_NUMBER = r"0*(?P<number>[1-9]\d{0,9})"
SHORT_FORM = re.compile(rf"{_REPOSITORY}?#{_NUMBER}", re.ASCII)
_URL = re.compile(
    rf"https?://(?:www\.|api\.)?(?P<host>[\w.-]+|\[[\da-f:]+\])(?::\d+)?(?:(?:/api/v3)?/repos)?/{_REPOSITORY}"
    rf"/(?:issues|pulls?)/{_NUMBER}(?:[/?#.].*)?",
    re.ASCII | re.IGNORECASE,
)
_OTHER_FORGES = re.compile("gitlab|bitbucket|azure|codeberg|^local$")

_VARIABLES = ("GITHUB_TOKEN", "GH_TOKEN")
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")

JsonObject = dict[str, Any]

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_NEXT_PAGE = re.compile(r'<([^<>]*)>\s*;\s*rel="?next\b')
_SIGN_IN = "set GITHUB_TOKEN or run `gh auth login`"
_ADVISED_WAIT_SECONDS = 60


class GitHubServer(NamedTuple):
    host: str
    """As the `gh` command names it."""
    apis: tuple[str, ...]
    """The addresses at which to look for its API, in order."""
    shares_variables: bool = False
    """True for github.com when the user also has their own server, so that GITHUB_TOKEN may be meant for that one."""


class ThreadAddress(NamedTuple):
    host: str
    repository: str
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class _GitHubToken(NamedTuple):
    secret: str
    source: str


class AccessRefused(InputError):
    """The server will not show this, and trying again does not help."""


class GitHubApi:
    def __init__(self, server: GitHubServer, subject: str) -> None:
        """`subject` names the thread in error messages."""
        self._server = server
        self._subject = subject
        self._token = _find_token(server)
        self._has_waited = False

    def record(self, path: str) -> tuple[str, JsonObject]:
        """The URL at which it was found, which changes with a rename or a transfer, and the object."""
        for api in self._server.apis:
            url, reply = self._get(api + path)
            if reply.status != 404:
                break
        found = self._json(reply)
        if not isinstance(found, dict):
            raise self.malformed()
        return url, found

    def records(self, url: str) -> list[JsonObject]:
        """The objects on all pages of a list."""
        found: list[JsonObject] = []
        url += "?per_page=100"
        for _ in range(limits.GITHUB_PAGES):
            url, reply = self._get(url)
            page = self._json(reply)
            if not isinstance(page, list) or not all(isinstance(item, dict) for item in page):
                raise self.malformed()
            found += page
            link = _NEXT_PAGE.search(reply.headers.get("Link", ""))
            if not link:
                return found
            url = self._on_this_server(url, link[1])
        raise AccessRefused(
            f"{self._subject} has more than {limits.GITHUB_PAGES} pages. Save what matters with `memorize`."
        )

    def malformed(self) -> InputError:
        return self._failure("gave a malformed reply", "Try again, or check github_url")

    def _get(self, url: str) -> tuple[str, HttpReply]:
        for _ in range(limits.REDIRECTS + 1):
            reply = self._send(url)
            wait = _rate_limit_wait(reply)
            if wait is not None and wait <= limits.GITHUB_WAIT_SECONDS and not self._has_waited:
                self._has_waited = True
                time.sleep(wait)
                reply = self._send(url)
            if reply.status not in (301, 302, 307, 308):
                return url, reply
            url = self._on_this_server(url, reply.headers.get("Location", ""))
        raise self._failure(f"redirected more than {limits.REDIRECTS} times", "Check github_url")

    def _on_this_server(self, url: str, reference: str) -> str:
        with suppress(ValueError):
            target = urljoin(url, reference)
            if urlsplit(target.lower())[:2] == urlsplit(url.lower())[:2]:
                return target
        raise self._failure("pointed to another server, which is never followed,", "Set github_url to its own address")

    def _send(self, url: str) -> HttpReply:
        headers = _HEADERS | ({"Authorization": f"Bearer {self._token.secret}"} if self._token else {})
        try:
            return send(url, headers, limits.GITHUB_SECONDS)
        except TimeoutError:
            raise self._failure(f"took over {limits.GITHUB_SECONDS} s", "Try again later") from None
        except ReplyTooLarge:
            raise self.malformed() from None
        except RequestFailed as error:
            cause = self._quotable(str(error))
            raise self._failure(f"could not be reached ({cause})", "Check the network and github_url") from None

    def _json(self, reply: HttpReply) -> Any:
        if reply.status != 200:
            raise self._refusal(reply)
        return _parsed(reply.body)

    def _refusal(self, reply: HttpReply) -> InputError:
        wait = _rate_limit_wait(reply)
        if wait is not None:
            when = counted(math.ceil(wait / 60), "minute") if wait >= 60 else counted(max(wait, 1), "second")
            advice = "" if self._token else f", or {_SIGN_IN} for a higher limit"
            return self._failure("reported its rate limit", f"Try again in {when}{advice}")
        said = self._quotable(_message(reply))
        answer = f'answered {reply.status} "{said}"' if said else f"answered {reply.status}"
        if reply.status >= 500:
            return self._failure(answer, "Try again later")
        renewal, access = f"To sign in, {_SIGN_IN}", _SIGN_IN
        if self._token:
            renewal = f"Renew the token from {self._token.source}"
            access = f"check that the token from {self._token.source} may read its issues and pull requests"
        steps = {
            401: renewal,
            403: f"To get access, {access}",
            404: f"It does not exist or is private: check the number, and {access}",
            410: "It was deleted, or the repository's issues are turned off",
        }
        return self._failure(answer, steps.get(reply.status, "Check the address and github_url"), AccessRefused)

    def _failure(self, event: str, advice: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"{self._server.host} {event} for {self._subject}. {advice}.")

    def _quotable(self, text: str) -> str:
        return shorten(mask(text.replace(self._token.secret, "[token]") if self._token else text), 120)


def locate(source: str, identity: Identity, config: Config) -> tuple[GitHubServer, ThreadAddress]:
    own = _configured_server(config.github_url)
    address = parse_url(source) or _from_short_form(source, identity, own)
    # A server on this machine is a proxy or a stand-in, so github.com is asked through it too.
    if own and (address.host == own.host or (address.host == _PUBLIC_HOST and is_loopback(own.apis[0]))):
        return own, address
    if address.host == _PUBLIC_HOST:
        return GitHubServer(_PUBLIC_HOST, (_PUBLIC_API,), shares_variables=own is not None), address
    raise InputError(
        f"{address.host} is not a GitHub server that you configured, so it was not asked. "
        f"If it is your GitHub Enterprise, set github_url in {config.file}."
    )


def parse_url(url: str) -> ThreadAddress | None:
    match = _URL.fullmatch(url)
    if not match:
        return None
    return ThreadAddress(match["host"].lower().strip("[]"), match["repository"], int(match["number"]))


def is_this_project(identity: Identity, *addresses: ThreadAddress) -> bool:
    """Any remote counts: a fork's threads are mostly in its upstream."""
    urls = (git(identity.checkout.root, "remote", "--verbose") or "").split()
    remotes = {remote.partition("/")[2] for remote in (identity.remote, *map(normalise_remote, urls)) if remote}
    return any(address.repository.lower() in remotes for address in addresses)


def _from_short_form(source: str, identity: Identity, own: GitHubServer | None) -> ThreadAddress:
    match = SHORT_FORM.fullmatch(source)
    if not match:
        shown = shorten(re.sub(r"//[^/]*@", "//", source).partition("?")[0], 120)
        raise InputError(
            f"{shown} names no issue or pull request. Give #12, owner/repo#12 or https://github.com/owner/repo/pull/12."
        )
    host, _, repository = (identity.remote or "local").partition("/")
    elsewhere = _OTHER_FORGES.search(host) or not re.fullmatch(_REPOSITORY, repository, re.ASCII)
    if elsewhere and not match["repository"]:
        raise InputError(f"This project has no GitHub remote to look for {source} in. Give the thread's URL.")
    # A remote's host may be an ssh alias, such as github.com-work.
    if own and not re.match(r"github\.com(?:-|$)", host):
        host = own.host
    elif match["repository"] or re.fullmatch(r"github\.com-[\w-]+|github[\w-]*", host):
        host = _PUBLIC_HOST
    return ThreadAddress(host, match["repository"] or repository, int(match["number"]))


def _configured_server(url: str) -> GitHubServer | None:
    parts = urlsplit(url)
    host = (parts.hostname or _PUBLIC_HOST).removeprefix("api.")
    if host.removeprefix("www.") == _PUBLIC_HOST:
        return None
    if parts.path or host != parts.hostname:
        return GitHubServer(host, (url,))
    if host.endswith(".ghe.com"):
        return GitHubServer(host, (f"{parts.scheme}://api.{parts.netloc}",))
    return GitHubServer(host, (f"{url}/api/v3", url) if is_loopback(url) else (f"{url}/api/v3",))


def _find_token(server: GitHubServer) -> _GitHubToken | None:
    for variable in _variables(server):
        if secret := os.environ.get(variable, "").strip():
            if not _is_token(secret):
                raise InputError(f"{variable} holds characters that no token has. Set it again.")
            return _GitHubToken(secret, variable)
    secret = _ask_gh(server.host)
    return _GitHubToken(secret, "`gh auth token`") if _is_token(secret) else None


def _variables(server: GitHubServer) -> tuple[str, ...]:
    """Where to look for a token. The user's own server gets GITHUB_TOKEN, unless an Enterprise variable is set."""
    if server.host != _PUBLIC_HOST:
        return (*_ENTERPRISE_VARIABLES, *_VARIABLES)
    is_taken = server.shares_variables and not any(os.environ.get(name, "").strip() for name in _ENTERPRISE_VARIABLES)
    return () if is_taken else _VARIABLES


def _is_token(text: str) -> bool:
    return text.isascii() and text.isprintable() and len(text.split()) == 1


def _ask_gh(host: str) -> str:
    program = find_program(os.environ.get("GH_PATH") or "gh")
    if not program:
        return ""
    # Given these variables, `gh` would answer with them, and they may be meant for another server.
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


def _parsed(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None


def _message(reply: HttpReply) -> str:
    said = _parsed(reply.body)
    return str(said.get("message") or "") if isinstance(said, dict) else ""


def _rate_limit_wait(reply: HttpReply) -> int | None:
    """The seconds to wait; None for a reply that is not about a rate limit."""
    if reply.status not in (403, 429):
        return None
    retry_after = reply.retry_after()
    if retry_after is not None:
        return math.ceil(retry_after)
    is_spent = reply.headers.get("X-RateLimit-Remaining") == "0"
    reset = reply.headers.get("X-RateLimit-Reset", "")[:12]
    if is_spent and reset.isdecimal():
        return max(math.ceil(int(reset) - time.time()), 1)
    if is_spent or "Retry-After" in reply.headers or reply.status == 429 or "rate limit" in _message(reply).lower():
        return _ADVISED_WAIT_SECONDS
    return None
