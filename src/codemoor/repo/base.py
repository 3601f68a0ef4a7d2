"""Finds the commit at which a change starts."""

import os
from typing import NamedTuple

from codemoor.core.errors import InputError
from codemoor.core.text import shorten
from codemoor.repo.checkout import Checkout
from codemoor.repo.git import git, run_git

_USUAL_NAMES = ("main", "master", "trunk")
_REMOTES = ("origin", "upstream")
# The branch that a pull request is to be merged into, on GitHub, GitLab and Bitbucket.
_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "BITBUCKET_PR_DESTINATION_BRANCH")
_FETCH = "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or `fetch-depth: 0` in a workflow"


class Base(NamedTuple):
    commit: str
    """Empty before the first commit."""
    name: str
    gap: str = ""
    """Says so when commits that may belong to the change are left out."""


def find_base(checkout: Checkout, since: str | None) -> Base:
    """Where HEAD left `since`, else the default branch. On the default branch itself, that is HEAD."""
    if checkout.git_dir is None:
        raise InputError(
            f"{checkout.root} is not in a git repository, or git ignores it, so it has no earlier version to compare "
            "with. Run `git init` and commit, or name another project."
        )
    # This raises if git itself is at fault, so that no reference is blamed for it below.
    listed = run_git(checkout.root, "for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes")
    branches = dict(line.split(" ") for line in listed.decode(errors="replace").split("\n") if line)
    head = checkout.head()
    if head.commit is None and since in (None, "HEAD", head.branch):
        return Base("", "HEAD")
    if since:
        # A clone in CI has its branches only as the remote's.
        return _fork_point(checkout, since, [since] if _is_commit(checkout, since) else _copies(since, branches))
    if target := next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None):
        return _fork_point(checkout, target, _copies(target, branches))
    name = _default_branch(branches, head.branch)
    if name and name != head.branch:
        return _fork_point(checkout, name, _copies(name, branches))
    if name or list(branches) == [f"refs/heads/{head.branch}"]:
        return Base(head.commit or "", "HEAD")
    advice = f"this clone is shallow: use {_FETCH}" if _is_shallow(checkout) else "name one with since"
    return Base(head.commit or "", "HEAD", f"committed work (no default branch was found; {advice})")


def _default_branch(branches: dict[str, str], current: str | None) -> str | None:
    for remote in _REMOTES:
        if target := branches.get(f"refs/remotes/{remote}/HEAD"):
            return target.removeprefix(f"refs/remotes/{remote}/")
    if current in _USUAL_NAMES:
        return current
    return next((name for name in _USUAL_NAMES if _copies(name, branches)), None)


def _copies(name: str, branches: dict[str, str]) -> list[str]:
    """The branch here and at the remotes. Any of them may lag behind."""
    places = ("refs/heads", *(f"refs/remotes/{remote}" for remote in _REMOTES))
    return [reference for place in places if (reference := f"{place}/{name}") in branches]


def _is_commit(checkout: Checkout, reference: str) -> bool:
    if reference.startswith(("-", "^")) or not reference.isprintable():
        return False
    return git(checkout.root, "rev-parse", "--quiet", "--verify", f"{reference}^{{commit}}") is not None


def _fork_point(checkout: Checkout, name: str, references: list[str]) -> Base:
    """Given several references, git takes the latest commit that HEAD shares with any."""
    if references and (commit := git(checkout.root, "merge-base", "HEAD", *references)):
        return Base(commit, name)
    cause = "git finds no commit that it shares with HEAD" if references else "git knows no such commit"
    advice = "Name a branch, tag or commit with since."
    if _is_shallow(checkout):
        advice += f" This clone is shallow, so it may need more history first: use {_FETCH}."
    raise InputError(f"Cannot compare with {shorten(name, 80)!r}: {cause}. {advice}")


def _is_shallow(checkout: Checkout) -> bool:
    return checkout.common_dir is not None and (checkout.common_dir / "shallow").exists()
