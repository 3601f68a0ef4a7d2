from codemoor.config import Config
from codemoor.notices import Notices
from codemoor.proposals.records import Finding
from codemoor.repo.identity import Identity


def names_a_thread(source: str) -> bool:
    """True for `#N`, `owner/repo#N` and any URL."""
    return source.startswith(("#", "http://", "https://"))


def thread_findings(source: str, identity: Identity, config: Config, notices: Notices) -> list[Finding]:
    raise NotImplementedError
