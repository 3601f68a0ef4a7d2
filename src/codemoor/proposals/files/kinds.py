"""Chooses a passage's memory_type."""

import re

from codemoor.memory.records import DEFAULT_TYPE, MEMORY_TYPES
from codemoor.proposals.files.passages import Passage

_DECLARED = {"user": "user_preference", "feedback": "learning", "reference": "documentation"}
_CUES = {
    "security": r"security|secrets?|credentials?|vulnerab\w+|sanitis\w+|sanitiz\w+",
    "decision": r"decisions?|decided|we chose",
    "learning": r"gotchas?|pitfalls?|lessons?|caveats?|troubleshooting|known issues|beware|mistakes?",
    "testing": r"tests?|testing|pytest|jest|vitest|coverage",
    "performance": r"performance|latency|benchmarks?",
    "workflow": r"commands?|workflows?|commits?|pull requests?|prs?|git|releas\w+|deploy\w*|build|install\w*|setup",
    "configuration": r"config\w*|settings|environment|env",
    "architecture": r"architecture|structure|layout|overview|components?|modules?|layers?|stack",
    "code": r"style|conventions?|naming|formatting|lint\w*",
    "requirement": r"must|never|always|do not|don't|rules?",
}


def memory_type_of(passage: Passage, declared: str) -> str:
    """What the front matter says, else the nearest heading, else the text."""
    if (declared := _DECLARED.get(declared.lower(), declared.lower())) in MEMORY_TYPES:
        return declared
    # The page's own title says little about one passage.
    for text in (*reversed(passage.headings[1:] or passage.headings), passage.text):
        for memory_type, cue in _CUES.items():
            if re.search(rf"(?<![\w/.-])(?:{cue})(?![\w/-]|\.\w)", text, re.IGNORECASE):
                return memory_type
    return DEFAULT_TYPE
