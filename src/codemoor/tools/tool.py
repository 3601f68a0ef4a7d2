"""One operation, from arguments as they arrive to the reply."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from codemoor import inputs
from codemoor.replies.as_json import as_json
from codemoor.replies.page import Page, fit
from codemoor.tools.parameters import Parameter

if TYPE_CHECKING:
    from codemoor.project import Project

OFFSET = Parameter("offset", "integer", "Results to skip.")


@dataclass(frozen=True)
class Tool:
    name: str
    method: str
    """Of `Project`."""
    summary: str
    guidance: str
    """What an agent needs to know beyond the summary."""
    parameters: Sequence[Parameter]
    page: Callable[[Any], Page]
    command: str = ""
    """On the command line, if it is there."""
    read_only: bool = True
    destructive: bool = False
    pages_itself: bool = True
    """False when the method returns everything, and `offset` only moves through the text."""
    switched_on: Sequence[str] = ()
    """The method's keywords that are always true, and that no caller can set."""

    def call(self, project: Project, arguments: Mapping[str, Any]) -> Any:
        values = ((one, arguments.get(one.name, one.default)) for one in self.parameters)
        keywords = {one.keyword or one.name: value for one, value in values if value is not None}
        if not self.pages_itself:
            inputs.number("offset", keywords.pop("offset", 0), 0)
        return getattr(project, self.method)(**keywords, **dict.fromkeys(self.switched_on, True))

    def reply(self, result: Any, arguments: Mapping[str, Any], json: bool, offset_flag: str) -> str:
        if json:
            return as_json(result)
        page, offset = self.page(result), arguments.get("offset", 0)
        if not self.pages_itself:
            page = page._replace(items=page.items[offset:])
        return fit(page, result.warnings, offset if OFFSET in self.parameters else None, offset_flag)
