"""The files in which a Python project lists its distributions."""

import configparser
import dataclasses
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tree_sitter import Node

from codemoor.core.toml_text import parse_toml
from codemoor.drift.dependencies.common import Manifest, words
from codemoor.drift.survey import Survey
from codemoor.drift.trees import arguments_of, field, tree_of
from codemoor.syntax.modules import join, strings, table
from codemoor.syntax.nodes import descendants
from codemoor.syntax.scopes import string_of, text_of

_REQUIREMENTS_FILE = re.compile(
    r"(?:^|/)(?:(?:[^/]*[-_.])?(?:requirements?|reqs)(?:[-_.][^/]*)?|(?:[^/]*[-_])?(?:requirements|reqs)[^/]*/(?:[^/]+/)?[^/]+)"
    r"\.(?:txt|in|pip)$",
    re.IGNORECASE,
)
_REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:$|[<>=!~;@(,]|--)")
_INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_EGG = re.compile(r"[#&]egg=([\w.-]+(?:\[[^\]]*\])?)")
_COMMENT = re.compile(r"(?:^|\s)#.*")
_ARCHIVES = (".whl", ".zip", ".tar.gz")

_SETUP_OPTIONS = words("install_requires extras_require tests_require setup_requires")
_BUILDERS = re.compile(r"setuptools|distutils|skbuild")

_NO_REQUIREMENTS = re.compile(r"constraints|readme|license|overrides|apt|system", re.IGNORECASE)
_CONDA_FILE = re.compile(r"(?:[^/]*[-_.])?(?:environment|conda)(?:[-_.][^/]*)?\.ya?ml")
# What such a folder lists is for the project around it.
_SIDE_FOLDER = re.compile(
    r"(?:^|/)(?:[^/]*(?:requirements|reqs)[^/]*|deps|\.?ci|\.github|\.devcontainer|docker|deploy|envs?|tests?)(?:/|$)"
)
_LISTS = words("""
    dependencies optional-dependencies dependency-groups dev-dependencies extra-dependencies requires deps
    packages dev-packages pypi-dependencies additional_dependencies requires-extra
""")
_INI_LISTS = _SETUP_OPTIONS | {"deps", "requires"}
_TOX_FACTOR = re.compile(r"^[\w{},!.\- ]+:\s+|\{toxinidir\}/|\{tox_root\}/")


@dataclass
class Requirements(Manifest):
    extras: set[tuple[str, str]] = dataclasses.field(default_factory=set)
    """Each with its distribution."""
    is_computed: bool = False
    """It lists more than can be read."""

    def add(self, written: str) -> bool:
        """False for a line that is no requirement."""
        written = _EDITABLE.sub("", _COMMENT.sub("", written).strip())
        if egg := _EGG.search(written):
            written = egg[1]
        if (found := _REQUIREMENT.match(written)) and not (found[1].endswith(_ARCHIVES) or found[0] == "git@"):
            self.packages.add(name := normalized(found[1]))
            self.extras.update((name, normalized(extra)) for extra in (found[2] or "").split(",") if extra)
        elif written.endswith(".whl"):
            self.packages.add(normalized(posixpath.basename(written).partition("-")[0]))
        elif "://" in written and not written.startswith(("-", "file:")):
            repository = written.partition("://")[2].split("/")[:3][-1]
            self.packages.add(normalized(re.split(r"[@#?]|\.git|-\d", repository)[0]))
        elif written.startswith("$"):
            self.is_computed = True
        else:
            return not written or written.startswith(("-", ".", "file:")) or "/" in written.split()[0]
        return True

    def add_lines(self, survey: Survey, lines: Iterable[str]) -> list[str]:
        """Follows `-r`, and returns the lines that are no requirement."""
        waiting, seen, wrong = [(self.path, line) for line in lines], {self.path}, []
        while waiting:
            path, line = waiting.pop()
            if not (include := _INCLUDE.match(line.strip())):
                if not self.add(line):
                    wrong.append(line.strip())
            elif (target := join(posixpath.dirname(path), include[1].strip("'\"").replace("\\", "/"))) not in seen:
                seen.add(target)
                self.is_computed |= target not in survey.paths
                waiting += [(target, inner) for inner in _lines_of(survey.text(target))]
        return wrong


