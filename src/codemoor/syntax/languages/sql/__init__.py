"""SQL, of whose many dialects the grammar knows only a part."""

import re

from tree_sitter import Node

from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import source_of
from codemoor.syntax.parsing import blanked
from codemoor.syntax.quirks import Pieces, Quirks

# Every dialect has statements that the grammar lacks, and an error can swallow the definition after it.
_BODY_OR_OTHER_STATEMENT = re.compile(
    rb"(?P<body>(\$\w*\$).*?(?:\2|\Z)|/\*.*?(?:\*/|\Z)|--[^\n]*)|^\\[a-z][^\n]*"
    rb"|^(?:alter|comment on|copy|drop|grant|insert|lock|pragma|revoke|unlock|use|create (?:access|aggregate|cast"
    rb"|database|domain|extension|operator|policy|role|rule|schema|text|user))\s.*?(?:;[ \t]*$|(?=^create\s)|\Z)",
    re.MULTILINE | re.DOTALL | re.IGNORECASE,
)


class SqlQuirks(Quirks):
    def readable(self, source: bytes) -> tuple[bytes, Language]:
        return _BODY_OR_OTHER_STATEMENT.sub(lambda found: found["body"] or blanked(found[0]), source), self.language

    def pieces(self, node: Node, parent: Node, source: bytes) -> Pieces | None:
        return [*source_of(node, source).lower().split()] if node.type.startswith("keyword_") else None


QUIRKS = SqlQuirks
