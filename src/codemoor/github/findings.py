"""Reads the discussion of an issue or a pull request. It never writes to GitHub."""

from codemoor import limits
from codemoor.config import Config
from codemoor.github.addresses import SHORT_FORM, is_this_project, locate
from codemoor.github.distilling import distil
from codemoor.github.likely_files import likely_files
from codemoor.github.threads import read_thread
from codemoor.notices import Notices
from codemoor.proposals.records import Finding
from codemoor.repo.identity import Identity
from codemoor.text import counted


def names_a_thread(source: str) -> bool:
    """True for `#N`, `owner/repo#N` and any URL."""
    source = source.strip()
    return source.lower().startswith(("#", "http://", "https://")) or bool(SHORT_FORM.fullmatch(source))


def thread_findings(source: str, identity: Identity, config: Config, notices: Notices) -> list[Finding]:
    site, asked = locate(source.strip(), identity, config)
    thread = read_thread(site, asked, notices)
    passages, left_out = distil(thread.comments)
    if left_out:
        notices.warn(
            f"{asked} has {counted(left_out, 'more statement')} than the {limits.THREAD_PROPOSALS} that a thread may "
            "propose. Save any that you miss with `memorize`."
        )
    is_ours = is_this_project(identity, asked, thread.address)
    if passages and not is_ours:
        notices.warn(f"{asked.repository} is not a remote of this project, so its changed files were not bound.")
    return [
        Finding(
            content=passage.text,
            memory_type=passage.memory_type,
            origin=passage.comment.url,
            source_key=f"{thread.address.host}/{thread.address}".lower(),
            author=passage.comment.author,
            written_at=passage.comment.written_at,
            files=likely_files(passage, thread.files) if is_ours else (),
        )
        for passage in passages
    ]
