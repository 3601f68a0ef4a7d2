"""Prints every call under a folder, or every use of a name, with what jedi says that it stands for.

Usage: python call_graph_oracle.py JEDI_FOLDER SOURCE_FOLDER [--uses]
"""

import ast
import json
import sys
from collections.abc import Iterator
from pathlib import Path


def callees(tree: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    for node in ast.walk(tree):
        called = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
        yield from (one for one in called if isinstance(one, ast.Name | ast.Attribute))


def uses(tree: ast.AST, names: set[str]) -> Iterator[ast.Name | ast.Attribute]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in names:
            yield node
        if isinstance(node, ast.Name) and node.id in names and isinstance(node.ctx, ast.Load):
            yield node


def defined_names(tree: ast.AST) -> Iterator[str]:
    """Jedi is slow, so it is asked only about names that may be a symbol's."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias) and node.asname:
            yield node.asname
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield from [node.id] if node.col_offset == 0 or node.id.isupper() else []


def quoted_types(node: ast.AST) -> Iterator[ast.Constant]:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node
    elif not (isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("Literal")):
        for child in ast.iter_child_nodes(node):
            yield from quoted_types(child)


def unquoted(source: str) -> str:
    """Jedi does not look into an annotation in quotes, so its quotes become brackets."""
    lines = [bytearray(line.encode()) for line in source.split("\n")]
    for node in ast.walk(ast.parse(source)):
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith(("Optional", "Union")):
            annotation = node
        for one in quoted_types(annotation) if annotation else ():
            if one.end_col_offset - one.col_offset == len(one.value) + 2:
                line = lines[one.lineno - 1]
                line[one.col_offset], line[one.end_col_offset - 1] = b"()"
    return b"\n".join(lines).decode()


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    import jedi

    root, wants_uses = Path(sys.argv[2]).resolve(), "--uses" in sys.argv
    jedi.settings.cache_directory = str(Path(sys.argv[1]) / "cache")
    project, answers = jedi.Project(root, added_sys_path=[str(root)]), []
    sources = {file: file.read_text(encoding="utf-8") for file in sorted(root.rglob("*.py"))}
    names = {name for source in sources.values() for name in defined_names(ast.parse(source))}
    # To jedi, the member of an enum is an instance.
    kinds = ("function", "class", "property", "instance") if wants_uses else ("function", "class")
    for file, written in sources.items():
        source = unquoted(written) if wants_uses else written
        tree = ast.parse(source)
        # An annotation may name what is defined further down, which jedi finds only from the end of the file.
        late = sorted({node.id for node in uses(tree, names) if isinstance(node, ast.Name)})
        lines = [*source.split("\n"), *late]
        script = jedi.Script("\n".join(lines), path=file, project=project)
        for node in uses(tree, names) if wants_uses else callees(tree):
            line = node.end_lineno
            column = len(lines[line - 1].encode()[: node.end_col_offset].decode()) - 1
            found = script.goto(line, column, follow_imports=True)
            if wants_uses and not found and isinstance(node, ast.Name):
                found = script.goto(len(lines) - late[::-1].index(node.id), 0, follow_imports=True)
            # A variable may be another name for a function or a class. Of parameters, only `cls` defines one.
            if not wants_uses and any(one.type == "statement" or one.name == "cls" for one in found):
                found += script.infer(line, column)
            definitions = [
                [one.module_path.relative_to(root).as_posix(), one.line, one.name]
                for one in found
                if one.module_path
                and one.module_path.is_relative_to(root)
                and (one.type in kinds or (one.type == "statement" and (one.column == 0 or one.name.isupper())))
            ]
            answers.append([file.relative_to(root).as_posix(), line, definitions])
    print(json.dumps(answers))


if __name__ == "__main__":
    main()
