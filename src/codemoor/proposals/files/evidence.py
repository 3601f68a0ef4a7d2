"""What the tree and git's history say about a name."""

import re
from collections.abc import Collection
from functools import cached_property

from codemoor import limits
from codemoor.codemap.index import CodeIndex
from codemoor.repo.git import git, git_bytes, git_fields
from codemoor.syntax.file_kinds import modes_of

_WORD = re.compile(r"[A-Za-z_]\w*")
_IMPORT = re.compile(
    r"^[ \t]*(?:from|import|use|using) ([A-Za-z]\w+)(?=[\w.]* import |\.\w|::|;| as \w+$|$)"
    r"""|(?:\w from |\} from |require\()["']@?([a-z][\w-]+)[\w/.-]*["'](?=[;)]|$)""",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"\b(?:class|def|defp|enum|fn|fun|func|function|interface|module|struct|trait|type) "
    r"(?:\([^()]{0,80}\) |self\.)?(\w+)"
    r"|^(?:export |pub )?(?:const |let |var |static )?(\w+) ?(?::[^=]{1,80})?=(?![=>]| ?require\()"
    r"|^[\w\s<>\[\],*&:]{0,120}?\b(\w+)\([^()]{0,300}\)[\w\s:<>\[\],|]{0,80}\{$"
)
_MANIFESTS = ("package.json", "pyproject.toml", "requirements.txt", "Cargo.toml", "Gemfile", "go.mod")
_DEPENDENCY = re.compile(
    r"""(?:^|["'])@?([A-Za-z][\w-]+)(?:["']: "[\^~\d]|\[|\s?[<>=~]=| = ["{]\W?\d|$)""", re.MULTILINE
)


class Evidence:
    """The index must be fresh. `notes` are the files under question, which prove nothing."""

    def __init__(self, index: CodeIndex, notes: Collection[str]) -> None:
        self._index = index
        self._root = index.checkout.root
        self._files = [
            path
            for path, file in index.listing.files.items()
            if file.skipped in (None, "generated") and path not in notes and not _is_prose(path)
        ]
        self.libraries: set[str] = set()
        """What the project imports or depends on, in lower case. `absent` fills it."""

    def absent(self, words: set[str], phrases: set[str]) -> set[str]:
        """Those that no code or configuration holds."""
        words, phrases = set(words), set(phrases)
        for path in self._files if words or phrases else ():
            text = self._index.listing.read(path).text
            words.difference_update(_WORD.findall(text), _WORD.findall(path))
            phrases = {phrase for phrase in phrases if phrase not in text}
            imported = [one or other for one, other in _IMPORT.findall(text)]
            self.libraries.update(map(str.lower, _DEPENDENCY.findall(text) if path.endswith(_MANIFESTS) else imported))
        return words | phrases

    def once_defined(self, names: Collection[str]) -> set[str]:
        """The names that code in the recent commits defined. To have called a library's function is not enough."""
        commits = self._index.checkout.git_dir and git(
            self._root, "rev-list", f"-{limits.FILE_REVISIONS}", "HEAD", "--"
        )
        if not (names and commits):
            return set()
        options = ("--no-walk", "--stdin", "--root", "-p", "-U0", "--format=", "--no-ext-diff", "--no-textconv")
        search = f"-G{'|'.join(sorted(names)[: limits.LIST_ITEMS])}"
        patches = git_bytes(self._root, "log", *options, "--no-color", search, request=f"{commits}\n".encode())
        defined: set[str] = set()
        is_code = False
        for line in (patches or b"").decode(errors="replace").split("\n"):
            if line.startswith("diff --git "):
                is_code = modes_of(line.rstrip('"'))[0] == "code"
            elif is_code and line.startswith(("+", "-")) and any(name in line for name in names):
                defined.update(*_DEFINITION.findall(line[1:500].rstrip()))
        return defined.intersection(names)

    def once_had(self, path: str) -> bool:
        """True when git has had a file or folder whose path ends so."""
        return f"/{path}\0" in self._past_paths or f"/{path}/" in self._past_paths

    def is_ignored(self, path: str) -> bool:
        return self._index.checkout.git_dir is not None and any(
            git(self._root, "check-ignore", "--quiet", "--no-index", "--", f"./{path}{end}") is not None
            for end in ("", "/")
        )

    @cached_property
    def _past_paths(self) -> str:
        if self._index.checkout.git_dir is None:
            return ""
        options = ("-z", "--name-only", "--no-renames", "--diff-filter=D", "--format=")
        deleted = git_fields(self._root, "log", *options, f"-{limits.COMMITS}", "HEAD", "--")
        deleted += git_fields(self._root, "diff-index", *options[:-1], "HEAD", "--")
        return "".join(f"/{path.strip()}\0" for path in deleted)


def _is_prose(path: str) -> bool:
    return "docs" in modes_of(path) or path.endswith(("rules", "CHANGELOG", "CHANGES"))
