"""Turns what a user wrote into an ast-grep rule for one language, or finds that it is not code in that language.

ast-grep itself accepts a malformed pattern and matches nothing, which would read as "there is no such code".
"""

import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode, SgRoot

Rule = dict[str, Any]

METAVARIABLE = re.compile(r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$[A-Z_][A-Z0-9_]*(?![a-z])")
_NODE_KIND = re.compile(r"[a-z][a-z_]*")
_ONLY_METAVARIABLES = re.compile(r"(?:[\s,;]*_META\w*)+[\s,;]*")

_SCRIPT = ("%s", "class _ { %s }", "_ = { %s }")
# Many fragments are code only in some surroundings. These are tried in order. Go and C would read a bare call as a
# conversion or a declaration, so their function body comes first.
SURROUNDINGS: dict[str, tuple[str, ...]] = {
    "bash": ("%s",),
    "c": ("void _() { %s; }", "%s", "%s;"),
    "cpp": ("void _() { %s; }", "%s", "%s;", "class _ { %s };"),
    "csharp": ("class _ { void _() { %s; } }", "class _ { %s }", "%s"),
    "css": ("%s", "_ { %s }"),
    "elixir": ("%s",),
    "go": ("func _() {\n%s\n}", "%s\n"),
    "haskell": ("%s",),
    "html": ("%s",),
    "java": ("%s", "%s;", "class _ { %s }", "%s class _ {}"),
    "javascript": _SCRIPT,
    "json": ("%s", "{ %s }"),
    "kotlin": ("%s\n",),
    "lua": ("%s", "_ = %s"),
    "php": ("<?php %s;", "<?php class _ { %s }"),
    "python": ("%s", "%s\ndef _(): pass", "try: pass\n%s", "_(%s)"),
    "ruby": ("%s",),
    "rust": ("%s", "fn _() { %s }", "match _ { %s }"),
    "scala": ("%s",),
    "swift": ("%s",),
    "tsx": _SCRIPT,
    "typescript": _SCRIPT,
    "yaml": ("%s",),
}


def rule_for(written: str, language: str) -> Rule | None:
    if _NODE_KIND.fullmatch(written) and is_valid({"rule": {"kind": written}}, language):
        return {"kind": written}
    # A metavariable stands where a name could.
    code = METAVARIABLE.sub(lambda match: "_META" + match[0].lstrip("$"), written)
    for surrounding in SURROUNDINGS[language]:
        root = SgRoot(surrounding.replace("%s", code), language).root()
        start = surrounding.index("%s")
        if not any(_faults(root)) and (node := _spanning(root, start, start + len(code))):
            whole = {"context": surrounding.replace("%s", written), "selector": node.kind()}
            rule: Rule = {"pattern": written if surrounding == "%s" or METAVARIABLE.fullmatch(written) else whole}
            # A rule that misses its own sample would miss everything.
            if is_valid({"rule": rule}, language) and root.find(pattern=rule["pattern"]):
                return rule
    return None


def is_valid(config: Any, language: str) -> bool:
    try:
        SgRoot("", language).root().find(config)
    except RuntimeError:
        return False
    return True


def _faults(root: SgNode) -> Iterator[bool]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.kind() == "ERROR":
            yield not _ONLY_METAVARIABLES.fullmatch(node.text())
        elif not node.text():
            # The parser invented it. A pattern may leave out its last semicolon, or a body.
            yield node.kind() not in (";", "block") and node != root
        else:
            waiting += node.children()


def _spanning(root: SgNode, start: int, end: int) -> SgNode | None:
    """The innermost named node that is the pattern, or the pattern with the semicolon after it."""
    node, found = root, None
    while inner := next((child for child in node.children() if _covers(child, start, end)), None):
        node = inner
        if node.is_named() and node.range().start.index == start and node.range().end.index <= end + 1:
            found = node
    return found


def _covers(node: SgNode, start: int, end: int) -> bool:
    return node.range().start.index <= start and end <= node.range().end.index