def _lines_of(text: str) -> list[str]:
    return "\n".join(_COMMENT.sub("", line) for line in text.splitlines()).replace("\\\n", " ").splitlines()


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()


_Reader = Callable[[Survey, Requirements], bool]
"""Fills the record, and says whether the file is a manifest in its own right."""


def find_manifests(survey: Survey) -> tuple[dict[str, list[Requirements]], set[str]]:
    """By the folder that they speak for, the main one first. Then the paths of those that can stand alone."""
    by_folder: dict[str, list[Requirements]] = {}
    whole = set()
    candidates = [path for path in survey.files if path.endswith(_ENDINGS) and _reader(path)]
    for path in sorted(candidates, key=lambda path: (path.count("/"), len(path), path)):
        manifest, folder, read = Requirements(path), posixpath.dirname(path), _reader(path)
        try:
            if survey.files[path].skipped == "binary":
                raise ValueError("it is skipped: binary")
            if path not in survey.paths:
                manifest.is_computed = True
            elif read and read(survey, manifest):
                whole.add(path)
        except (ValueError, RecursionError, configparser.Error) as error:
            manifest.problem = " ".join(str(error).split())
            whole.add(path)
        folders = {folder}
        if read in (_requirements_file, _conda):
            folders.update(folder[: side.start()] for side in _side_folders(folder))
        for one in folders:
            by_folder.setdefault(one, []).append(manifest)
    for folder, manifests in by_folder.items():
        manifests.sort(key=lambda one: (not one.packages, one.path != join(folder, "pyproject.toml"), _is_extra(one)))
    return by_folder, whole


def script_manifest(survey: Survey, path: str, block: str) -> Requirements:
    manifest = Requirements(path)
    try:
        manifest.add_lines(survey, strings(parse_toml(block).get("dependencies")))
    except (ValueError, RecursionError) as error:
        manifest.problem = f"its script block: {error}"
    return manifest


def _is_extra(manifest: Requirements) -> bool:
    return not f"/{manifest.path}".endswith(("/requirements.txt", "setup.py", "setup.cfg"))


def _side_folders(folder: str) -> Iterator[re.Match[str]]:
    """Those at the end of the path, and any above a folder or two of their own."""
    for start in [0, *(index for index, character in enumerate(folder) if character == "/")]:
        if (side := _SIDE_FOLDER.match(folder, start)) and folder.count("/", side.end()) < 1:
            yield side


def _reader(path: str) -> _Reader | None:
    name = posixpath.basename(path)
    if _REQUIREMENTS_FILE.search(path) and not _NO_REQUIREMENTS.match(name):
        return _requirements_file
    return _conda if _CONDA_FILE.fullmatch(name) else _BY_NAME.get(name)


def _requirements_file(survey: Survey, manifest: Requirements) -> bool:
    if wrong := manifest.add_lines(survey, _lines_of(survey.text(manifest.path))):
        raise ValueError(f"{wrong[-1]!r} is not a requirement")
    return True


def _toml(survey: Survey, manifest: Requirements) -> bool:
    settings = parse_toml(survey.text(manifest.path))
    project, tools = table(settings.get("project")), table(settings.get("tool"))
    poetry = table(tools.get("poetry"))
    manifest.name = normalized("".join(strings(project.get("name") or poetry.get("name"))))
    if not isinstance(project.get("dependencies", []), list):
        raise ValueError("project.dependencies is not a list")
    manifest.add_lines(survey, _listed(settings))
    hooks = table(table(table(tools.get("hatch")).get("metadata")).get("hooks"))
    files = [
        f"-r{value}"
        for keys, value in _leaves([table(tools.get("setuptools")).get("dynamic"), hooks])
        if any(key in _LISTS or key == "requirements_txt" for key in keys) and {"file", "files", "filename"} & set(keys)
    ]
    manifest.add_lines(survey, files)
    if "dependencies" in strings(project.get("dynamic")) and not files and "dependencies" not in poetry:
        beside = (join(posixpath.dirname(manifest.path), name) for name in ("setup.py", "setup.cfg"))
        is_in_hook = any("dependencies" in table(hook) for hook in hooks.values())
        manifest.is_computed |= not is_in_hook and survey.paths.isdisjoint(beside)
    return bool(
        project or poetry or settings.keys() & {"dependency-groups", "packages", "dependencies"} or "flit" in tools
    )


