"""What a setup.py lists, as far as it is written out."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.drift.dependencies.common import words
from codemoor.drift.dependencies.requirements import REQUIREMENTS_FILE, Requirements, normalized
from codemoor.drift.survey import Survey
from codemoor.drift.trees import arguments_of, field, string_of, text_of, tree_of
from codemoor.syntax.nodes import descendants

SETUP_OPTIONS = words("install_requires extras_require tests_require setup_requires")
_BUILDERS = re.compile(r"setuptools|distutils|skbuild")


def read_setup_script(survey: Survey, manifest: Requirements) -> bool:
    text = survey.text(manifest.path)
    if not _BUILDERS.search(text) or not (root := tree_of(manifest.path, text)):
        return False
    calls = (call for call in descendants(root, ("call",)) if text_of(field(call, "function")).endswith("setup"))
    arguments = [argument for call in calls for argument in arguments_of(call)]
    values = {text_of(field(one, "name")): field(one, "value") for one in arguments if one.type == "keyword_argument"}
    manifest.name = normalized(string_of(values.get("name")) or "")
    lines = list(_strings(root, [value for name, value in values.items() if name in SETUP_OPTIONS and value]))
    manifest.add_lines(survey, filter(None, lines))
    if None in lines or any(argument.type == "dictionary_splat" for argument in arguments):
        manifest.is_computed |= not _names_requirements_files(survey, manifest.path, root)
    return bool(arguments) and "pbr" not in values


def _strings(root: Node, waiting: list[Node]) -> Iterator[str | None]:
    """The lines of the strings that the values are made of, through variables. None for a part that is computed."""
    sources: dict[str, list[Node]] = {}
    for change in descendants(root, ("assignment", "augmented_assignment", "call")):
        if source := field(change, "right") or field(change, "arguments"):
            target = text_of(field(change, "left") or field(change, "function"))
            sources.setdefault(re.split(r"[.\[]", target, maxsplit=1)[0], []).append(source)
    seen = set()
    while waiting:
        for node in descendants(waiting.pop(), ("string", "identifier", "call")):
            if node.type == "call":
                yield None
            elif node.type == "string":
                if field(node.parent, "key") != node:
                    yield from text_of(node).lstrip("rubf").strip("'\"").splitlines()
            elif (name := text_of(node)) not in seen:
                seen.add(name)
                waiting += sources.get(name, ())
                if name not in sources:
                    yield None


def _names_requirements_files(survey: Survey, path: str, root: Node) -> bool:
    """Those are read in their own right."""
    written = filter(None, map(string_of, descendants(root, ("string",))))
    if not any(REQUIREMENTS_FILE.search(one) or one.strip("/") == "requirements" for one in written):
        return False
    start = posixpath.join(posixpath.dirname(path), "req")
    return any(other.startswith(start) and REQUIREMENTS_FILE.search(other) for other in survey.paths)
