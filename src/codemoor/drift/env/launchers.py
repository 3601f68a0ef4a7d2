"""Variables that the project sets where it starts its code: scripts, images, deployment files and CI."""

import re
from collections.abc import Iterator

from codemoor.drift.survey import Survey
from codemoor.repo.ignores import PROJECT_SETTINGS
from codemoor.syntax.modules import strings, table

_ASSIGNED = re.compile(r"(?<![\w$-])(?<!\$\{)([A-Za-z_]\w*)=(?!=)(?=(\S{0,200}))")
_COMMENT = re.compile(r"^[ \t]*(?:#|//|(?:echo|printf)\b[^>|;&\n]*$).*", re.MULTILINE)

_SCRIPT_FILE = re.compile(r"(?:^|/)(?:[^/.]+|Procfile\.\w+|[^/]*\.(?:sh|bash|zsh|mk|just|bat|cmd|ps1|service))$")
# An assignment with no command after it stays inside its script.
_LOCAL = re.compile(r"""^[ \t]*(?:local |readonly )?\w+=(?:"[^"\n]*"|'[^'\n]*'|\$\(.*\)|[^\s"'])*+[ \t]*$""", re.M)
_EXPORTED = re.compile(r"(?:\bexport[ \t]+|\$[Ee]nv:(?=\w+[ \t]*=))(\w+(?:[ \t]+[A-Z_]\w*)*)\b(?!=)")
_EXPORTS_ALL = re.compile(r"\bset -a\b|allexport|\.EXPORT_ALL_VARIABLES|^(?:set )?export[ \t]*$", re.MULTILINE)
_DEFINED = re.compile(r"^[ \t]*(\w+)[ \t]*[:?]?=", re.MULTILINE)

_IMAGE_FILE = re.compile(r"(?:docker|container)file[^/]*$", re.IGNORECASE)
# After a backslash an instruction goes on, past comments and empty lines.
_CONTINUED_LINE = r".*\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*"
_INSTRUCTION = re.compile(rf"^[ \t]*(?i:(ENV|CMD|ENTRYPOINT|ARG|RUN))[ \t]+((?:{_CONTINUED_LINE})*.*)", re.MULTILINE)

_SETTINGS_FILE = re.compile(
    r"\.(?:ya?ml|toml|ini|cfg|tf|hcl)$|(?:^|/)(?:supervisord[^/]*\.conf|\.?(?:app|devcontainer|deno|eas|ecosystem|launch"
    r"|local\.settings|nodemon|now|pm2|project|vercel|wrangler)(?:\.config)?\.jsonc?)$"
)
_HOLDER = re.compile(r"(?i:env|variables|\b(?:vars|cmds?|command|scripts?|tasks)\b)|ConfigMap|\"Values\"")
_KEYED = re.compile(r"""(?<![\w$.-])(?<!\$\{)([A-Z_][A-Z0-9_]*)["']?[ \t]*[:=][ \t]*(?=(.{0,200}))""")
_NAMED = re.compile(r"""\b(?:name|key)["']?[ \t]*[:=][ \t]*["']?([A-Z_][A-Z0-9_]*)["']?,?[ \t]*(?:#.*)?$""", re.M)
_HANDED_ON = re.compile(r"""["']?\$\{?(?:env:|localEnv:)?(\w+)(?::?\?[^}]*|:?-)?\}?["']?,?[ \t]*(?:#.*)?""")

_CI_FILE = re.compile(
    r"(?:^|/)(?:\.(?:github|gitea|forgejo|gitlab|circleci|buildkite|woodpecker)/|Jenkinsfile"
    r"|\.?(?:gitlab-ci|travis|drone|woodpecker|azure-pipelines|bitbucket-pipelines|cloudbuild|buildspec)[^/]*\.ya?ml$)"
)
_TOOLING = re.compile(
    r"(?:^|/)(?:\.[^/]+|_*tests?_*|e2e|cypress|scripts?|tools?|bin|ci|benchmarks?)/|(?:^|/)(?:test_|conftest\.|setup\.py)"
    r"|[._](?:test|spec)\.|\.conf(?:ig)?\.(?:[\w-]+\.)?[cm]?[jt]s$"
)
_SECRET = re.compile(r"\$\{\{\s*secrets\.")


class Launchers:
    def __init__(self, survey: Survey) -> None:
        layout = survey.layout
        scripts = [table(layout.settings(path).get("scripts")) for path in layout.named("package.json")]
        commands = " ".join(strings([line for one in scripts for line in one.values()]))
        self._always = set(_assigned(commands))
        if "vue-cli-service" in commands:
            self._always.add("BASE_URL")
        self._in_builds: set[str] = set()
        self._workflows: list[tuple[str, set[str]]] = []
        others = []
        for path in survey.paths:
            if _IMAGE_FILE.search(path):
                self._add_image(survey.text(path))
            elif _CI_FILE.search(path) and not path.endswith(".md"):
                self._add_workflow(survey.text(path))
            elif not path.endswith(PROJECT_SETTINGS):
                others.append(path)
        for read, kind in ((set_by_script, _SCRIPT_FILE), (set_by_settings, _SETTINGS_FILE)):
            self._always.update(*survey.facts(read, filter(kind.search, others)).values())

    def provide(self, name: str, path: str) -> bool:
        """What CI or an image's build sets reaches the project's tooling, and the files that a workflow names."""
        if name in self._always or (name in self._in_builds and _TOOLING.search(path)):
            return True
        return any(name in names and (path in text or _TOOLING.search(path)) for text, names in self._workflows)

    def may_provide(self, name: str) -> bool:
        """A build may bake its variables into the application."""
        return name in self._in_builds

    def _add_image(self, text: str) -> None:
        for instruction, rest in _INSTRUCTION.findall(text):
            names = self._in_builds if instruction.upper() in ("ARG", "RUN") else self._always
            names.update(name for name, _ in _ASSIGNED.findall(rest))
            if instruction.upper() in ("ENV", "ARG"):
                names.update(re.findall(r"^\w+", rest))

    def _add_workflow(self, text: str) -> None:
        """A secret is handed on, not set: whoever runs the application elsewhere has to be told of it."""
        entries = _KEYED.findall(_COMMENT.sub("", text))
        self._workflows.append((text, {name for name, _ in entries}))
        self._in_builds.update(name for name, value in entries if _sets(name, value) and not _SECRET.search(value))


def set_by_script(_path: str, text: str) -> set[str]:
    text = _COMMENT.sub("", text)
    names = {name for listed in _EXPORTED.findall(text) for name in listed.split()}
    if _EXPORTS_ALL.search(text):
        names.update(_DEFINED.findall(text))
    return names.union(_assigned(_LOCAL.sub("", text)))


def set_by_settings(_path: str, text: str) -> set[str]:
    """Read by line, since each tool has its own layout, and a chart's templates are no YAML."""
    if not _HOLDER.search(text):
        return set()
    text = _COMMENT.sub("", text)
    return {name for name, value in _KEYED.findall(text) if _sets(name, value)}.union(_NAMED.findall(text))


def _assigned(commands: str) -> Iterator[str]:
    return (name for name, value in _ASSIGNED.findall(commands) if not value or _sets(name, value))


def _sets(name: str, value: str) -> bool:
    """`A:` and `A: ${A}` only hand on what the user has to set."""
    handed_on = _HANDED_ON.fullmatch(value)
    return bool(value.strip()) and not (handed_on and handed_on[1] == name)
