"""Imports in Python that no enclosing manifest lists."""

import posixpath
import re
from functools import cache, cached_property
from typing import NamedTuple

from tree_sitter import Node

from codemoor.drift.dependencies import common
from codemoor.drift.dependencies.common import PackageImport, words
from codemoor.drift.dependencies.distributions import (
    FROM_THE_HOST,
    RUN_BY,
    STANDARD,
    Distributions,
    is_known,
    is_namespace,
    member_of,
    plain,
    usual_distribution,
)
from codemoor.drift.dependencies.python_manifests import Requirements, find_manifests, script_manifest
from codemoor.drift.records import Declaration, Use
from codemoor.drift.survey import Report, Survey
from codemoor.drift.trees import ancestry, arguments_of, children, field, tree_of
from codemoor.syntax.languages.python.scopes import IMPORTS, caught, imported_names, source_of
from codemoor.syntax.modules import folders_above, join
from codemoor.syntax.nodes import ancestors, descendants, line_of
from codemoor.syntax.scopes import string_of, text_of

_PROBES = re.compile(r"importorskip|find_spec|find_loader|import_optional|optional_import|is_\w{1,30}_available")
_CATCHES = re.compile(r"\b(?:ImportError|ModuleNotFoundError|Exception|BaseException)\b")
_EXPECTED_MISSING = words("unresolved-import import-not-found reportMissingImports import-error")
# Most of a file lies in these, and none holds another statement.
_SIMPLE_STATEMENTS = words("expression_statement return_statement assert_statement raise_statement")
_SCRIPT_BLOCK = re.compile(r"^# /// script\r?\n((?:#(?: .*|\r)?\n)+?)# ///\s*$", re.MULTILINE)

_TEMPLATES = re.compile(r"(?:^|/)(?:\w+_)?templates?/")
_CHANGES_SEARCH = re.compile(r"sys\.(?:path|modules|meta_path)\b|syspath_prepend|addsitedir")
_MODULE_SUFFIXES = tuple(common.words(".py .pyi .pyx .so .pyd .c .cc .cpp .rs .i .in .example .sample"))

_BUILD_FILES = words("pyproject.toml setup.py setup.cfg pytest.ini tox.ini conftest.py Makefile justfile")
_PYTHON_NAME = re.compile(
    r"""(?:module-name\s*=\s*|Extension\(\s*(?:name\s*=\s*)?|sys\.modules(?:\[|\.setdefault\())["'](\w+)"""
    r"|(?: -o|--output[\w-]*|--\w+_out|--package-name|packageName)[ =](?:[\w.-]*/)*(\w+)"
)
_PACKAGE_FOLDERS = re.compile(r"package[-_]dir\s*=\s*\{([^}]*)")
_SEARCH_PATH = re.compile(r"(?i:pythonpath)\s*[:?]?=.*|sys\.path\.(?:insert|append).*")


class PythonImports(NamedTuple):
    imports: tuple[PackageImport, ...] = ()
    optional: frozenset[str] = frozenset()
    """The top-level names that the file finds it may have to do without."""
    script_block: str | None = None
    """The TOML of PEP 723."""


class _Listed(NamedTuple):
    """What the manifests above a file let it import."""

    manifests: list[Requirements]
    nearest: str
    folder: str
    distributions: Distributions


def check(survey: Survey, report: Report) -> None:
    project = _PythonProject(survey, report)
    without_manifest = set()
    for path in sorted(survey.selected & project.facts.keys()):
        listed = project.listed(path)
        for used in project.facts[path].imports:
            top = used.written.partition(".")[0]
            if top in STANDARD:
                report.declared()
            elif listed and any(manifest.problem for manifest in listed.manifests):
                report.skip(common.UNREADABLE)
            elif (listed and listed.distributions.give(used.written)) or project.owns(path, top):
                report.declared()
            elif not listed:
                report.skip(common.NO_MANIFEST)
                without_manifest.add(path)
            elif reason := project.doubt(path, used, listed):
                report.skip(reason)
            elif member := member_of(used.written):
                message = f"Package {member.distribution} is imported, and no manifest lists it"
                report.undeclared(member.distribution, Use(path, used.line), Declaration(listed.nearest), message)
            else:
                usual = usual_distribution(used.written)
                message = f"Package {top} is imported, and no manifest lists {usual or 'it'}"
                report.undeclared(top, Use(path, used.line), Declaration(listed.nearest), message)
    common.warn_of_no_manifest(report, "pyproject.toml or requirements file", without_manifest)


