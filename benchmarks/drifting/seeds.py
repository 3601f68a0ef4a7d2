"""Faults to plant in a real tree. They are found with `ast` and plain patterns, never with Codemoor's own readers."""

import ast
import json
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts")
_UNLISTED_NPM = ("left-pad", "is-odd", "@hapi/boom", "p-retry", "ky", "rambda", "@sindresorhus/slugify")
_UNLISTED_PYPI = ("pendulum", "sympy", "networkx", "boltons", "funcy", "tabulate", "cattrs", "shapely")
_COMMENT = re.compile(r"/\*.*?\*/|(?<![:\"'\w])//[^\n]*|`[^`]*`", re.DOTALL)
_IMPORT = re.compile(r"^(?:import [^\n;]*?|\} )from [\"']((?:@[\w.-]+/)?[\w.-]+)[^\"']*[\"']", re.MULTILINE)
_SCRIPT_VARIABLE = re.compile(
    r"(?<!delete )(?:process\.env|import\.meta\.env)(?:\??\.|\[[\"'])([A-Z][A-Z0-9_]+)\b(?!['\"]?\]? *=[^=])"
)
_OTHER_VARIABLE = re.compile(r"(?:os\.(?:Getenv|LookupEnv)|env::var(?:_os)?)\(\"([A-Z][A-Z0-9_]+)\"")
_DRIZZLE = re.compile(r"\.(?:insert|update)\([\w.]+\)\s*\.(?:values|set)\(\[?\s*(?=\{)")
_PRISMA = re.compile(r"\b(?:prisma|db|tx)\.\w+\.(?:create|update|updateMany|upsert)\(\{[^;]*?\b(?:data|create): (?=\{)")
_FIRST_KEY = re.compile(r"\{\s*(\w+):")
_MANIFEST = re.compile(r"^(?:package\.json|pyproject\.toml|setup\.(?:py|cfg)|requirements.*\.txt)$")
# Copies and samples answer to other manifests, and a migration to the models of its time.
_NOT_ITS_CODE = re.compile(r"(?:^|/)(?:vendor|vendored|resources|fixtures|migrations)/")
_DJANGO_WRITES = ("create", "acreate", "update", "get_or_create", "update_or_create")


class _Models(NamedTuple):
    classes: set[str]
    tables: set[str]


class Seed(NamedTuple):
    kind: str
    axis: str
    name: str
    """That the alert must give."""
    path: str
    line: int
    files: dict[str, str]
    """The new text of each file."""


def seeds_in(root: Path) -> list[Seed]:
    texts = {
        file.relative_to(root).as_posix(): file.read_text(errors="replace")
        for file in sorted(root.rglob("*"))
        if file.suffix in (*_SCRIPTS, ".py", ".go", ".rs", ".json") and file.is_file() and ".git" not in file.parts
    }
    python = "\n".join(text for path, text in texts.items() if path.endswith(".py"))
    classes = Counter(re.findall(r"^class (\w+)", python, re.MULTILINE))
    tables = set(re.findall(r"^class (\w+)\(.*\):\n(?:\n*[ \t].*\n)*? +__tablename__", python, re.MULTILINE))
    models = _Models(set(classes), {name for name in tables if classes[name] == 1})
    manifests = " ".join(file.read_text(errors="replace") for file in root.rglob("*") if _MANIFEST.search(file.name))
    found: list[Seed] = []
    for path, text in texts.items():
        if _NOT_ITS_CODE.search(path):
            continue
        if path.endswith(".py"):
            found += _python_seeds(path, text, models)
        elif not path.endswith(".json"):
            found += _pattern_seeds(path, text, texts)
    return [seed for seed in found if not (seed.kind.endswith("import added") and seed.name in manifests)]


def _replaced(kind: str, axis: str, path: str, text: str, start: int, end: int, name: str) -> Seed:
    return Seed(kind, axis, name, path, text.count("\n", 0, start) + 1, {path: text[:start] + name + text[end:]})


