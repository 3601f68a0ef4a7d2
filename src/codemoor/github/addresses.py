"""Which thread a source names, and which server may be asked for it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from codemoor.config import Config
from codemoor.errors import InputError
from codemoor.repo.git import git
from codemoor.repo.identity import Identity, normalise_remote
from codemoor.retrieval.transport import is_loopback
from codemoor.text import shorten

PUBLIC_HOST = "github.com"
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


class Site(NamedTuple):
    host: str
    """As `gh` names it."""
    apis: tuple[str, ...]
    """Where its API may be. All are on one server."""
    shares_variables: bool = False
    """True for github.com when the user has a server of their own, whose token GITHUB_TOKEN may be."""


class Address(NamedTuple):
    host: str
    repository: str
    number: int

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


def parse_url(url: str) -> Address | None:
    match = _URL.fullmatch(url)
    return Address(match["host"].lower().strip("[]"), match["repository"], int(match["number"])) if match else None


def locate(source: str, identity: Identity, config: Config) -> tuple[Site, Address]:
    own = _configured_site(config.github_url)
    address = parse_url(source) or _from_short_form(source, identity, own)
    # A server on this machine is a proxy or a stand-in, so github.com is asked through it too.
    if own and (address.host == own.host or (address.host == PUBLIC_HOST and is_loopback(own.apis[0]))):
        return own, address
    if address.host == PUBLIC_HOST:
        return Site(PUBLIC_HOST, (_PUBLIC_API,), shares_variables=own is not None), address
    raise InputError(
        f"{address.host} is not a GitHub server that you configured, so it was not asked. "
        f"If it is your GitHub Enterprise, set github_url in {config.file}."
    )


def is_this_project(identity: Identity, *addresses: Address) -> bool:
    """Any remote counts: a fork's threads are mostly in its upstream."""
    urls = (git(identity.checkout.root, "remote", "--verbose") or "").split()
    remotes = {remote.partition("/")[2] for remote in (identity.remote, *map(normalise_remote, urls)) if remote}
    return any(address.repository.lower() in remotes for address in addresses)


def _from_short_form(source: str, identity: Identity, own: Site | None) -> Address:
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
        host = PUBLIC_HOST
    return Address(host, match["repository"] or repository, int(match["number"]))


def _configured_site(url: str) -> Site | None:
    parts = urlsplit(url)
    host = (parts.hostname or PUBLIC_HOST).removeprefix("api.")
    if host.removeprefix("www.") == PUBLIC_HOST:
        return None
    if parts.path or host != parts.hostname:
        return Site(host, (url,))
    if host.endswith(".ghe.com"):
        return Site(host, (f"{parts.scheme}://api.{parts.netloc}",))
    return Site(host, (f"{url}/api/v3", url) if is_loopback(url) else (f"{url}/api/v3",))
