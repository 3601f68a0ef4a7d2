"""Reads git's history. A missing object or a shallow clone gives a shorter answer, not an error."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from codemoor.core import limits
from codemoor.core.text import decode
from codemoor.repo.checkout import Checkout, Head
from codemoor.repo.git import git, git_bytes, git_fields

# Names come from stamps, which people can edit: nothing else may reach git as a revision.
_OBJECT_NAME = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
_KEPT_TREES, _BRANCHES = 8, 50
_REGULAR_FILE = "100"


class Revision(NamedTuple):
    """One commit's change to one file. A side on which the file does not exist is empty."""

    commit: str
    subject: str
    before: str
    after: str


class History:
    """Follows first parents, so that a merge is one step."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._head: Head | None = None
        self._trees: dict[str, dict[str, str] | None] = {}
        self._revisions: dict[tuple[str | None, str, str], list[Revision]] = {}
        self._ancestry: dict[tuple[str, str], bool] = {}
        self._read_ahead: dict[str, str] = {}

    def refresh(self) -> None:
        self._head, self._read_ahead = None, {}

    @property
    def head(self) -> Head:
        self._head = self._head or self._checkout.head()
        return self._head

    def tree(self, commit: str | None) -> dict[str, str] | None:
        """Each file's blob in that commit, or None when git does not have it."""
        if not commit or not self._is_object(commit):
            return None
        if commit not in self._trees:
            if len(self._trees) >= _KEPT_TREES:
                del self._trees[next(iter(self._trees))]
            listed = git(self._checkout.root, "ls-tree", "-r", "-z", commit)
            entries = (entry.partition("\t") for entry in (listed or "").split("\0") if entry.startswith(_REGULAR_FILE))
            self._trees[commit] = None if listed is None else {path: about.split()[2] for about, _, path in entries}
        return self._trees[commit]

    def revisions(self, path: str, since: str = "") -> list[Revision]:
        """The commits up to HEAD that changed the file, newest first. With `since`, only those that it lacks."""
        key = self.head.commit, path, since
        if key[0] and key not in self._revisions:
            options = ("--first-parent", "-m", "--root", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-follow")
            limit, layout = f"--max-count={limits.FILE_REVISIONS}", "--format=%H %s"
            span = ("--ignore-missing", "HEAD", f"^{since}") if self._is_object(since) else ("HEAD",)
            fields = git_fields(self._checkout.root, "log", *options, limit, layout, *span, "--", f":(literal){path}")
            self._revisions[key] = [revision for changed, revision in _parse_raw(fields) if changed == path]
        return self._revisions.get(key, [])

    def changes(self, commit: str) -> tuple[dict[str, str], dict[str, str]]:
        """The blobs of the files that a commit changed: before it, and after it."""
        options = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")
        changed = list(_parse_raw(git_fields(self._checkout.root, "diff-tree", *options, f"{commit}^", commit)))
        before = {path: revision.before for path, revision in changed if revision.before}
        return before, {path: revision.after for path, revision in changed if revision.after}

    def texts(self, blobs: Iterable[str], as_text: Callable[[bytes], str | None] = decode) -> dict[str, str]:
        """The blobs that git has, and that are text of a size that would be indexed."""
        blobs = list(blobs)
        texts = {blob: self._read_ahead[blob] for blob in blobs if blob in self._read_ahead}
        small = [
            fields[0]
            for fields in map(bytes.split, self._cat_file("--batch-check", set(blobs) - texts.keys()).splitlines())
            if fields[1:2] == [b"blob"] and int(fields[2]) <= limits.FILE_BYTES
        ]
        output = self._cat_file("--batch", map(bytes.decode, small))
        position = 0
        while (end := output.find(b"\n", position)) > 0:
            name, kind, *size = output[position:end].split()
            position = end + 1
            if kind == b"blob":
                text = as_text(output[position : position + int(size[0])])
                position += int(size[0]) + 1
                if text is not None:
                    texts[name.decode()] = text
        return texts

    def read_ahead(self, blobs: Iterable[str]) -> None:
        """Keeps those texts until `refresh`. Starting git for each of them takes far longer than reading it."""
        self._read_ahead = self.texts(blobs)

    def is_ancestor(self, commit: str, of: str | None) -> bool:
        """A commit is its own ancestor. False when either is missing."""
        if not (of and self._is_object(commit) and self._is_object(of)):
            return False
        if (commit, of) not in self._ancestry:
            self._ancestry[commit, of] = (
                commit == of or git(self._checkout.root, "merge-base", "--is-ancestor", commit, of) is not None
            )
        return self._ancestry[commit, of]

    def is_cut_off(self, commit: str) -> bool:
        """The oldest commit of a shallow clone seems to add every file, whatever it really changed."""
        common_dir = self._checkout.common_dir
        try:
            return common_dir is not None and commit.encode() in (common_dir / "shallow").read_bytes().split()
        except OSError:
            return False

    def branch_with(self, commit: str, name: str) -> str | None:
        """The branch of that name, here or at a remote; if there is none, one that holds the commit."""
        if self._checkout.git_dir is None:
            return None
        listing = ("for-each-ref", "--format=%(refname:short)", "--count=1")
        named = git(self._checkout.root, *listing, f"refs/heads/{name}", f"refs/remotes/*/{name}") if name else None
        if named or not self._is_object(commit) or self.is_ancestor(commit, self.head.commit):
            return named or None
        return git(self._checkout.root, *listing, "--contains", commit, "refs/heads", "refs/remotes") or None

    def unmerged_versions(self, path: str) -> dict[str, str]:
        """The file's blob on each of the latest local branches that HEAD does not contain."""
        if not self.head.commit:
            return {}
        options = ("--format=%(refname:short)", "--no-merged=HEAD", "--sort=-committerdate", f"--count={_BRANCHES}")
        branches = (git(self._checkout.root, "for-each-ref", *options, "refs/heads") or "").split()
        request = "".join(f"{branch}:{path}\n" for branch in branches).encode(errors="replace")
        found = (git_bytes(self._checkout.root, "cat-file", "--batch-check", request=request) or b"").splitlines()
        answers = zip(branches, map(bytes.split, found), strict=False)
        return {branch: fields[0].decode() for branch, fields in answers if fields[1:2] == [b"blob"]}

    def lacks_any(self, blobs: Iterable[str]) -> bool:
        """A partial clone has only the versions that it has needed."""
        names = set(filter(self._is_object, blobs))
        return self._cat_file("--batch-check", names).count(b" blob ") < len(names)

    def _is_object(self, name: str) -> bool:
        return self._checkout.git_dir is not None and bool(_OBJECT_NAME.fullmatch(name))

    def _cat_file(self, option: str, blobs: Iterable[str]) -> bytes:
        names = "".join(f"{blob}\n" for blob in dict.fromkeys(blobs) if self._is_object(blob))
        return (git_bytes(self._checkout.root, "cat-file", option, request=names.encode()) or b"") if names else b""


def _parse_raw(fields: list[str]) -> Iterator[tuple[str, Revision]]:
    """Reads `--raw -z` output: a commit's line, then for each file its modes and blobs, and its path."""
    commit = subject = ""
    remaining = iter(fields)
    for field in remaining:
        if field.lstrip("\n").startswith(":"):
            old_mode, new_mode, old, new, _ = field.lstrip("\n:").split()
            before = old if old_mode.startswith(_REGULAR_FILE) else ""
            after = new if new_mode.startswith(_REGULAR_FILE) else ""
            yield next(remaining, ""), Revision(commit, subject, before, after)
        else:
            commit, _, subject = field.lstrip("\n").partition(" ")
