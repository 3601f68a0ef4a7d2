from dataclasses import dataclass

from codemoor.inputs import Strings
from codemoor.memory.views import Viewer


@dataclass(frozen=True)
class Shared:
    warnings: list[str]


def share(memory_ids: Strings, viewer: Viewer) -> Shared:
    raise NotImplementedError
