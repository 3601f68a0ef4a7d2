"""Which change is meant, which files it holds, and which notes it bears on."""

from functools import cache, cached_property, lru_cache
from pathlib import Path

from codemoor.anchors.follow.versions import TreeChange, differences
from codemoor.anchors.kinds import kind_of
from codemoor.anchors.records import UNREAD, Verdict
from codemoor.code.index import some_of
from codemoor.core.errors import InputError
from codemoor.evidence.records import Assessment, Finding
from codemoor.notes.context import Context
from codemoor.repo.base import find_base
from codemoor.repo.checkout import checkout_at, git_dir_of, is_on_disk, outside_sparse_checkout
from codemoor.repo.git import blob_of, git
from codemoor.syntax.languages import is_program
from codemoor.syntax.modules import folders_above

_NOT_READ = ("larger", "unreadable", "binary")


class Change:
    """The commits since HEAD left a reference, by default the default branch, and what is not committed yet."""

    def __init__(self, context: Context, since: str | None) -> None:
        self.commit, self.name, gap = find_base(context.checkout, since)
        context.index.refresh()
        if problem := context.index_problem():
            raise InputError(problem)
        self._checkout, self._versions = context.checkout, context.judge.versions
        history = self._versions.history
        self.tree = history.tree(self.commit) or {}
        """Every file at the start."""
        self.files = self._changed_files()
        self.unchecked = [gap] if gap else []
        """What may be part of the change and cannot be seen, in words."""
        if history.lacks_any((self.files.before or {}).values()):
            self.unchecked.append(
                f"earlier versions that this partial clone lacks (`git diff {self.commit}` gets them)"
            )
        if unread := self._edited_and_unread():
            self.unchecked.append(f"{some_of(unread)} (too large or unreadable)")

    def touches(self, assessment: Assessment) -> bool:
        """Whether it gave a reason to doubt the note. Where there is none, whether it altered the note's code."""
        if assessment.findings:
            return any(self._caused(finding, assessment) for finding in assessment.findings)
        # A file is touched by any edit, which says nothing of the lines in it that the note rests on.
        anchors = [one for one in assessment.anchors if not assessment.evidence or one.state.status != "active"]
        return any(map(self._touched, (*anchors, *assessment.evidence)))

    def _caused(self, finding: Finding, assessment: Assessment) -> bool:
        """The reason may lie outside the note's own code, as in a constant that its lines use."""
        if finding.path and finding.after:
            if self._wrote(finding.path, *finding.after):
                return True
            source = self._sources.get(finding.path)
            if source and self.tree[source] != finding.stamp.blob:
                return False  # The lines had changed already, and their file has only been moved.
        if own := [one for one in (*assessment.anchors, *assessment.evidence) if one.stamp == finding.stamp]:
            return any(map(self._touched, own)) or self._has_commit(finding.stamp.commit)
        return not finding.after and finding.stamp.path in self.files.paths

    def _changed_files(self) -> TreeChange:
        """The index and git list different files, so not every difference between them is a change."""
        checkout, listing = self._checkout, self._versions.index.listing
        before, after = differences(self.tree, self._versions.working_tree)
        sparse, is_nested = outside_sparse_checkout(checkout), cache(self._is_unchanged_repository)
        added = {path.casefold() for path in after.keys() - before.keys()}

        def is_removed(path: str) -> bool:
            # A folder may have taken its name, or a file whose name differs only in case.
            is_there = is_on_disk(checkout, path) and not listing.has(path) and path.casefold() not in added
            return not is_there and path not in sparse and listing.would_list(path)

        def is_changed(path: str) -> bool:
            if path not in after:
                return is_removed(path)
            if path not in before:
                return listing.files[path].skipped != "symbolic link" and not any(map(is_nested, folders_above(path)))
            return before[path] not in _blobs_of(checkout.root / path, after[path])

        changed = set(filter(is_changed, {*before, *after}))
        return TreeChange(
            self._versions,
            {path: UNREAD if listing.why_skipped(path) else blob for path, blob in before.items() if path in changed},
            {path: blob for path, blob in after.items() if path in changed},
        )

    def _edited_and_unread(self) -> list[str]:
        """The index has no content for these programs, so `files` cannot show their edits."""
        files, root = self._versions.index.listing.files, self._checkout.root
        unread = (path for path, file in files.items() if file.skipped and file.skipped.startswith(_NOT_READ))
        programs = (path for path in unread if path in self.tree and is_program(path))
        return [path for path in programs if self.tree[path] not in _blobs_of(root / path, files[path].signature)]

    def _is_unchanged_repository(self, folder: str) -> bool:
        """Whether the folder is a repository of its own, other than a submodule that is now at another commit."""
        root = self._checkout.root
        if not (folder and git_dir_of(root / folder)):
            return False
        recorded = git(root, "rev-parse", "--quiet", "--verify", f"{self.commit}:{folder}")
        return recorded in (None, checkout_at(root / folder, root).head().commit)

    def _touched(self, verdict: Verdict) -> bool:
        stamp = verdict.stamp
        if stamp is None:
            return False
        if verdict.state.status == "unknown":
            return stamp.path in self.files.paths or self._versions.working_tree.get(stamp.path) == UNREAD
        return kind_of(stamp).is_touched(verdict, stamp, self.files)

    def _wrote(self, path: str, first: int, last: int) -> bool:
        """Whether the file lacked those lines before."""
        if path not in self.files.paths:
            return False
        blob = (self.files.before or {}).get(self._sources.get(path, path))
        before = (blob and self._versions.text(path, blob)) or ""
        lines = "\n".join(self._versions.index.lines(path)[first - 1 : last])
        return f"\n{lines}\n" not in f"\n{before}\n"

    @cached_property
    def _sources(self) -> dict[str, str]:
        """Where each moved file came from."""
        return {new: old for old in self.files.before or () if (new := self.files.moved_to(old))}

    def _has_commit(self, commit: str) -> bool:
        """A note stamped there may be about code that came and went within the change."""
        history, head = self._versions.history, self._versions.history.head.commit
        return (
            head != self.commit and history.is_ancestor(commit, head) and not history.is_ancestor(commit, self.commit)
        )


@lru_cache(maxsize=50_000)
def _blobs_of(file: Path, _version: object) -> tuple[str, ...]:
    """Git may check a file out with CRLF, and store it with LF. `_version` keeps the cache from going stale."""
    try:
        data = file.read_bytes()
    except OSError:
        return ()
    return blob_of(data), blob_of(data.replace(b"\r\n", b"\n"))
