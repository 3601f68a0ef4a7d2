from codemoor.inputs import Strings
from codemoor.memory.editing import Edit
from codemoor.proposals.records import Ingested, Proposals
from codemoor.workflows.parts import Parts


def ingest(parts: Parts, sources: Strings) -> Ingested:
    raise NotImplementedError


def decide(parts: Parts, action: str, ids: Strings, every: bool, change: Edit) -> Proposals:
    raise NotImplementedError
