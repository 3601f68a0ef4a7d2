"""The parts of Python's syntax that several checks read."""

from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.trees import children, field, text_of
from codemoor.syntax.nodes import of_type

COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
IMPORTS = ("import_statement", "import_from_statement")


class ImportStatement(NamedTuple):
    source: str
    """What follows `from`. Empty in a plain `import`."""
    names: list[tuple[str, str]]
    """Each with its alias, which may be empty."""
    is_star: bool


def read_import(statement: Node) -> ImportStatement:
    listed = statement.children_by_field_name("name")
    names = [(text_of(field(one, "name") or one), text_of(field(one, "alias"))) for one in listed]
    return ImportStatement(text_of(field(statement, "module_name")), names, bool(of_type(statement, "wildcard_import")))


def positional(arguments: Node | None) -> list[Node]:
    return [one for one in children(arguments) if one.type != "keyword_argument"]


def keywords(arguments: Node | None) -> dict[str, Node | None]:
    return {text_of(field(one, "name")): field(one, "value") for one in of_type(arguments, "keyword_argument")}


def caught(statement: Node) -> list[str]:
    """What each `except` of a `try` names."""
    return [" ".join(map(text_of, children(clause)[:-1])) for clause in of_type(statement, "except_clause")]
