"""The facts by which a project is recognised."""

import os
import re
import zlib
from functools import cached_property
from pathlib import Path

from codemoor.repo.checkout import Checkout
from codemoor.repo.git import git, git_fields

_URL = re.compile(r"[a-z][\w+.-]*://(?:[^/]*@)?(?P<host>\[[^]]*\]|[^/:]*)(?::\d*)?(?P<path>[^?#]*)", re.IGNORECASE)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>[^/\\:]{2,}):(?P<path>.*)")
# Hosts whose ssh address is not their https address.
_SAME_REPOSITORY = (
    (r"^(?:www\.|ssh\.|altssh\.)(github\.com|gitlab\.com|bitbucket\.org)/", r"\1/"),
    (r"^(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com/(?:defaultcollection/)?", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/.+)/_git/", r"\1/"),
)


def normalise_remote(url: str) -> str | None:
    """`host/org/repo`, or None for a remote that is a local folder."""
    match = _URL.match(url.strip()) or _SCP.match(url.strip())
    if not match or not match["host"]:
        return None
    path = re.sub("/+", "/", match["path"]).strip("/")
    remote = f"{match['host']}/{path}".lower().removesuffix(".git").rstrip("/")
    for pattern, replacement in _SAME_REPOSITORY:
        remote = re.sub(pattern, replacement, remote)
    return remote


class Identity:
    """Each fact is asked of git when it is first needed."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.path = checkout.home.as_posix().encode(errors="backslashreplace").decode()

    @cached_property
    def remote(self) -> str | None:
        """That of `origin`, else of the first remote by name."""
        if self.checkout.git_dir is None:
            return None
        urls: dict[str, str] = {}
        for line in (git(self.checkout.root, "remote", "--verbose") or "").splitlines():
            name, _, url = line.partition("\t")
            urls.setdefault(name, url.partition(" (")[0])
        for name in sorted(urls, key=lambda name: (name != "origin", name)):
            # Git has expanded `insteadOf` shorthands; but what is written is the better name when it is a whole URL.
            written = self._settings.get(f"remote.{name}.url", "")
            if remote := ("://" in written and normalise_remote(written)) or normalise_remote(urls[name]):
                return remote
            if local := self._local_remote(urls[name]):
                return local
        return None

    def _local_remote(self, url: str) -> str | None:
        """A clone of a folder is the same project as that folder's own remote, or else as its other clones."""
        folder = Path(os.path.realpath(self.checkout.home / url.removeprefix("file://")))
        theirs = git(folder, "config", "remote.origin.url") if url and os.path.isdir(folder) else None
        return (theirs and normalise_remote(theirs)) or (
            f"local{folder.as_posix().lower().removesuffix('.git').rstrip('/')}" if url else None
        )

    @cached_property
    def root_commits(self) -> frozenset[str]:
        """Empty when unknown: the oldest commit of a shallow clone is not its root."""
        common_dir = self.checkout.common_dir
        if common_dir is None or (common_dir / "shallow").exists():
            return frozenset()
        return frozenset((git(self.checkout.root, "rev-list", "--max-parents=0", "HEAD", "--") or "").split())

    @cached_property
    def birth(self) -> str | None:
        """Tells this clone from a later one in the same place, whatever happens to its history."""
        common_dir = self.checkout.common_dir
        try:
            if common_dir:
                # Git writes this file when it creates a repository, and never again.
                return str((common_dir / "description").stat().st_mtime_ns)
            # A folder keeps its number when it moves. Numbers are used again, so its entries have to agree too.
            entries = zlib.crc32(b"/".join(sorted(os.listdir(os.fsencode(self.checkout.root)))))
            return f"{self.checkout.root.stat().st_ino}-{entries:08x}"
        except OSError:
            return None

    def has_commit(self, commit: str) -> bool:
        known = self.checkout.git_dir is not None and commit.isalnum()
        return known and git(self.checkout.root, "cat-file", "-e", commit) is not None

    @property
    def user_name(self) -> str | None:
        return self._settings.get("user.name")

    @cached_property
    def _settings(self) -> dict[str, str]:
        fields = git_fields(self.checkout.root, "config", "-z", "--get-regexp", r"^(user\.name|remote\..*\.url)$")
        pairs = [(key, value) for key, _, value in (field.partition("\n") for field in fields)]
        # The last name counts, and a remote's first address.
        return dict(reversed(pairs)) | {key: value for key, value in pairs if key == "user.name"}
