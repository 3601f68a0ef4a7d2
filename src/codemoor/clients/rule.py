"""The rule that tells an agent to use the memory, as a marked block in its instructions file."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from codemoor.clients.documents import Keys, Unusable
from codemoor.clients.entries import RULE, Entry

RULE_TEXT = (
    "Before you plan or build, search Codemoor's memory with `remember`, in several phrasings. Afterwards, save "
    "decisions and mistakes, with their reasons, with `memorize`."
)
_START, _END = "<!-- codemoor:start -->", "<!-- codemoor:end -->"
_BLOCK = re.compile(rf"(?P<gap>(?<=\n)\r?\n)?{_START}(?:(?!{_START}).)*?{_END}(?:\r?\n)?", re.DOTALL)


@dataclass
class Rule(Entry):
    header: str = ""
    """What a new file must start with."""
    purpose = RULE

    def added(self, text: str, file: Path) -> str:
        block = f"{_START}\n{RULE_TEXT}\n{_END}\n"
        if found := _BLOCK.search(text):
            return text[: found.start()] + (found["gap"] or "") + block + text[found.end() :]
        if _START in text:
            raise Unusable(f"it has {_START} without {_END}")
        text = text or self.header
        return text + ("" if not text else "\n" if text.endswith("\n") else "\n\n") + block

    def removed(self, text: str, file: Path, theirs: Collection[Keys]) -> str:
        return _BLOCK.sub("", text)
