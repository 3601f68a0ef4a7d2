"""Prints every call under a folder, with what jedi says that it calls.

Usage: python call_graph_oracle.py JEDI_FOLDER SOURCE_FOLDER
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


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    import jedi

    root = Path(sys.argv[2]).resolve()
    jedi.settings.cache_directory = str(Path(sys.argv[1]) / "cache")
    project, calls = jedi.Project(root, added_sys_path=[str(root)]), []
    for file in sorted(root.rglob("*.py")):
        source = file.read_text(encoding="utf-8")
        script, lines = jedi.Script(source, path=file, project=project), source.split("\n")
        for callee in callees(ast.parse(source)):
            line = callee.end_lineno
            column = len(lines[line - 1].encode()[: callee.end_col_offset].decode()) - 1
            found = script.goto(line, column, follow_imports=True)
            # A variable may be another name for a function or a class. Of parameters, only `cls` defines one.
            if any(one.type == "statement" or one.name == "cls" for one in found):
                found += script.infer(line, column)
            definitions = [
                [one.module_path.relative_to(root).as_posix(), one.line, one.name]
                for one in found
                if one.module_path
                and one.module_path.is_relative_to(root)
                and (one.type in ("function", "class") or (one.type == "statement" and one.column == 0))
            ]
            calls.append([file.relative_to(root).as_posix(), line, definitions])
    print(json.dumps(calls))


if __name__ == "__main__":
    main()
