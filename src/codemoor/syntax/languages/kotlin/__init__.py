"""Kotlin, whose grammar gives a parameter's type no field."""

from tree_sitter import Node

from codemoor.syntax.nodes import parts, source_of
from codemoor.syntax.quirks import Quirks


class KotlinQuirks(Quirks):
    def listed_types(self, parameter_list: Node, source: bytes) -> list[str]:
        return [source_of(node, source).partition(":")[2] for node in parts(parameter_list) if node.type == "parameter"]


QUIRKS = KotlinQuirks