def _pattern_seeds(path: str, text: str, texts: dict[str, str]) -> Iterator[Seed]:
    code = _COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)
    is_script = path.endswith(_SCRIPTS)
    for match in (_SCRIPT_VARIABLE if is_script else _OTHER_VARIABLE).finditer(code):
        yield _replaced("variable renamed", "env", path, text, *match.span(1), f"SEEDED_{match[1]}")
    if not is_script:
        return
    has_manifest = any((folder / "package.json").as_posix() in texts for folder in Path(path).parents)
    for match in _IMPORT.finditer(code) if has_manifest else ():
        if match[1][0] != "." and code[match.end(1)] != ":":
            name = _UNLISTED_NPM[match.start() % len(_UNLISTED_NPM)]
            yield _replaced("npm import added", "dependencies", path, text, *match.span(1), name)
            if manifests := _without_package(match[1], path, texts):
                line = text.count("\n", 0, match.start(1)) + 1
                yield Seed("npm entry removed", "dependencies", match[1], path, line, manifests)
    for kind, pattern in (("Drizzle key renamed", _DRIZZLE), ("Prisma key renamed", _PRISMA)):
        for match in pattern.finditer(code):
            if (key := _FIRST_KEY.match(code, match.end())) and not re.search(
                r"\.\.\.|\]:", _braces(code, match.end())
            ):
                yield _replaced(kind, "schema", path, text, *key.span(1), f"{key[1]}Seeded")


def _braces(code: str, start: int) -> str:
    depth = 0
    for end in range(start, len(code)):
        if not (depth := depth + (code[end] == "{") - (code[end] == "}")):
            return code[start:end]
    return code[start:]


def _without_package(name: str, importer: str, texts: dict[str, str]) -> dict[str, str]:
    changed = {}
    for folder in Path(importer).parents:
        if (path := (folder / "package.json").as_posix()) in texts and f'"{name}"' in texts[path]:
            manifest = json.loads(texts[path])
            tables = [table for key, table in manifest.items() if key.lower().endswith("dependencies")]
            if [table.pop(key) for table in tables for key in (name, f"@types/{name}") if key in table]:
                changed[path] = json.dumps(manifest)
    return changed


def _python_seeds(path: str, text: str, models: _Models) -> Iterator[Seed]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except SyntaxError:
        return
    lines = text.split("\n")
    imports = (node for node in ast.walk(module) if isinstance(node, ast.ImportFrom) and not node.level)
    foreign = {one.name for node in imports if node.module.startswith(("django.", "fastapi")) for one in node.names}

    def at(kind: str, axis: str, node: ast.AST, old: str, new: str) -> Seed:
        before = lines[node.lineno - 1].encode()[: node.col_offset].decode()
        start = text.index(old, sum(len(line) + 1 for line in lines[: node.lineno - 1]) + len(before))
        return _replaced(kind, axis, path, text, start, start + len(old), new)

    for node in module.body:
        if isinstance(node, ast.Import) and (old := node.names[0].name) in sys.stdlib_module_names:
            name = _UNLISTED_PYPI[(len(text) + node.lineno) % len(_UNLISTED_PYPI)]
            yield at("Python import added", "dependencies", node.names[0], old, name)
    for node in ast.walk(module):
        if (
            isinstance(node, ast.Subscript)
            and isinstance(node.ctx, ast.Load)
            and ast.unparse(node.value) == "os.environ"
        ):
            variable = node.slice
        elif isinstance(node, ast.Call) and node.args and ast.unparse(node.func) in ("os.getenv", "os.environ.get"):
            variable = node.args[0]
        else:
            variable = None
        if isinstance(variable, ast.Constant) and re.fullmatch(r"\w+", str(variable.value)):
            yield at("variable renamed", "env", variable, variable.value, f"SEEDED_{variable.value}")
        if isinstance(node, ast.Call) and node.keywords and all(one.arg for one in node.keywords):
            key = node.keywords[0]
            if (
                (kind := _write_kind(ast.unparse(node.func), models, foreign))
                and "__" not in key.arg
                and key.arg != "defaults"
            ):
                yield at(kind, "schema", key, key.arg, f"{key.arg}_seeded")


def _write_kind(callee: str, models: _Models, foreign: set[str]) -> str | None:
    """Of a write to a model that the tree itself defines."""
    manager = re.match(r"(?:\w+\.)?(\w+)\.objects\.", callee)
    if manager and manager[1] in models.classes - foreign and callee.rpartition(".")[2] in _DJANGO_WRITES:
        return "Django keyword renamed"
    statement = re.fullmatch(r"(?:\w+\.)?(?:insert|update)\((?:\w+\.)?(\w+)\)(?:\.where\(.*\))?\.values", callee)
    model = statement[1] if statement else callee.removeprefix("models.")
    return "SQLAlchemy keyword renamed" if model in models.tables - foreign else None
