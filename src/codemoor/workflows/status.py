"""Builds the whole index on request, and reports on what Codemoor holds for a project."""

from collections import Counter
from dataclasses import dataclass

from codemoor.errors import InputError
from codemoor.retrieval.rerank_counts import rerank_counts
from codemoor.syntax.languages import language_of
from codemoor.workflows.embedding import embed_everything
from codemoor.workflows.parts import Parts


@dataclass(frozen=True)
class SkippedFile:
    path: str
    reason: str


@dataclass(frozen=True)
class ProjectStatus:
    root: str
    remote: str | None
    workspace: str | None
    """None until the first note is saved."""
    memories_dir: str
    memories: int
    files: int
    languages: dict[str, int]
    symbols: int
    pending: int
    model: str
    model_state: str
    recall_mode: str
    reranked: dict[str, int]
    """By mode, the replies that a reranker really ordered, in all projects."""
    skipped: list[SkippedFile]
    syntax_errors: list[str]
    """`path:line` of the first error in each file that has one. The rest of such a file is indexed."""
    warnings: list[str]


def build_index(parts: Parts) -> ProjectStatus:
    parts.embedder.start_afresh()
    parts.index.refresh()
    parts.index.prune()
    parts.shelf.bindings.refresh(parts.shelf.viewer())
    embed_everything(parts)
    return status(parts)


def status(parts: Parts) -> ProjectStatus:
    index, store = parts.index, parts.store
    parts.embedder.start()
    store.refresh()
    try:
        index.refresh()
    except InputError as error:
        parts.notices.warn(str(error))
    outlines, encoder = index.all_outlines(), parts.embedder.encoder()
    workspace = next(iter(store.workspaces.own()), None)
    languages = Counter(language.name if (language := language_of(path)) else "text" for path in outlines)
    return ProjectStatus(
        root=str(parts.checkout.root),
        remote=store.identity.remote,
        workspace=workspace and workspace.name,
        memories_dir=str(workspace.folder if workspace else parts.config.memories_dir),
        memories=len(store.entries),
        files=len(outlines),
        languages=dict(languages.most_common()),
        symbols=sum(len(outline.symbols) for outline in outlines.values()),
        pending=parts.search.vectors(encoder).pending() if encoder else len(index.corpus),
        model=parts.embedder.model,
        model_state=parts.embedder.state,
        recall_mode=parts.config.recall_mode,
        reranked=rerank_counts(parts.config.state_dir),
        skipped=[SkippedFile(path, file.skipped) for path, file in sorted(index.listing.files.items()) if file.skipped],
        syntax_errors=[
            f"{path}:{outline.damage[0][0]}" for path, outline in sorted(outlines.items()) if outline.damage
        ],
        warnings=parts.notices.take(),
    )
