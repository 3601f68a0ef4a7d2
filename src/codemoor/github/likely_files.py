"""Orders the files that a passage may be about."""

import re
from pathlib import PurePosixPath

from codemoor.github.distilling import Passage
from codemoor.github.threads import ChangedFile

_URL = re.compile(r"https?://\S+")
_PATH = re.compile(r"(?<![\w./-])(?:\./)?((?:\.?[\w-]+/)*[\w-]+(?:\.[A-Za-z]\w*)+)(?![\w(/])")
_SUPPORTING = re.compile(r"(?:^|[/_.])(?:tests?|spec|docs?)[/_.]|\.(?:md|rst|txt|lock|sum)$|-lock\.", re.IGNORECASE)


def likely_files(passage: Passage, changed: list[ChangedFile]) -> tuple[str, ...]:
    """A renamed file comes under both names, since the checkout may be from before the change."""
    names = _PATH.findall(_URL.sub("", passage.text))
    words = set(re.findall(r"\w{3,}", passage.text.lower()))

    def unlikeliness(file: ChangedFile) -> tuple[bool, ...]:
        is_alluded_to = PurePosixPath(file.path).stem.lower() in words
        return file.is_removed, bool(_SUPPORTING.search(file.path)), not is_alluded_to

    touched = [(file.path, file.earlier_path) for file in sorted(changed, key=unlikeliness)]
    own = passage.comment.path
    ordered = [pair for pair in touched if own and own in pair] or [(own, "")]
    for name in names:
        named = [pair for pair in touched if any(f"/{path}".endswith(f"/{name}") for path in pair)]
        ordered += named or [(name, "")]
    return tuple(dict.fromkeys(path for pair in ordered + touched for path in pair if path))