class _PythonProject:
    def __init__(self, survey: Survey, report: Report) -> None:
        self._survey = survey
        self._report = report
        self.facts = survey.facts(_read_imports, survey.written_in("python"))
        self._manifests, self._whole = find_manifests(survey) if self.facts else ({}, set())
        self._build_text = cache(lambda folder: "\n".join(survey.text(join(folder, name)) for name in _BUILD_FILES))
        self._built = cache(lambda folder: _built_names(self._build_text(folder)))
        self._searched = cache(lambda folder: _searched_names(self._build_text(folder)))
        self._searched_by = cache(lambda path: _searched_names(survey.text(path)))
        self._listed: dict[tuple[str, ...], _Listed | None] = {}

    def listed(self, path: str) -> _Listed | None:
        folders = tuple(folder for folder in folders_above(path) if folder in self._manifests)
        if (block := self.facts[path].script_block) is not None:
            return self._list(folders, script_manifest(self._survey, path, block))
        if folders not in self._listed:
            self._listed[folders] = self._list(folders)
        return self._listed[folders]

    def owns(self, path: str, top: str) -> bool:
        """A well-known name is the project's only where Python would find it: `app/celery.py` imports the real one."""
        if top not in self._local_names:
            return plain(top) in self._workspace
        if not is_known(top) or plain(top) in self._workspace:
            return True
        files = self._survey.paths.intersection(self._survey.module(path, top) or ())
        return any(file != path or file.endswith("__init__.py") for file in files)

    def doubt(self, path: str, used: PackageImport, listed: _Listed) -> str | None:
        """Why a name that no manifest lists may be there all the same."""
        top = used.written.partition(".")[0]
        if common.is_sample(path, listed.folder) or self._is_template(path, listed):
            return common.SAMPLE
        gates = [
            path,
            *(join(folder, name) for folder in folders_above(path) for name in ("__init__.py", "conftest.py")),
        ]
        if used.is_guarded or any(top in self.facts[gate].optional for gate in gates if gate in self.facts):
            return common.GUARDED
        if used.is_in_function and top in self._optional:
            return common.GUARDED
        if path.endswith(".pyi") or top in FROM_THE_HOST or top in RUN_BY.get(posixpath.basename(path), ()):
            return common.SUPPLIED
        if common.is_given_by_lambda(self._survey, path, top):
            return common.SUPPLIED
        if listed.distributions.bring(top):
            return "part of a listed framework"
        if any(manifest.is_computed for manifest in listed.manifests):
            return "computed dependencies"
        if listed.distributions.may_give(used.written):
            return "unknown distribution"
        if self._is_made(path, used.written):
            return common.MADE
        return common.MADE if not is_known(top) and self._may_appear(path, top, used) else None

    def _is_made(self, importer: str, dotted: str) -> bool:
        """True when the project builds the module, or puts it on the search path."""
        top = dotted.partition(".")[0]
        folders = list(folders_above(importer))
        if any(top in self._built(folder) for folder in folders):
            return True
        if member := member_of(dotted):
            return bool(self._folders_with(member.module))
        searched = self._searched_by(importer).union(*map(self._searched, folders))
        return bool(searched) and not self._folders_with(top).isdisjoint(searched)

    def _folders_with(self, module: str) -> set[str]:
        """The names of the folders from which it can be imported."""
        inside = re.compile(rf"(?:^|/){module.replace('.', '/')}(?:/|\.pyi?$)")
        found = filter(None, map(inside.search, self._survey.written_in("python")))
        return {posixpath.basename(one.string[: one.start()]) for one in found}

    def _may_appear(self, path: str, top: str, used: PackageImport) -> bool:
        """Built, written by a test, kept out of git, or reached by a change to the search path."""
        if top.startswith("_") or top.endswith(("_pb2", "_pb2_grpc")) or (used.is_in_function and "test" in path):
            return True
        lists = (join(folder, name) for folder in folders_above(path) for name in (".gitignore", ".gitmodules"))
        is_left_out = any(top in re.findall(r"\w+", self._survey.text(file)) for file in lists)
        return is_left_out or bool(_CHANGES_SEARCH.search(self._survey.text(path)))

    def _list(self, folders: tuple[str, ...], script: Requirements | None = None) -> _Listed | None:
        placed = [(folder, manifest) for folder in folders for manifest in self._manifests[folder]]
        whole = [(folder, manifest) for folder, manifest in placed if manifest.path in self._whole]
        if script:
            own = posixpath.dirname(script.path), script
            placed, whole = [own, *placed], [own, *whole]
        if not whole:
            return None
        manifests = [manifest for _, manifest in placed]
        for manifest in manifests:
            common.warn_of_problem(self._report, manifest)
        folder, nearest = whole[0]
        return _Listed(manifests, nearest.path, folder, Distributions(manifests, self._imported))

    def _is_template(self, path: str, listed: _Listed) -> bool:
        found = _TEMPLATES.search(path, len(listed.folder))
        return bool(found and f"{path[: found.end()]}__init__.py" not in self._survey.paths)

    @cached_property
    def _imported(self) -> set[str]:
        tops = {used.written.partition(".")[0] for facts in self.facts.values() for used in facts.imports}
        return set(map(plain, tops))

    @cached_property
    def _optional(self) -> set[str]:
        return {top for facts in self.facts.values() for top in facts.optional}

    @cached_property
    def _workspace(self) -> set[str]:
        return {plain(one.name) for manifests in self._manifests.values() for one in manifests if one.name}

    @cached_property
    def _local_names(self) -> set[str]:
        """Of every folder and file, since a module may be built from any of them, or put on the path at run time."""
        parts = {part for path in self._survey.files for part in path.split("/")}
        modules = (part for part in parts if "." not in part or part.endswith(_MODULE_SUFFIXES))
        return {self._survey.layout.root_name, *(part.partition(".")[0] for part in modules)}


