"""What one Python file imports."""

import re
from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.dependencies.common import Import, ancestry, words
from codemoor.drift.trees import children, descendants, field, line_of, string_of, text_of, tree_of

_PROBES = re.compile(r"importorskip|find_spec|find_loader|import_optional|optional_import|is_\w{1,30}_available")
_CATCHES = re.compile(r"\b(?:ImportError|ModuleNotFoundError|Exception|BaseException)\b")
_STATEMENTS = words("import_statement import_from_statement")
_SCRIPT_BLOCK = re.compile(r"^# /// script\r?\n((?:#(?: .*|\r)?\n)+?)# ///\s*$", re.MULTILINE)


class PythonFacts(NamedTuple):
    imports: tuple[Import, ...] = ()
    optional: frozenset[str] = frozenset()
    """The top-level names that the file finds it may have to do without."""
    script_block: str | None = None
    """The TOML of PEP 723."""


def read_python_imports(path: str, text: str) -> PythonFacts:
    if "import" not in text or not (root := tree_of(path, text)):
        return PythonFacts()
    imports: list[Import] = []
    optional: set[str] = set()
    guards_calls = "ImportError" in text and _guards_calls(root)
    for node in descendants(root, _STATEMENTS | {"call"} if _PROBES.search(text) else _STATEMENTS):
        if node.type == "call":
            if _PROBES.search(text_of(field(node, "function"))):
                probed = map(string_of, children(field(node, "arguments"))[:1])
                optional.update(name.partition(".")[0] for name in probed if name)
            continue
        names = [text_of(field(name, "name") or name) for name in node.children_by_field_name("name")]
        if module := text_of(field(node, "module_name")):
            names = [] if module.startswith(".") else [".".join([module, *names[:1]])]
        is_tried = _is_tried(node)
        is_in_function = any(ancestor.type == "function_definition" for ancestor, _ in ancestry(node))
        is_guarded = is_tried or (is_in_function and guards_calls) or _is_conditional(node)
        imports += [Import(name, line_of(node), is_guarded, is_in_function=is_in_function) for name in names]
        optional.update(name.partition(".")[0] for name in names if is_tried)
    block = _SCRIPT_BLOCK.search(text)
    script_block = "\n".join(line[2:] for line in block[1].splitlines()) if block else None
    return PythonFacts(tuple(imports), frozenset(optional), script_block)


def _is_tried(node: Node) -> bool:
    for ancestor, child in ancestry(node):
        if ancestor.type == "try_statement" and child.type != "finally_clause":
            if any(not caught or _CATCHES.search(caught) for caught in _caught(ancestor)):
                return True
        elif ancestor.type == "with_statement" and _CATCHES.search(text_of(children(ancestor)[0])):
            return True
    return False


def _caught(statement: Node) -> list[str]:
    """What each `except` names."""
    clauses = (clause for clause in children(statement) if clause.type == "except_clause")
    return [" ".join(map(text_of, children(clause)[:-1])) for clause in clauses]


def _is_conditional(node: Node) -> bool:
    """Any test may be the one that picks a backend, a platform or a version."""
    return any(
        "__name__" not in text_of(field(ancestor, "condition"))
        for ancestor, _ in ancestry(node)
        if ancestor.type in ("if_statement", "elif_clause", "match_statement")
    )


def _guards_calls(root: Node) -> bool:
    """A `try` that expects an ImportError and holds no import is there for the functions that it calls."""
    return any(
        "ImportError" in "".join(_caught(statement)) and "import" not in text_of(field(statement, "body"))
        for statement in descendants(root, ("try_statement",))
    )