def _listed(settings: dict[str, Any]) -> Iterator[str]:
    """Every tool keeps them under a few keys: as a list of requirements, groups of lists, or a table by name."""
    for keys, value in _leaves(settings):
        start = next((index for index, key in enumerate(keys) if key in _LISTS), None)
        if start is None or "dynamic" in keys or (start and keys[start] == "packages"):
            continue
        inner = keys[start + 1 :]
        if not inner or inner[-1] == "":
            yield f"{inner[0]}[{value}]" if "extras" in inner[1:] else _TOX_FACTOR.sub("", value)
        if inner and inner[0] and (inner[-1] or "extras" in inner[1:]) and "include-group" not in inner:
            yield inner[0]


def _leaves(root: object) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each string with the keys that lead to it. An item of a list has the empty key."""
    waiting: list[tuple[tuple[str, ...], object]] = [((), root)]
    while waiting:
        keys, value = waiting.pop()
        if isinstance(value, str):
            yield keys, value
        elif isinstance(value, list):
            waiting += [((*keys, ""), item) for item in value]
        else:
            waiting += [((*keys, str(key)), item) for key, item in table(value).items()]


def _ini(survey: Survey, manifest: Requirements) -> bool:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string(survey.text(manifest.path), "it")
    manifest.name = normalized(parser.get("metadata", "name", fallback="") or "")
    for section in parser.sections():
        for key, value in parser.items(section):
            if key.replace("-", "_") in _INI_LISTS or section.endswith(("extras_require", "extras")):
                manifest.add_lines(survey, _ini_lines(section, (value or "").strip()))
    return parser.has_option("options", "install_requires")


def _ini_lines(section: str, value: str) -> list[str]:
    if value.startswith("file:"):
        return [f"-r{name.strip()}" for name in value.removeprefix("file:").split(",")]
    if section.startswith("options") and "\n" not in value:
        return value.split(";")
    lines = (_TOX_FACTOR.sub("", line) for line in value.splitlines())
    # An include that is built from substitutions does not put the whole project in doubt.
    return [line for line in lines if not (line.startswith("-") and "{" in line)]


def _setup_script(survey: Survey, manifest: Requirements) -> bool:
    text = survey.text(manifest.path)
    if not _BUILDERS.search(text) or not (root := tree_of(manifest.path, text)):
        return False
    calls = (call for call in descendants(root, ("call",)) if text_of(field(call, "function")).endswith("setup"))
    arguments = [argument for call in calls for argument in arguments_of(call)]
    values = {text_of(field(one, "name")): field(one, "value") for one in arguments if one.type == "keyword_argument"}
    manifest.name = normalized(string_of(values.get("name")) or "")
    lines = list(_strings(root, [value for name, value in values.items() if name in _SETUP_OPTIONS and value]))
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
    if not any(_REQUIREMENTS_FILE.search(one) or one.strip("/") == "requirements" for one in written):
        return False
    start = posixpath.join(posixpath.dirname(path), "req")
    return any(other.startswith(start) and _REQUIREMENTS_FILE.search(other) for other in survey.paths)


def _conda(survey: Survey, manifest: Requirements) -> bool:
    import yaml

    try:
        settings = yaml.load(survey.text(manifest.path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError("it is not YAML") from error
    listed = table(settings).get("dependencies")
    for entry in listed if isinstance(listed, list) else []:
        manifest.add_lines(survey, strings(table(entry).get("pip")))
        manifest.add_lines(survey, [name.rpartition("::")[2].partition(" ")[0] for name in strings(entry)])
    manifest.is_computed |= "anaconda" in manifest.packages
    return bool(listed)


_BY_NAME: dict[str, _Reader] = {
    **dict.fromkeys(("pyproject.toml", "Pipfile", "hatch.toml", "pixi.toml", "tox.toml"), _toml),
    **dict.fromkeys(("setup.cfg", "tox.ini"), _ini),
    "setup.py": _setup_script,
}
_ENDINGS = (*_BY_NAME, ".txt", ".in", ".pip", ".yml", ".yaml")