def _built_names(text: str) -> set[str]:
    named = {name for names in _PYTHON_NAME.findall(text) for name in names}
    return named.union(*(re.findall(r"""(\w+)["']?\s*[:=]""", listed) for listed in _PACKAGE_FOLDERS.findall(text)))


def _searched_names(text: str) -> set[str]:
    """The words of the lines that add to the search path."""
    if "sys.path" not in text and "pythonpath" not in text.lower():
        return set()
    return set(re.findall(r"[\w-]+", " ".join(_SEARCH_PATH.findall(text))))


def _read_imports(path: str, text: str) -> PythonImports:
    if "import" not in text or not (root := tree_of(path, text)):
        return PythonImports()
    imports: list[PackageImport] = []
    optional = _probed(root) if _PROBES.search(text) else set()
    guards_calls = "ImportError" in text and _guards_calls(root)
    excused = _excused_lines(text, root)
    for node in descendants(root, IMPORTS, closed=_SIMPLE_STATEMENTS):
        names = _modules(node)
        is_tried = _is_tried(node)
        is_in_function = any(ancestor.type == "function_definition" for ancestor in ancestors(node))
        is_lazy_option = is_in_function and (guards_calls or line_of(node) in excused)
        is_guarded = is_tried or is_lazy_option or _is_conditional(node)
        imports += [PackageImport(name, line_of(node), is_guarded, is_in_function=is_in_function) for name in names]
        optional.update(name.partition(".")[0] for name in names if is_tried)
    block = _SCRIPT_BLOCK.search(text)
    script_block = "\n".join(line[2:] for line in block[1].splitlines()) if block else None
    return PythonImports(tuple(imports), frozenset(optional), script_block)


def _modules(statement: Node) -> list[str]:
    """`from a import b` counts as `a.b`, since `a` may be a namespace that several distributions share."""
    source, written = source_of(statement), imported_names(statement)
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
