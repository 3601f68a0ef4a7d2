"""C#, which has C's `#if`."""

import re

from tree_sitter import Node

from codemoor.syntax.definitions import parameter_type
from codemoor.syntax.languages import Language
from codemoor.syntax.languages.c import without_conditionals
from codemoor.syntax.nodes import parts
from codemoor.syntax.quirks import Quirks

_BODY_OR_NONE = re.compile(rb"(\}\s*#else\s*);(?=\s*#endif)")
"""A method that has a body in one branch only."""


class CSharpQuirks(Quirks):
    def readable(self, source: bytes) -> tuple[bytes, Language]:
        return without_conditionals(_BODY_OR_NONE.sub(rb"\1 ", source)), self.language

    def listed_types(self, parameter_list: Node, source: bytes) -> list[str]:
        # The type and the name of `params` are not in a node of their own.
        return [parameter_type(node, source) for node in parts(parameter_list) if node.type != "identifier"]


QUIRKS = CSharpQuirks
