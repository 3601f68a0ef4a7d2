"""Variables that the project sets where it starts its code: package scripts, images and CI workflows."""

import re

from codemoor.codemap.graph.modules.layout import strings, table
from codemoor.drift.survey import Survey

_ASSIGNED = re.compile(r"(?<![\w$-])([A-Za-z_]\w*)=")
_IMAGE_FILE = re.compile(r"(?:docker|container)file", re.IGNORECASE)
# After a backslash an instruction goes on, past comments and empty lines.
_CONTINUED_LINE = r".*\\[ \t]*\n(?:[ \t]*(?:#.*)?\n)*"
_IMAGE_SETTING = re.compile(rf"^[ \t]*(?i:ENV)[ \t]+(\w*)((?:{_CONTINUED_LINE})*.*)", re.MULTILINE)
_RUNNER_SETTINGS = re.compile(r"(?:^|/)(?:playwright|cypress|vitest|jest|wdio|karma)\.(?:[\w-]+\.)?conf(?:ig)?\.\w+$")
_WORKFLOW_KEY = re.compile(r"^[ \t]+([A-Z_][A-Z0-9_]*):", re.MULTILINE)


class Launchers:
    def __init__(self, survey: Survey) -> None:
        layout = survey.layout
        scripts = [table(layout.settings(path).get("scripts")) for path in layout.named("package.json")]
        commands = " ".join(strings([line for one in scripts for line in one.values()]))
        self._by_scripts = set(_ASSIGNED.findall(commands))
        for path in survey.paths:
            if _IMAGE_FILE.search(path.rpartition("/")[2]):
                for first, rest in _IMAGE_SETTING.findall(survey.text(path)):
                    self._by_scripts.update([first], _ASSIGNED.findall(rest))
        if "vue-cli-service" in commands:
            self._by_scripts.add("BASE_URL")
        texts = [survey.text(path) for path in survey.written_in("yaml") if path.startswith(".github/")]
        self._workflows = [(text, set(_WORKFLOW_KEY.findall(text))) for text in texts]

    def provide(self, name: str, path: str) -> bool:
        """A workflow's variables reach its own helpers, a test runner's settings, and the files that it names."""
        return name in self._by_scripts or any(
            name in names and (path.startswith(".github/") or path in text or _RUNNER_SETTINGS.search(path))
            for text, names in self._workflows
        )
