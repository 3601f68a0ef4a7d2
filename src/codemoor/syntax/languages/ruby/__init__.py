"""Ruby, whose grammar puts the text of a heredoc after the statement that it belongs to, or after its block."""

from tree_sitter import Node

from codemoor.syntax.quirks import Quirks


class RubyQuirks(Quirks):
    def parts_after(self, last_part: Node) -> list[Node]:
        if last_part.type != "assignment":
            return []
        after = last_part.next_sibling or (last_part.parent.next_sibling if last_part.parent else None)
        return [after] if after and after.type == "heredoc_body" else []


QUIRKS = RubyQuirks
