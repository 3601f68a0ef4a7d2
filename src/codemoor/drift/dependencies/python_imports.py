"""What one Python file imports."""

import re
from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.dependencies.common import Import, words
from codemoor.drift.dependencies.namespaces import is_namespace
from codemoor.drift.python_trees import IMPORTS, caught, read_import
from codemoor.drift.trees import ancestry, arguments_of, children, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import ancestors, descendants, line_of

_PROBES = re.compile(r"importorskip|find_spec|find_loader|import_optional|optional_import|is_\w{1,30}_available")
_CATCHES = re.compile(r"\b(?:ImportError|ModuleNotFoundError|Exception|BaseException)\b")
_EXPECTED_MISSING = words("unresolved-import import-not-found reportMissingImports import-error")
# Most of a file lies in these, and none holds another statement.
_SIMPLE_STATEMENTS = words("expression_statement return_statement assert_statement raise_statement")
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
    optional = _probed(root) if _PROBES.search(text) else set()
    guards_calls = "ImportError" in text and _guards_calls(root)
    excused = _excused_lines(text, root)
    for node in descendants(root, IMPORTS, closed=_SIMPLE_STATEMENTS):
        names = _modules(node)
        is_tried = _is_tried(node)
        is_in_function = any(ancestor.type == "function_definition" for ancestor in ancestors(node))
        is_lazy_option = is_in_function and (guards_calls or line_of(node) in excused)
        is_guarded = is_tried or is_lazy_option or _is_conditional(node)
        imports += [Import(name, line_of(node), is_guarded, is_in_function=is_in_function) for name in names]
        optional.update(name.partition(".")[0] for name in names if is_tried)
    block = _SCRIPT_BLOCK.search(text)
    script_block = "\n".join(line[2:] for line in block[1].splitlines()) if block else None
    return PythonFacts(tuple(imports), frozenset(optional), script_block)


def _modules(statement: Node) -> list[str]:
    """`from a import b` counts as `a.b`, since `a` may be a namespace that several distributions share."""
    source, names, _ = read_import(statement)
    written = [name for name, _ in names]
    if not source:
        return written
    if is_namespace(source) and written:
        return [f"{source}.{name}" for name in written]
    return [] if source.startswith(".") else [".".join([source, *written[:1]])]


def _probed(root: Node) -> set[str]:
    calls = (call for call in descendants(root, ("call",)) if _PROBES.search(text_of(field(call, "function"))))
    names = (string_of(argument) for call in calls for argument in arguments_of(call)[:1])
    return {name.partition(".")[0] for name in names if name}


def _excused_lines(text: str, root: Node) -> set[int]:
    """Those whose comment tells a checker that the module need not be installed."""
    if not any(mark in text for mark in _EXPECTED_MISSING):
        return set()
    comments = descendants(root, ("comment",))
    return {line_of(comment) for comment in comments if any(mark in text_of(comment) for mark in _EXPECTED_MISSING)}


def _is_tried(node: Node) -> bool:
    for ancestor, child in ancestry(node):
        if ancestor.type == "try_statement" and child.type != "finally_clause":
            if any(not kinds or _CATCHES.search(kinds) for kinds in caught(ancestor)):
                return True
        elif ancestor.type == "with_statement" and _CATCHES.search(text_of(children(ancestor)[0])):
            return True
    return False


def _is_conditional(node: Node) -> bool:
    """Any test may be the one that picks a backend, a platform or a version."""
    return any(
        "__name__" not in text_of(field(ancestor, "condition"))
        for ancestor in ancestors(node)
        if ancestor.type in ("if_statement", "elif_clause", "match_statement")
    )


def _guards_calls(root: Node) -> bool:
    """A `try` that expects an ImportError and holds no import is there for the functions that it calls."""
    return any(
        "ImportError" in "".join(caught(statement)) and "import" not in text_of(field(statement, "body"))
        for statement in descendants(root, ("try_statement",), closed=_SIMPLE_STATEMENTS)
    )
