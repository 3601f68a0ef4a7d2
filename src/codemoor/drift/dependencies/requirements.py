"""Python's requirements, as lines and as files."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from codemoor.codemap.graph.modules.layout import join
from codemoor.drift.dependencies.common import Manifest
from codemoor.drift.survey import Survey

REQUIREMENTS_FILE = re.compile(
    r"(?:^|/)(?:(?:[^/]*[-_.])?(?:requirements?|reqs)(?:[-_.][^/]*)?|(?:[^/]*[-_])?(?:requirements|reqs)[^/]*/(?:[^/]+/)?[^/]+)"
    r"\.(?:txt|in|pip)$",
    re.IGNORECASE,
)
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:$|[<>=!~;@(,]|--)")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_EGG = re.compile(r"[#&]egg=([\w.-]+(?:\[[^\]]*\])?)")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_ARCHIVES = (".whl", ".zip", ".tar.gz")


@dataclass
class Requirements(Manifest):
    extras: set[tuple[str, str]] = field(default_factory=set)
    """Each with its distribution."""
    is_computed: bool = False
    """It lists more than can be read."""

    def add(self, written: str) -> bool:
        """False for a line that is no requirement."""
        written = _EDITABLE.sub("", _COMMENT.sub("", written).strip())
        if egg := _EGG.search(written):
            written = egg[1]
        if (found := _REQUIREMENT.match(written)) and not (found[1].endswith(_ARCHIVES) or found[0] == "git@"):
            self.packages.add(name := normalized(found[1]))
            self.extras.update((name, normalized(extra)) for extra in (found[2] or "").split(",") if extra)
        elif written.endswith(".whl"):
            self.packages.add(normalized(posixpath.basename(written).partition("-")[0]))
        elif "://" in written and not written.startswith(("-", "file:")):
            repository = written.partition("://")[2].split("/")[:3][-1]
            self.packages.add(normalized(re.split(r"[@#?]|\.git|-\d", repository)[0]))
        elif written.startswith("$"):
            self.is_computed = True
        else:
            return not written or written.startswith(("-", ".", "file:")) or "/" in written.split()[0]
        return True

    def add_lines(self, survey: Survey, lines: Iterable[str]) -> list[str]:
        """Follows `-r`, and returns the lines that are no requirement."""
        waiting, seen, wrong = [(self.path, line) for line in lines], {self.path}, []
        while waiting:
            path, line = waiting.pop()
            if not (include := _INCLUDE.match(line.strip())):
                if not self.add(line):
                    wrong.append(line.strip())
            elif (target := join(posixpath.dirname(path), include[1].strip("'\"").replace("\\", "/"))) not in seen:
                seen.add(target)
                self.is_computed |= target not in survey.paths
                waiting += [(target, inner) for inner in lines_of(survey.text(target))]
        return wrong


def lines_of(text: str) -> list[str]:
    return "\n".join(_COMMENT.sub("", line) for line in text.splitlines()).replace("\\\n", " ").splitlines()


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()
