"""The project, with the views that the page alone needs."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from codemoor.project import Project
from codemoor.workflows.masked_results import masks_results
from codemoor.workflows.parts import Parts

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@masks_results
class Desk(Project):
    def run(
        self,
        workflow: Callable[Concatenate[Parts, _Arguments], _Result],
        *arguments: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Calls a function of `workflows/tending/` as a method would, and keeps it out of the public interface."""
        with self._call() as parts:
            return workflow(parts, *arguments, **keywords)
