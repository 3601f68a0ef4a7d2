"""A small project with one note, the bystander, which no input may harm."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from harness.sandbox import Sandbox, sandbox, write

import codemoor
from codemoor.api.operations import MAP_TOOLS, MEMORY_TOOLS, NOTES_TOOLS
from fuzzing import samples

BYSTANDER = "The refund rules are set by finance"
_TOOLS = {tool.name: tool for tool in (*MAP_TOOLS, *MEMORY_TOOLS, *NOTES_TOOLS)}


class Scene:
    def __init__(self, box: Sandbox, project: codemoor.Project) -> None:
        self.box, self.project = box, project
        saved = project.memorize(BYSTANDER, anchors=["charge"]).memory
        (file,) = box.home.glob(f"memories/*/{saved.id}.md")
        self.workspace = file.parent
        write(self.workspace / "bystander.md", file.read_bytes().replace(saved.id.encode(), b"bystander"))
        file.unlink()
        project.export(box.root / "export.jsonl")
        self._clean = self.files()

    def files(self) -> dict[Path, bytes]:
        """All but the cache, the locks and git's own."""
        folders = (self.box.user, self.box.home / "memories", self.box.home / "state")
        found = [file for folder in folders for file in folder.rglob("*") if "locks" not in file.parts]
        found += [file for top in self.box.repo.iterdir() if top.name != ".git" for file in (top, *top.rglob("*"))]
        return {file: file.read_bytes() for file in (*found, self.box.home / "config.toml") if file.is_file()}

    def reset(self) -> None:
        now = self.files()
        for file in now.keys() - self._clean.keys():
            file.unlink()
        for file, data in self._clean.items() - now.items():
            write(file, data)

    def call(self, name: str, given: dict[str, Any]) -> Any:
        """As the server does, with both kinds of reply."""
        tool = _TOOLS[name]
        arguments = tool.read(given)
        result = tool.call(self.project, arguments)
        for as_json in (True, False):
            tool.reply(result, arguments, as_json, "offset=")
        return result


@contextmanager
def scene() -> Iterator[Scene]:
    """A mutation could spell an address, so no name resolves and no socket connects."""
    offline = OSError("There is no network here")
    with (
        sandbox() as box,
        patch("socket.getaddrinfo", side_effect=offline),
        patch("socket.socket.connect", side_effect=offline),
    ):
        for path, text in (samples.CODE | samples.MANIFESTS | samples.DECLARATIONS | samples.DOCUMENTS).items():
            write(box.repo / path, text.encode())
        box.commit()
        with codemoor.open(box.repo) as project:
            yield Scene(box, project)
